package conformance

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// A landing says when a call that a shot hits takes effect.
type landing string

const (
	never  landing = "never"
	atOnce landing = "at once"
	// late is after its caller has died, or has had the time to try again.
	late landing = "late"
)

// lateBy is well within the 15 seconds for which the provider doubts an unanswered create.
const lateBy = 2500 * time.Millisecond

// A shot is a fault that is aimed at one of a kind's writes. That call gets no true reply.
type shot struct {
	fault fault
	phase phase
	// skip is how many of the kind's writes pass first. With outside, those to the resource
	// and its Secret do not count.
	skip    int
	outside bool
	lands   landing

	// strike is what happens at that moment. Optional.
	strike func()
	// status is the call's answer; with none, its connection is closed.
	status int
	// storm is how many of the endpoint's next calls get that status too.
	storm int
	// hang is how long the endpoint answers nothing.
	hang time.Duration
}

func (s *shot) String() string {
	text := fmt.Sprintf("%s after %d (outside: %t), landing %s", s.fault, s.skip, s.outside, s.lands)
	if s.status != 0 {
		text += fmt.Sprintf(", then %d more of %d", s.storm, s.status)
	}
	return text
}

type storm struct{ status, left int }

// aim replaces a kind's shots.
func (w *wire) aim(k *kind, shots ...*shot) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.shots[k] = shots
}

// calm drops the shots that found no write, and what is left of storms.
func (w *wire) calm() {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.shots)
	clear(w.storms)
	w.spared = nil
}

// spare drops every delete outside until calm, and returns a way to ask which kinds have tried one.
func (w *wire) spare() (tried func(*kind) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	spared := map[*kind]bool{}
	w.spared = spared
	return func(k *kind) bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return spared[k]
	}
}

// draw returns the shot that hits a call, if one does.
func (w *wire) draw(c *call) *shot {
	w.mu.Lock()
	defer w.mu.Unlock()
	var s *shot
	for _, aimed := range w.shots[c.kind] {
		if w.struck || aimed.outside && !c.outside {
			continue
		}
		// Of two that are due together, the second takes the next write.
		if aimed.skip--; aimed.skip < 0 && s == nil {
			s = aimed
		}
	}
	if s == nil {
		return nil
	}
	w.shots[c.kind] = slices.DeleteFunc(w.shots[c.kind], func(aimed *shot) bool { return aimed == s })
	w.struck = s.strike != nil
	if s.storm > 0 {
		w.storms[c.to] = &storm{s.status, s.storm}
	}
	if s.hang > 0 {
		w.hangs[c.to] = time.Now().Add(s.hang)
	}
	w.busy.Add(1)
	return s
}

func (w *wire) fire(s *shot, out http.ResponseWriter, c *call) {
	defer w.busy.Add(-1)
	w.t.Logf("%s %s: %s at %s %s, landing %s", time.Now().Format("15:04:05.000"), c.kind.name, s.fault, c.Method, c.URL.Path, s.lands)
	totals.count(s.fault, c.kind, s.phase)
	switch s.lands {
	case atOnce:
		w.deliver(c) //nolint:bodyclose // It has been read and closed.
	case late:
		w.busy.Add(1)
		time.AfterFunc(lateBy, func() {
			defer w.busy.Add(-1)
			w.deliver(c) //nolint:bodyclose // It has been read and closed.
		})
	case never:
	}
	if s.strike != nil {
		s.strike()
		w.mu.Lock()
		w.struck = false
		w.mu.Unlock()
	}
	if s.status == 0 {
		hold(c, s.hang)
	}
	refuse(out, c, s.status)
}

// weather spoils a call to an endpoint that hangs or storms, and otherwise calls fair.
func (w *wire) weather(out http.ResponseWriter, c *call, fair func()) {
	w.mu.Lock()
	hang, s := time.Until(w.hangs[c.to]), cmp.Or(w.storms[c.to], &storm{})
	s.left--
	status, storming := s.status, s.left >= 0
	spare := w.spared != nil && c.outside && c.Method == http.MethodDelete
	if spare {
		w.spared[c.kind] = true
	}
	w.mu.Unlock()
	switch {
	case hang > 0, spare:
		hold(c, hang)
	case storming:
		refuse(out, c, status)
	default:
		fair()
	}
}

// hold drops a call after d, or when its caller gives up.
func hold(c *call, d time.Duration) {
	select {
	case <-c.Context().Done():
	case <-time.After(d):
	}
	drop()
}

func refuse(out http.ResponseWriter, c *call, status int) {
	if status == http.StatusTooManyRequests {
		out.Header().Set("Retry-After", "1")
	}
	c.to.refuse(status, c.echo())(out, c.Request)
}
