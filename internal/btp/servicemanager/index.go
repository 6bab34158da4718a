package servicemanager

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	// pageLasts spaces the lists of all of an owner's objects so that, whatever the
	// poll, they take 500 of the 6,000 calls an hour that SAP allows for bindings.
	pageLasts = 7200 * time.Millisecond
	// A busy object is looked at again after a tenth of the time that it has been busy.
	busyShare    = 10
	minBusyLasts = 300 * time.Millisecond
	maxBusyLasts = 15 * time.Second

	// lags is how long after a write a list may show an object as it was before.
	lags = 15 * time.Second
	// newFor is how long a new object may be missing from lists without a GET for it.
	newFor = 3 * time.Second
	// activeFor is how long a topic is included in others' batches.
	activeFor = 3 * time.Minute
	// idsPerBatch is a little less than what fits in a query.
	idsPerBatch = 50

	// goneLasts is how long a 404 is believed before a batch asks again.
	goneLasts = 15 * time.Minute

	maxGone   = 1 << 16
	maxOwners = 256
)

// A topic is what one look is about: the objects with a mark, or one with an ID.
type topic struct{ mark, id string }

func (t topic) ownerID() string {
	id, _, _ := strings.Cut(t.mark, "/")
	return id
}

// sizeInURL is what the topic adds to a query, with its quotes and its comma.
func (t topic) sizeInURL() int { return len(url.QueryEscape(quoted(t.mark+t.id) + ",")) }

type entry struct {
	object *Object
	// seen is when the request began that last showed the object.
	seen time.Time
	// busySince is zero while no operation runs.
	busySince time.Time
	// doubted asks for a GET, because a list left the object out or may have lagged.
	doubted bool

	// wrote is when our last write to the object was answered. awaited is that
	// write's operation, if it was asynchronous, and created says that it was a create.
	wrote   time.Time
	awaited string
	created bool
}

type interest struct {
	asked  time.Time
	looked time.Time
	// expired is when what had been seen stopped being good enough.
	expired time.Time
	// uncertain is when a create last got no answer.
	uncertain time.Time
}

// A grave is an ID that was not found. A list that shows it brings it back.
type grave struct {
	at time.Time
	// unseen says that this process never saw the object, which may be yet to come.
	unseen bool
}

type listing struct {
	at    time.Time
	pages int
}

// An index is what is known of a collection. It makes no calls, and has no lock.
type index struct {
	// credentialed says that a ready object normally has credentials.
	credentialed bool

	entries   map[string]*entry
	byMark    map[string]sets.Set[string]
	interests map[topic]*interest
	listings  *simplelru.LRU[string, listing]
	gone      *simplelru.LRU[string, grave]
}

func newIndex(credentialed bool) *index {
	return &index{
		credentialed: credentialed,
		entries:      map[string]*entry{},
		byMark:       map[string]sets.Set[string]{},
		interests:    map[topic]*interest{},
		listings:     newLRU[string, listing](maxOwners),
		gone:         newLRU[string, grave](maxGone),
	}
}

func newLRU[K comparable, V any](size int) *simplelru.LRU[K, V] {
	lru, _ := simplelru.NewLRU[K, V](size, nil) // fails only for a size below 1
	return lru
}

func (x *index) members(t topic) []*entry {
	var all []*entry
	for _, id := range append(sets.List(x.byMark[t.mark]), t.id) {
		if e := x.entries[id]; e != nil {
			all = append(all, e)
		}
	}
	return all
}

// interest also makes t part of the batches that others ask for.
func (x *index) interest(t topic, now time.Time) *interest {
	if x.interests[t] == nil {
		x.interests[t] = &interest{}
	}
	x.interests[t].asked = now
	return x.interests[t]
}

