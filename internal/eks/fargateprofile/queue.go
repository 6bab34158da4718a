package fargateprofile

import (
	"slices"
	"sync"
	"time"

	"github.com/providerappstack/provider-appstack/internal/core/scope"
)

// followWithin is how often a change is polled while another waits for it.
const followWithin = 750 * time.Millisecond

// queues orders the changes to each cluster, since EKS makes one at a time. A
// place lasts only while each pass renews it, so none is held by a resource that
// is paused or gone. EKS still has the last word; a queue only spares it refusals.
type queues struct {
	mu    sync.Mutex
	lines map[string]*line
}

type line struct {
	places []*place
	// blocker is the profile that EKS last named as being in the way.
	blocker string
}

type place struct {
	subject *scope.Resource
	profile string
	// working says that EKS is changing the profile now.
	working bool
}

func newQueues() *queues { return &queues{lines: map[string]*line{}} }

// A queue is one cluster's line.
type queue struct {
	*queues

	key string
}

func (q *queues) of(key string) queue { return queue{queues: q, key: key} }

// join takes or keeps a place for a change to a profile. It returns the profile
// directly ahead, or "" when it is this one's turn.
func (q queue) join(p *scope.Scope, profile string) string {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.hold(p)
	i := l.index(p.Resource)
	if i >= 0 && l.places[i].working {
		// One change for each turn, or a delete that keeps failing would starve the rest.
		l.remove(i)
		i = -1
	}
	if i < 0 {
		i = len(l.places)
		l.places = append(l.places, &place{subject: p.Resource})
		if i == 1 && l.places[0].working {
			// It may be sleeping through a long delay, with no one waiting until now.
			l.places[0].subject.Enqueue()
		}
	}
	l.places[i].profile = profile
	if i == 0 {
		return ""
	}
	return l.places[i-1].profile
}

// occupy takes the head of the line for a profile that EKS is changing.
func (q queue) occupy(p *scope.Scope, profile string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.hold(p)
	if i := l.index(p.Resource); i >= 0 {
		l.places = slices.Delete(l.places, i, i+1)
	}
	l.places = slices.Insert(l.places, 0, &place{subject: p.Resource, profile: profile, working: true})
	if len(l.places) > 1 {
		p.RequeueAfter(followWithin)
	}
}

// Release gives up a place, and wakes whoever was behind it.
func (q queue) Release(s *scope.Resource) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lines[q.key]
	if l == nil {
		return
	}
	if i := l.index(s); i >= 0 {
		l.remove(i)
	}
	if len(l.places) == 0 {
		delete(q.lines, q.key)
	}
}

func (q queue) block(profile string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if l := q.lines[q.key]; l != nil {
		l.blocker = profile
	}
}

func (q queue) blocker() string {
	q.mu.Lock()
	defer q.mu.Unlock()
	if l := q.lines[q.key]; l != nil {
		return l.blocker
	}
	return ""
}

func (q queue) hold(p *scope.Scope) *line {
	p.Hold(q)
	if q.lines[q.key] == nil {
		q.lines[q.key] = &line{}
	}
	return q.lines[q.key]
}

func (l *line) index(s *scope.Resource) int {
	return slices.IndexFunc(l.places, func(p *place) bool { return p.subject == s })
}

func (l *line) remove(i int) {
	l.places = slices.Delete(l.places, i, i+1)
	if i < len(l.places) {
		l.places[i].subject.Enqueue()
	}
}
