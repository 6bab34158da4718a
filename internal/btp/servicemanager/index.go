package servicemanager

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	// maxListLag is how long after a write a list may show an object as it was before.
	maxListLag = 15 * time.Second
	// newObjectGrace is how long a new object may be missing from lists without a GET for it.
	newObjectGrace = 3 * time.Second

	// unusedFor is how long the index keeps what no resource asks for.
	unusedFor = time.Hour

	maxTombstones = 1 << 16
	maxOwners     = 256
)

// An entry is one object in the index.
type entry struct {
	object *Object
	// seen is when the request began that last showed the object.
	seen time.Time
	// busySince is zero while no operation runs.
	busySince time.Time
	// needsGet is set if a list left the object out or may have lagged.
	needsGet bool

	// wrote is when our last write to the object was answered. awaited is that
	// write's operation, if it was asynchronous, and created says that it was a create.
	wrote   time.Time
	awaited string
	created bool
}

func (e *entry) busy() bool { return !e.busySince.IsZero() }

// A tombstone is an ID that was not found. A later list that shows the ID removes it.
type tombstone struct {
	at time.Time
	// neverSeen says that this process never saw the object, which may be yet to come.
	neverSeen bool
}

// A listing is when a list began, and how many calls and how long it took.
type listing struct {
	at    time.Time
	pages int
	took  time.Duration
	// omitted has the marks of the objects that were left to other shards.
	omitted sets.Set[string]
}

// An index is the cache of a collection. It makes no calls, and has no lock.
type index struct {
	// hasCredentials says that a ready object normally has credentials.
	hasCredentials bool

	entries    map[string]*entry
	idsByMark  map[string]sets.Set[string]
	active     map[selector]*selectorState
	listings   *simplelru.LRU[string, listing]
	tombstones *simplelru.LRU[string, tombstone]
}

func newIndex(hasCredentials bool) *index {
	return &index{
		hasCredentials: hasCredentials,
		entries:        map[string]*entry{},
		idsByMark:      map[string]sets.Set[string]{},
		active:         map[selector]*selectorState{},
		listings:       newLRU[string, listing](maxOwners),
		tombstones:     newLRU[string, tombstone](maxTombstones),
	}
}

func newLRU[K comparable, V any](size int) *simplelru.LRU[K, V] {
	lru, _ := simplelru.NewLRU[K, V](size, nil) // fails only for a size below 1
	return lru
}

func (x *index) matching(sel selector) []*entry {
	var all []*entry
	for _, id := range append(sets.List(x.idsByMark[sel.mark]), sel.id) {
		if e := x.entries[id]; e != nil {
			all = append(all, e)
		}
	}
	return all
}

// anyBusy does not use matching, which allocates, because each batch asks this of every active selector.
func (x *index) anyBusy(sel selector) bool {
	isBusy := func(id string) bool { return x.entries[id] != nil && x.entries[id].busy() }
	for id := range x.idsByMark[sel.mark] {
		if isBusy(id) {
			return true
		}
	}
	return isBusy(sel.id)
}

// mergeList merges a list that began at start, and that should show all of expected.
func (x *index) mergeList(objects []*Object, expected []*entry, start time.Time) {
	shown := sets.New[string]()
	for _, o := range objects {
		shown.Insert(o.ID)
		tomb, gone := x.tombstones.Peek(o.ID)
		switch e := x.entries[o.ID]; {
		case tomb.at.After(start), e != nil && (e.wrote.After(start) || e.seen.After(start)):
			// The index is newer than the list.
		case gone:
			x.put(o, start).needsGet = true
		case e != nil && e.contradicts(o, start):
			e.needsGet = true
		default:
			x.putListed(o, e, start)
		}
	}
	for _, e := range expected {
		justCreated := e.created && start.Sub(e.wrote) < newObjectGrace
		if !shown.Has(e.object.ID) && !justCreated && e.seen.Before(start) {
			e.needsGet = true
		}
	}
}

