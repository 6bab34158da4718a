package servicemanager

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

const (
	// intervalPerPage spaces out full lists so that, whatever the poll interval, they take
	// 500 of the 6,000 calls an hour that SAP allows for bindings.
	intervalPerPage = 7200 * time.Millisecond
	// A busy object is read again after a tenth of the time that it has been busy.
	busyDivisor     = 10
	minBusyInterval = 300 * time.Millisecond
	maxBusyInterval = 15 * time.Second

	// activeFor is how long a selector is included in others' batches after it was last asked for.
	activeFor = 3 * time.Minute
	// idsPerBatch is a little less than what fits in a query.
	idsPerBatch = 50
	// tombstoneTTL is how long a 404 is cached before a batch asks again.
	tombstoneTTL = 15 * time.Minute
)

// A selector names the objects of one read: those with a mark, or the one with an ID.
type selector struct{ mark, id string }

func byMark(mark owner.Mark) selector { return selector{mark: string(mark)} }

func (sel selector) ownerID() string {
	id, _, _ := strings.Cut(sel.mark, "/")
	return id
}

// sizeInURL is what the selector adds to a query, with its quotes and its comma.
func (sel selector) sizeInURL() int { return len(url.QueryEscape(quoted(sel.mark+sel.id) + ",")) }

// A selectorState is what the index knows about a selector that batches include.
type selectorState struct {
	// asked is when a resource last asked for the selector.
	asked time.Time
	// lastRead is when the last batch that included it began.
	lastRead time.Time
	// expired makes reads from before that time too old.
	expired time.Time
	// noReply is when a create last got no reply.
	noReply time.Time
}

// activate makes sel part of the batches that others ask for, and returns its state.
func (x *index) activate(sel selector, now time.Time) *selectorState {
	if x.active[sel] == nil {
		x.active[sel] = &selectorState{}
	}
	x.active[sel].asked = now
	return x.active[sel]
}

// stateOf returns the zero value if sel is not active.
func (x *index) stateOf(sel selector) selectorState { return *cmp.Or(x.active[sel], &selectorState{}) }

// asOf returns the time of the latest read that covered sel.
func (x *index) asOf(sel selector) time.Time {
	fullList, _ := x.listings.Peek(sel.ownerID())
	tomb, _ := x.tombstones.Peek(sel.id)
	times := []time.Time{fullList.at, tomb.at, x.stateOf(sel).lastRead}
	if e := x.entries[sel.id]; e != nil {
		times = append(times, e.seen)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// A need is the call that would make a selector's objects fresh enough.
type need int

const (
	needNothing need = iota
	// needRoutine is the refresh after a poll interval. It is skipped while calls are paused.
	needRoutine
	needFullList
	needBatch
)

func (x *index) need(sel selector, maxAge time.Duration, now time.Time) need {
	fullList, listed := x.listings.Get(sel.ownerID())
	asOf := x.asOf(sel)
	if sel.mark != "" && !listed && asOf.IsZero() {
		return needFullList
	}
	state, age := x.stateOf(sel), now.Sub(asOf)
	if fullList.omitted.Has(sel.mark) && state.lastRead.Before(fullList.at) {
		// The resource has come from another shard, or another takes its objects over.
		x.activate(sel, now)
		return needBatch
	}
	createMayAppear := now.Sub(state.noReply) < maxListLag && age > minBusyInterval
	if state.expired.After(asOf) || createMayAppear {
		return needBatch
	}
	for _, e := range x.matching(sel) {
		interval := min(max(now.Sub(e.busySince)/busyDivisor, minBusyInterval), maxBusyInterval)
		if e.busy() && min(age, now.Sub(e.wrote)) > interval {
			x.activate(sel, now)
			return needBatch
		}
	}

	calls := fullList.pages
	if sel.id != "" {
		x.activate(sel, now)
		calls = len(x.active) / idsPerBatch
	}
	switch tomb, gone := x.tombstones.Get(sel.id); {
	case tomb.neverSeen:
		// The object may be yet to come, so it is asked for soon, and then less and less often.
		maxAge = min(max(asOf.Sub(tomb.at), minBusyInterval), tombstoneTTL)
	case gone:
		maxAge = tombstoneTTL
	}
	if calls > 1 {
		maxAge = max(maxAge, time.Duration(calls)*intervalPerPage)
	}
	if sel.mark != "" {
		// A slow list would otherwise be too old as soon as it is complete.
		maxAge = max(maxAge, 2*fullList.took)
	}
	if age > maxAge {
		return needRoutine
	}
	return needNothing
}

// batch returns sel, and as many active selectors of its type as fit in room bytes of a URL.
// The busy and the expired come first, and then those that were read longest ago.
func (x *index) batch(sel selector, room int, now time.Time) []selector {
	maps.DeleteFunc(x.active, func(_ selector, state *selectorState) bool {
		return now.Sub(state.asked) > activeFor && !state.expired.After(state.lastRead)
	})
	type candidate struct {
		selector

		rank int
		asOf time.Time
	}
	var others []candidate
	for other, state := range x.active {
		if other == sel || (other.id == "") != (sel.id == "") {
			continue
		}
		c := candidate{selector: other, rank: 1, asOf: x.asOf(other)}
		if state.expired.After(c.asOf) || x.anyBusy(other) {
			c.rank = 0
		}
		others = append(others, c)
	}
	slices.SortFunc(others, func(a, b candidate) int { return cmp.Or(a.rank-b.rank, a.asOf.Compare(b.asOf)) })

	selectors := []selector{sel}
	size := sel.sizeInURL()
	for _, c := range others {
		size += c.sizeInURL()
		if size > room {
			break
		}
		selectors = append(selectors, c.selector)
	}
	return selectors
}