// asOf returns the time at which what is known about t was true.
func (x *index) asOf(t topic) time.Time {
	whole, _ := x.listings.Peek(t.ownerID())
	buried, _ := x.gone.Peek(t.id)
	times := []time.Time{whole.at, buried.at, cmp.Or(x.interests[t], &interest{}).looked}
	if e := x.entries[t.id]; e != nil {
		times = append(times, e.seen)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// A need is the call that would make a topic current enough.
type need int

const (
	needNothing need = iota
	// needRoutine can be put off while calls are limited.
	needRoutine
	needWhole
	needBatch
)

func (x *index) need(t topic, maxAge time.Duration, now time.Time) need {
	whole, listed := x.listings.Get(t.ownerID())
	asOf := x.asOf(t)
	if t.mark != "" && !listed && asOf.IsZero() {
		return needWhole
	}
	if i := x.interests[t]; i != nil && (i.expired.After(asOf) || now.Sub(i.uncertain) < lags && now.Sub(asOf) > minBusyLasts) {
		return needBatch
	}
	for _, e := range x.members(t) {
		if !e.busySince.IsZero() && min(now.Sub(asOf), now.Sub(e.wrote)) > min(max(now.Sub(e.busySince)/busyShare, minBusyLasts), maxBusyLasts) {
			x.interest(t, now)
			return needBatch
		}
	}
	if t.id != "" {
		x.interest(t, now)
	}
	if buried, gone := x.gone.Get(t.id); gone {
		if maxAge = goneLasts; buried.unseen {
			maxAge = min(max(asOf.Sub(buried.at), minBusyLasts), goneLasts)
		}
	}
	calls := whole.pages
	if t.id != "" {
		calls = len(x.interests) / idsPerBatch
	}
	if calls > 1 {
		maxAge = max(maxAge, time.Duration(calls)*pageLasts)
	}
	if now.Sub(asOf) > maxAge {
		return needRoutine
	}
	return needNothing
}

// batch returns t and as many active topics of its sort as fit in room bytes of a URL: the
// busy first, and then those that were seen longest ago.
func (x *index) batch(t topic, room int, now time.Time) []topic {
	maps.DeleteFunc(x.interests, func(_ topic, i *interest) bool { return now.Sub(i.asked) > activeFor && !i.expired.After(i.looked) })
	type candidate struct {
		topic

		idle int
		asOf time.Time
	}
	var others []candidate
	for other := range x.interests {
		if other == t || (other.id == "") != (t.id == "") {
			continue
		}
		c := candidate{topic: other, idle: 1, asOf: x.asOf(other)}
		if x.interests[other].expired.After(c.asOf) || slices.ContainsFunc(x.members(other), func(e *entry) bool { return !e.busySince.IsZero() }) {
			c.idle = 0
		}
		others = append(others, c)
	}
	slices.SortFunc(others, func(a, b candidate) int { return cmp.Or(a.idle-b.idle, a.asOf.Compare(b.asOf)) })

	topics, size := []topic{t}, t.sizeInURL()
	for _, c := range others {
		size += c.sizeInURL()
		if size > room {
			break
		}
		topics = append(topics, c.topic)
	}
	return topics
}

// listed takes in a list that began at start, and that should show all of expected.
func (x *index) listed(objects []*Object, expected []*entry, start time.Time) {
	shown := sets.New[string]()
	for _, o := range objects {
		shown.Insert(o.ID)
		buried, gone := x.gone.Peek(o.ID)
		switch e := x.entries[o.ID]; {
		case buried.at.After(start), e != nil && (e.wrote.After(start) || e.seen.After(start)):
		case gone:
			x.put(o, start).doubted = true
		case e != nil && e.contradicts(o, start):
			e.doubted = true
		default:
			x.take(o, e, start)
		}
	}
	for _, e := range expected {
		young := e.created && start.Sub(e.wrote) < newFor
		e.doubted = e.doubted || !shown.Has(e.object.ID) && !young && e.seen.Before(start)
	}
}

// contradicts reports whether a listed object may be from before our last write.
func (e *entry) contradicts(o *Object, start time.Time) bool {
	if start.Sub(e.wrote) > lags || e.created {
		return e.created && e.object.Ready && !o.Ready
	}
	return e.awaited == "" || o.LastOperation == nil || o.LastOperation.ID != e.awaited
}

// take accepts a listed object, and doubts one from which the list left out too much.
func (x *index) take(o *Object, old *entry, start time.Time) {
	// The specification does not promise that a list has the last operation.
	sure := old != nil && !old.doubted && old.object.Ready
	thin := o.LastOperation == nil && (!o.Ready || old != nil && old.object.Busy() || !sure && !x.credentialed)
	if o.LastOperation == nil && old != nil {
		o.LastOperation = old.object.LastOperation
	}
	if x.credentialed && o.Ready && len(o.Credentials) == 0 {
		if thin = thin || !sure; sure {
			o.Credentials = old.object.Credentials
		}
	}
	x.put(o, start).doubted = thin
}

func (x *index) put(o *Object, seen time.Time) *entry {
	e := cmp.Or(x.entries[o.ID], &entry{})
	x.remove(o.ID)
	x.gone.Remove(o.ID)
	e.object, e.seen, e.doubted = o, seen, false
	switch {
	case !o.Busy() && !o.LastOperation.Clearing():
		e.busySince = time.Time{}
	case e.busySince.IsZero():
		e.busySince = seen
	}
	x.entries[o.ID] = e
	for _, mark := range o.Labels[LabelOwner] {
		if x.byMark[mark] == nil {
			x.byMark[mark] = sets.New[string]()
		}
		x.byMark[mark].Insert(o.ID)
	}
	return e
}

func (x *index) remove(id string) {
	e := x.entries[id]
	if e == nil {
		return
	}
	for _, mark := range e.object.Labels[LabelOwner] {
		if x.byMark[mark].Delete(id).Len() == 0 {
			delete(x.byMark, mark)
		}
	}
	delete(x.entries, id)
}

func (x *index) bury(id string, now time.Time) {
	x.gone.Add(id, grave{at: now, unseen: x.entries[id] == nil})
	x.remove(id)
}

// sweep drops what lists have left out for an hour with no resource asking about it,
// and returns the entries that such a list should show.
func (x *index) sweep(ownerID string) []*entry {
	last, _ := x.listings.Peek(ownerID)
	var expected []*entry
	for id, e := range x.entries {
		switch {
		case e.doubted && last.at.Sub(e.seen) > time.Hour:
			x.remove(id)
		case slices.ContainsFunc(e.object.Labels[LabelOwner], func(mark string) bool { return topic{mark: mark}.ownerID() == ownerID }):
			expected = append(expected, e)
		}
	}
	return expected
}