// contradicts reports whether a listed object may be from before our last write.
func (e *entry) contradicts(o *Object, start time.Time) bool {
	if start.Sub(e.wrote) > maxListLag || e.created {
		return e.created && e.object.Ready && !o.Ready
	}
	return e.awaited == "" || o.LastOperation == nil || o.LastOperation.ID != e.awaited
}

// putListed stores a listed object, and fills in from the old entry what the list left out.
// If that is not enough, the object needs a GET.
func (x *index) putListed(o *Object, old *entry, start time.Time) {
	wasReady := old != nil && !old.needsGet && old.object.Ready
	wasBusy := old != nil && old.object.Busy()
	incomplete := false
	// The specification does not promise that a list has the last operation.
	if o.LastOperation == nil {
		unverifiedInstance := !wasReady && !x.hasCredentials
		incomplete = !o.Ready || wasBusy || unverifiedInstance
		if old != nil {
			o.LastOperation = old.object.LastOperation
		}
	}
	if x.hasCredentials && o.Ready && !wasReady && !o.HasCredentials() {
		incomplete = true
	}
	x.put(o, start).needsGet = incomplete || o.lacksReady
}

func (x *index) put(o *Object, seen time.Time) *entry {
	e := cmp.Or(x.entries[o.ID], &entry{})
	// A binding's credentials never go away, so a reply without them is incomplete.
	if x.hasCredentials && e.object != nil && e.object.HasCredentials() && !o.HasCredentials() {
		o.Credentials = e.object.Credentials
	}
	x.remove(o.ID)
	x.tombstones.Remove(o.ID)
	e.object = o
	e.seen = seen
	e.needsGet = false
	switch {
	case !o.Busy() && !o.LastOperation.CleaningUp():
		e.busySince = time.Time{}
	case e.busySince.IsZero():
		e.busySince = seen
	}
	x.entries[o.ID] = e
	for _, mark := range o.Labels[LabelOwner] {
		if x.idsByMark[mark] == nil {
			x.idsByMark[mark] = sets.New[string]()
		}
		x.idsByMark[mark].Insert(o.ID)
	}
	return e
}

func (x *index) remove(id string) {
	e := x.entries[id]
	if e == nil {
		return
	}
	for _, mark := range e.object.Labels[LabelOwner] {
		x.idsByMark[mark].Delete(id)
		if x.idsByMark[mark].Len() == 0 {
			delete(x.idsByMark, mark)
		}
	}
	delete(x.entries, id)
}

func (x *index) putTombstone(id string, now time.Time) {
	x.tombstones.Add(id, tombstone{at: now, neverSeen: x.entries[id] == nil})
	x.remove(id)
}

// prune drops the entries that lists have left out for an hour and that no resource has read,
// and returns the entries that a full list should show.
func (x *index) prune(ownerID string) []*entry {
	last, _ := x.listings.Peek(ownerID)
	x.dropUnused(last.at.Add(-unusedFor))
	var expected []*entry
	for id, e := range x.entries {
		switch {
		case e.needsGet && last.at.Sub(e.seen) > time.Hour:
			x.remove(id)
		case slices.ContainsFunc(e.object.Labels[LabelOwner], func(mark string) bool { return selector{mark: mark}.ownerID() == ownerID }):
			expected = append(expected, e)
		}
	}
	return expected
}

// dropUnused drops what deleted resources have left behind, if it is from before a time.
func (x *index) dropUnused(before time.Time) {
	maps.DeleteFunc(x.active, func(_ selector, state *selectorState) bool { return state.asked.Before(before) })
	inUse := func(id string) bool { return x.active[selector{id: id}] != nil }
	for _, id := range x.tombstones.Keys() {
		tomb, _ := x.tombstones.Peek(id)
		if tomb.at.Before(before) && !inUse(id) {
			x.tombstones.Remove(id)
		}
	}
	for id, e := range x.entries {
		// An object with no mark is in no full list, so nothing else would drop it.
		unmarked := len(e.object.Labels[LabelOwner]) == 0
		lastKnown := slices.MaxFunc([]time.Time{e.seen, e.wrote}, time.Time.Compare)
		if unmarked && lastKnown.Before(before) && !inUse(id) {
			x.remove(id)
		}
	}
}
