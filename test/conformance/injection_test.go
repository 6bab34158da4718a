package conformance

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// A delivery says when the call that an injection hits takes effect.
type delivery string

const (
	never  delivery = "never"
	atOnce delivery = "at once"
	// late is after its caller has died, or has had the time to try again.
	late delivery = "late"
	// answered is at once, and the caller gets the reply.
	answered delivery = "and answered"
)

// lateBy is well within the 15 seconds for which the provider treats a create as in flight.
const lateBy = 2500 * time.Millisecond

// An injection is a fault that targets one of a kind's calls.
type injection struct {
	fault fault
	phase phase
	// skip is how many of the kind's writes go through first. With external, writes to the
	// resource and its Secret do not count.
	skip     int
	external bool
	// hits, if set, says which calls count in place of those writes.
	hits     func(*call) bool
	delivery delivery
	// then is armed when this one hits.
	then *injection

	// action, if set, runs when the call arrives.
	action func()
	// foreign, if set, is the call's answer.
	foreign *foreignReply
	// omit names a field to remove from the server's reply.
	omit string
	// status is the call's answer; with none, its connection is closed.
	status int
	// storm is how many of the endpoint's next calls get that status too.
	storm int
	// hang is how long the endpoint answers nothing.
	hang time.Duration
}

func (in *injection) String() string {
	switch {
	case in.foreign != nil:
		return fmt.Sprintf("%s %q", in.fault, in.foreign.body)
	case in.omit != "":
		return fmt.Sprintf("%s %q", in.fault, in.omit)
	case in.status != 0:
		return fmt.Sprintf("%s of %d times %d", in.fault, 1+in.storm, in.status)
	default:
		return string(in.fault)
	}
}

// counts reports whether a call is one of those that the injection targets. A call comes twice:
// as it arrives, and with its reply.
func (in *injection) counts(c *call) bool {
	switch {
	case c.reply != nil && in.omit != "":
		_, found := withoutField(c.reply, in.omit)
		return found && c.leavesCluster()
	case c.reply != nil, in.omit != "":
		return false
	case in.hits != nil:
		return in.hits(c)
	default:
		return c.write && (c.external || !in.external)
	}
}

type storm struct{ status, left int }

// arm replaces a kind's injections.
func (p *proxy) arm(k *kind, injections ...*injection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.injections[k] = injections
}

// disarm drops the injections that found no write, and what is left of storms.
func (p *proxy) disarm() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.injections)
	clear(p.storms)
	p.droppedDeletes = nil
}

// dropDeletes drops every external delete until disarm. Its result reports which kinds have tried one.
func (p *proxy) dropDeletes() (tried func(*kind) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	droppedDeletes := map[*kind]bool{}
	p.droppedDeletes = droppedDeletes
	return func(k *kind) bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return droppedDeletes[k]
	}
}

// nextInjection returns the injection that hits a call, if one does.
func (p *proxy) nextInjection(c *call) *injection {
	p.mu.Lock()
	defer p.mu.Unlock()
	var in *injection
	for _, armed := range p.injections[c.kind] {
		// A storm or a hang also hits the next process, which may have no write left to start it with.
		outlastsProcess := armed.storm > 0 || armed.hang > 0
		wasted := p.acting && !outlastsProcess
		if wasted || !armed.counts(c) {
			continue
		}
		// Of two that are due together, the second takes the next write.
		armed.skip--
		if armed.skip < 0 && in == nil {
			in = armed
		}
	}
	if in == nil {
		return nil
	}
	p.injections[c.kind] = slices.DeleteFunc(p.injections[c.kind], func(armed *injection) bool { return armed == in })
	if in.then != nil {
		in.then.phase = in.phase
		p.injections[c.kind] = append(p.injections[c.kind], in.then)
	}
	p.acting = p.acting || in.endsProcess()
	if in.storm > 0 {
		p.storms[c.to] = &storm{in.status, in.storm}
	}
	if in.hang > 0 {
		p.hangs[c.to] = time.Now().Add(in.hang)
	}
	p.busy.Add(1)
	p.injected.Add(1)
	return in
}

// endsProcess reports whether the action stops the provider or its API server.
func (in *injection) endsProcess() bool { return in.action != nil && in.delivery != answered }

func (p *proxy) note(in *injection, c *call) {
	p.t.Logf("%s %s: %s at %s %s, delivered %s", now(), c.kind.name, in, c.Method, c.URL.Path, in.delivery)
	totals.count(in.fault, c.kind, in.phase)
}

func (p *proxy) inject(in *injection, out http.ResponseWriter, c *call) {
	defer p.busy.Add(-1)
	p.note(in, c)
	switch in.delivery {
	case answered:
		in.action()
		p.forward(out, c)
		return
	case atOnce:
		p.deliver(c) //nolint:bodyclose // It has been read and closed.
	case late:
		p.busy.Add(1)
		time.AfterFunc(lateBy, func() {
			defer p.busy.Add(-1)
			p.deliver(c) //nolint:bodyclose // It has been read and closed.
		})
	case never:
	}
	if in.action != nil {
		in.action()
		p.mu.Lock()
		p.acting = false
		p.mu.Unlock()
	}
	if in.foreign != nil {
		in.foreign.write(out)
		return
	}
	if in.status == 0 {
		hold(c, in.hang)
	}
	refuse(out, c, in.status)
}

// failOrServe fails a call to an endpoint that hangs or has a storm of errors, and otherwise calls serve.
func (p *proxy) failOrServe(out http.ResponseWriter, c *call, serve func()) {
	p.mu.Lock()
	hang := time.Until(p.hangs[c.to])
	s := cmp.Or(p.storms[c.to], &storm{})
	s.left--
	status := s.status
	storming := s.left >= 0
	dropDelete := p.droppedDeletes != nil && c.external && c.Method == http.MethodDelete
	if dropDelete {
		p.droppedDeletes[c.kind] = true
	}
	p.mu.Unlock()
	switch {
	case hang > 0, dropDelete:
		hold(c, hang)
	case storming:
		refuse(out, c, status)
	default:
		serve()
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
