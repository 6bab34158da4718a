package lifecycle

import (
	"cmp"
	"container/list"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// The reason for a reconcile decides its priority.
const (
	priorityEdit = 10
	// Work that has begun goes before new work, so that few resources are half made.
	priorityProgress = 0
	priorityNew      = -10
	priorityPoll     = handler.LowPriority
)

const (
	// One admission in fairEvery goes to the line that has gone longest without one. A backlog would
	// otherwise starve the polls.
	fairEvery = 8
	// One worker in editShare is kept for edits.
	editShare = 8
	// All bulkheads of one endpoint, or of one tenant, may together run this many reconciles
	// for each worker that they leave free.
	groupShare = 3
)

// A queue is the controller's priority queue with bulkheads, which keep an endpoint that
// hangs from holding every worker. A bulkhead may run only as many reconciles as it leaves
// workers free. A request that finds no room is parked, and holds no worker.
//
// Each pair of an endpoint and a tenant has a bulkhead, because a shared endpoint can hang
// for one tenant only, as it does when that tenant's broker hangs.
type queue struct {
	priorityqueue.PriorityQueue[reconcile.Request]

	endpointOf func(reconcile.Request) string
	backlog    prometheus.Gauge
	reserved   int

	mu        sync.Mutex
	free      int
	bulkheads map[bulkheadKey]*bulkhead
	// running counts the reconciles of each endpoint and of each tenant, with the other left empty.
	running map[bulkheadKey]int
	// admitted requests have a worker reserved, whether or not they run yet.
	admitted, parked map[reconcile.Request]*ticket
	// sequence numbers the tickets, and the admissions from a line, in the order in which they happen.
	sequence int
	// unfair counts the admissions since the last fair turn.
	unfair int
}

type bulkheadKey struct{ endpoint, tenant string }

// groups returns the keys under which the endpoint and the tenant are counted.
func (k bulkheadKey) groups() (endpoint, tenant bulkheadKey) {
	return bulkheadKey{endpoint: k.endpoint}, bulkheadKey{tenant: k.tenant}
}

type bulkhead struct {
	name    bulkheadKey
	running int
	// lines has a line for each priority that has parked tickets.
	lines map[int]*line
}

// A line has a bulkhead's parked tickets of one priority, oldest first.
type line struct {
	list.List

	// waitingSince is the queue's sequence when the line began, or last had a ticket admitted.
	waitingSince int
}

func (l *line) first() *ticket {
	return l.Front().Value.(*ticket) //nolint:forcetypeassert // Lines hold nothing else.
}

// A ticket is a request that is admitted or parked.
type ticket struct {
	request          reconcile.Request
	bulkhead         *bulkhead
	priority, number int
	place            *list.Element
}

func newQueue(inner priorityqueue.PriorityQueue[reconcile.Request], workers int, endpointOf func(reconcile.Request) string, backlog prometheus.Gauge) *queue {
	return &queue{
		PriorityQueue: inner, endpointOf: endpointOf, backlog: backlog,
		free: workers, reserved: workers / editShare, running: map[bulkheadKey]int{},
		bulkheads: map[bulkheadKey]*bulkhead{}, admitted: map[reconcile.Request]*ticket{}, parked: map[reconcile.Request]*ticket{},
	}
}

func (q *queue) add(req reconcile.Request, priority int) {
	q.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, req)
}

