package lifecycle

import (
	"cmp"
	"container/list"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// What a pass is for decides its priority.
const (
	priorityEdit = 10
	// Work that has begun goes before new work, so that few resources are half made.
	priorityProgress = 0
	priorityNew      = -10
	priorityPoll     = handler.LowPriority
)

const (
	// One admission in fairEvery goes to whoever has waited longest, so that a backlog
	// starves no poll, and with it no access review.
	fairEvery = 8
	// One worker in editShare is kept for edits.
	editShare = 8
	// An endpoint's compartments together, and a tenant's, may run this many passes for
	// each worker that they leave free.
	groupShare = 3
)

// A queue is the controller's priority queue with bulkheads, which keep endpoints that
// hang from holding every worker: a compartment may run only as many passes as it leaves
// workers free. A request that finds no room is parked, and holds no worker.
// A compartment is one tenant's use of one endpoint, since a shared endpoint can hang for
// one tenant only, as when a broker does.
type queue struct {
	priorityqueue.PriorityQueue[reconcile.Request]

	endpointOf func(reconcile.Request) string
	backlog    prometheus.Gauge
	reserved   int

	mu           sync.Mutex
	free         int
	compartments map[use]*compartment
	// running counts the passes of each endpoint and of each tenant, with the other left empty.
	running map[use]int
	// admitted have a worker's place, whether or not they run yet.
	admitted, parked map[reconcile.Request]*ticket
	tickets          int
	// unfair counts the admissions since one last went to the longest wait.
	unfair int
}

type use struct{ endpoint, tenant string }

func (u use) groups() [2]use { return [2]use{{endpoint: u.endpoint}, {tenant: u.tenant}} }

type compartment struct {
	name    use
	running int
	// lines has the parked tickets of each priority, oldest first. None is empty.
	lines map[int]*list.List
}

type ticket struct {
	request          reconcile.Request
	compartment      *compartment
	priority, number int
	place            *list.Element
}

func newQueue(inner priorityqueue.PriorityQueue[reconcile.Request], workers int, endpointOf func(reconcile.Request) string, backlog prometheus.Gauge) *queue {
	return &queue{
		PriorityQueue: inner, endpointOf: endpointOf, backlog: backlog,
		free: workers, reserved: workers / editShare, running: map[use]int{},
		compartments: map[use]*compartment{}, admitted: map[reconcile.Request]*ticket{}, parked: map[reconcile.Request]*ticket{},
	}
}

func (q *queue) add(req reconcile.Request, priority int) {
	q.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, req)
}

// GetWithPriority returns the next request that has room.
func (q *queue) GetWithPriority() (reconcile.Request, int, bool) {
	for {
		req, priority, shutdown := q.PriorityQueue.GetWithPriority()
		if shutdown || q.enter(req, priority, use{q.endpointOf(req), req.Namespace}) {
			return req, priority, shutdown
		}
		q.PriorityQueue.Done(req)
	}
}

// Get is GetWithPriority without the priority.
func (q *queue) Get() (reconcile.Request, bool) {
	req, _, shutdown := q.GetWithPriority()
	return req, shutdown
}

func (q *queue) enter(req reconcile.Request, priority int, name use) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if t := q.admitted[req]; t != nil {
		t.priority = priority
		return true
	}
	if t := q.parked[req]; t != nil {
		if t.priority >= priority && t.compartment.name == name {
			return false
		}
		priority = max(priority, t.priority)
		q.unpark(t)
		q.tidy(t.compartment)
	}

	c := cmp.Or(q.compartments[name], &compartment{name: name, lines: map[int]*list.List{}})
	q.compartments[name] = c
	q.tickets++
	t := &ticket{request: req, compartment: c, priority: priority, number: q.tickets}
	if q.hasRoom(t, false) {
		q.admit(t)
		return true
	}
	c.lines[priority] = cmp.Or(c.lines[priority], list.New())
	t.place, q.parked[req] = c.lines[priority].PushBack(t), t
	q.backlog.Set(float64(len(q.parked)))
	return false
}

// Done hands a finished pass's place on.
func (q *queue) Done(req reconcile.Request) {
	defer q.PriorityQueue.Done(req)
	q.mu.Lock()
	defer q.mu.Unlock()
	done := q.admitted[req]
	delete(q.admitted, req)
	q.count(done.compartment, -1)
	for {
		fair := q.unfair >= fairEvery-1
		t := q.next(fair)
		if t == nil {
			break
		}
		q.unpark(t)
		if q.admit(t); fair {
			q.unfair = 0
		}
		q.add(t.request, t.priority)
	}
	q.tidy(done.compartment)
}

// next returns the parked ticket whose turn it is, or nil if none has room.
func (q *queue) next(fair bool) *ticket {
	before := func(a, b *ticket) bool {
		if a.priority == b.priority || fair {
			return a.number < b.number
		}
		return a.priority > b.priority
	}
	var best *ticket
	for _, c := range q.compartments {
		for _, line := range c.lines {
			t := line.Front().Value.(*ticket) //nolint:forcetypeassert // Lines hold nothing else.
			if q.hasRoom(t, fair) && (best == nil || before(t, best)) {
				best = t
			}
		}
	}
	return best
}

// hasRoom lets a fair turn use the reserve, which edits could otherwise keep full.
func (q *queue) hasRoom(t *ticket, fair bool) bool {
	needed := t.compartment.running
	for _, group := range t.compartment.name.groups() {
		needed = max(needed, q.running[group]/groupShare)
	}
	if needed > 0 && t.priority < priorityEdit && !fair {
		needed += q.reserved
	}
	return q.free > needed
}

func (q *queue) admit(t *ticket) {
	q.admitted[t.request] = t
	q.unfair++
	q.count(t.compartment, 1)
}

func (q *queue) count(c *compartment, passes int) {
	c.running += passes
	q.free -= passes
	for _, group := range c.name.groups() {
		if q.running[group] += passes; q.running[group] == 0 {
			delete(q.running, group)
		}
	}
}

func (q *queue) unpark(t *ticket) {
	lines := t.compartment.lines
	if lines[t.priority].Remove(t.place); lines[t.priority].Len() == 0 {
		delete(lines, t.priority)
	}
	delete(q.parked, t.request)
	q.backlog.Set(float64(len(q.parked)))
}

func (q *queue) tidy(c *compartment) {
	if c.running == 0 && len(c.lines) == 0 {
		delete(q.compartments, c.name)
	}
}

// urgent reports whether the running pass of a request is for an edit.
func (q *queue) urgent(req reconcile.Request) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.admitted[req].priority >= priorityEdit
}

// ahead returns how much work, polls aside, is parked in a running request's compartment.
func (q *queue) ahead(req reconcile.Request) (n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for priority, line := range q.admitted[req].compartment.lines {
		if priority > priorityPoll {
			n += line.Len()
		}
	}
	return n
}