// GetWithPriority returns the next request that has room.
func (q *queue) GetWithPriority() (reconcile.Request, int, bool) {
	for {
		req, priority, shutdown := q.PriorityQueue.GetWithPriority()
		if shutdown || q.enter(req, priority, bulkheadKey{q.endpointOf(req), req.Namespace}) {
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

// enter admits a request or parks it, and reports whether it may run.
func (q *queue) enter(req reconcile.Request, priority int, name bulkheadKey) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if t := q.admitted[req]; t != nil {
		t.priority = priority
		return true
	}
	if t := q.parked[req]; t != nil {
		if t.priority >= priority && t.bulkhead.name == name {
			return false
		}
		priority = max(priority, t.priority)
		q.unpark(t)
		q.dropIfIdle(t.bulkhead)
	}

	b := cmp.Or(q.bulkheads[name], &bulkhead{name: name, lines: map[int]*line{}})
	q.bulkheads[name] = b
	q.sequence++
	t := &ticket{request: req, bulkhead: b, priority: priority, number: q.sequence}
	if q.hasRoom(t, nil) {
		q.admit(t)
		return true
	}
	b.lines[priority] = cmp.Or(b.lines[priority], &line{waitingSince: q.sequence})
	t.place = b.lines[priority].PushBack(t)
	q.parked[req] = t
	q.backlog.Set(float64(len(q.parked)))
	return false
}

// Done gives a finished reconcile's worker to the parked requests.
func (q *queue) Done(req reconcile.Request) {
	defer q.PriorityQueue.Done(req)
	q.mu.Lock()
	defer q.mu.Unlock()
	done := q.admitted[req]
	delete(q.admitted, req)
	q.count(done.bulkhead, -1)
	for {
		fair := q.unfair >= fairEvery-1
		l := q.next(fair)
		if l == nil {
			break
		}
		q.sequence++
		l.waitingSince = q.sequence
		t := l.first()
		q.unpark(t)
		q.admit(t)
		if fair {
			q.unfair = 0
		}
		q.add(t.request, t.priority)
	}
	q.dropIfIdle(done.bulkhead)
}

// next returns the line whose turn it is, or nil if none has room.
func (q *queue) next(fair bool) *line {
	before := func(a, b *line) bool {
		switch {
		case fair:
			return a.waitingSince < b.waitingSince
		case a.first().priority == b.first().priority:
			return a.first().number < b.first().number
		default:
			return a.first().priority > b.first().priority
		}
	}
	// A fair turn may use the reserved workers where edits run, since those could otherwise keep them all busy.
	var mayUseReserve sets.Set[bulkheadKey]
	if fair {
		mayUseReserve = q.runningEdits()
	}
	var best *line
	for _, b := range q.bulkheads {
		for _, l := range b.lines {
			if q.hasRoom(l.first(), mayUseReserve) && (best == nil || before(l, best)) {
				best = l
			}
		}
	}
	return best
}

// runningEdits returns the bulkheads, endpoints and tenants that have an edit running.
func (q *queue) runningEdits() sets.Set[bulkheadKey] {
	keys := sets.New[bulkheadKey]()
	for _, t := range q.admitted {
		if t.priority >= priorityEdit {
			endpoint, tenant := t.bulkhead.name.groups()
			keys.Insert(t.bulkhead.name, endpoint, tenant)
		}
	}
	return keys
}

// hasRoom reports whether a request's bulkhead, endpoint and tenant would each leave enough workers free.
func (q *queue) hasRoom(t *ticket, mayUseReserve sets.Set[bulkheadKey]) bool {
	leavesFree := func(key bulkheadKey, needed int) bool {
		if needed > 0 && t.priority < priorityEdit && !mayUseReserve.Has(key) {
			needed += q.reserved
		}
		return q.free > needed
	}
	endpoint, tenant := t.bulkhead.name.groups()
	return leavesFree(t.bulkhead.name, t.bulkhead.running) &&
		leavesFree(endpoint, q.running[endpoint]/groupShare) &&
		leavesFree(tenant, q.running[tenant]/groupShare)
}

func (q *queue) admit(t *ticket) {
	q.admitted[t.request] = t
	q.unfair++
	q.count(t.bulkhead, 1)
}

func (q *queue) count(b *bulkhead, reconciles int) {
	b.running += reconciles
	q.free -= reconciles
	endpoint, tenant := b.name.groups()
	for _, group := range []bulkheadKey{endpoint, tenant} {
		q.running[group] += reconciles
		if q.running[group] == 0 {
			delete(q.running, group)
		}
	}
}

func (q *queue) unpark(t *ticket) {
	lines := t.bulkhead.lines
	lines[t.priority].Remove(t.place)
	if lines[t.priority].Len() == 0 {
		delete(lines, t.priority)
	}
	delete(q.parked, t.request)
	q.backlog.Set(float64(len(q.parked)))
}

func (q *queue) dropIfIdle(b *bulkhead) {
	if b.running == 0 && len(b.lines) == 0 {
		delete(q.bulkheads, b.name)
	}
}

// urgent reports whether the running reconcile of a request is for an edit.
func (q *queue) urgent(req reconcile.Request) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.admitted[req].priority >= priorityEdit
}

// backlogOf returns how many requests, polls aside, are parked in a running request's bulkhead.
func (q *queue) backlogOf(req reconcile.Request) (n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for priority, l := range q.admitted[req].bulkhead.lines {
		if priority > priorityPoll {
			n += l.Len()
		}
	}
	return n
}
