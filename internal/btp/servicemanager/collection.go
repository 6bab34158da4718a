package servicemanager

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
)

// These allow enough direct queries for a person's edits. A bulk sync is cheaper with one full list.
const (
	directQueriesPerSecond = 1
	directQueryBurst       = 20
)

// validID keeps a user's text from changing the meaning of a path.
var validID = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,99}$`)

// A Collection is a client's instances or its bindings. Resources share its reads: one full
// list for all of an ownerID's objects at rest, and batches for those that are busy. Only a
// GET proves that a known object is gone.
type Collection struct {
	client *Client
	// noun is instance or binding.
	noun, path string
	// A full list can take seconds, so batches do not wait for it.
	fullLists, batches *sharedCall
	// directQueries limits the calls that edits make in place of a full list.
	directQueries *rate.Limiter
	// elsewhere is nil unless other shards have some of the objects.
	elsewhere func(context.Context, owner.Mark) bool

	mu    sync.Mutex
	index *index
}

func newCollection(c *Client, noun string) *Collection {
	return &Collection{
		client:        c,
		noun:          noun,
		path:          "service_" + noun + "s",
		fullLists:     newSharedCall(),
		batches:       newSharedCall(),
		directQueries: rate.NewLimiter(directQueriesPerSecond, directQueryBurst),
		index:         newIndex(noun == "binding"),
	}
}

func (c *Collection) locked(f func(*index)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f(c.index)
}

// A Freshness says how old a cached read may be.
type Freshness struct {
	// Poll is the usual age. It is exceeded if the full list is long, to save calls.
	Poll time.Duration
	// MaxAge is never exceeded. It applies if it is set, or if Poll is not.
	MaxAge time.Duration
}

// Owned returns the objects that claim owns, oldest first.
func (c *Collection) Owned(ctx context.Context, claim owner.Claim, f Freshness) ([]*Object, error) {
	var all []*Object
	for _, mark := range claim.Marks() {
		if !queryable(string(mark)) || !queryable(byMark(mark).ownerID()) {
			continue
		}
		found, err := c.read(ctx, byMark(mark), f)
		if err != nil {
			return nil, err
		}
		for _, o := range found {
			if claim.Owns(o.Mark(claim)) {
				all = append(all, o.withReason(ctx))
			}
		}
	}
	slices.SortFunc(all, func(a, b *Object) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt.Time), cmp.Compare(a.ID, b.ID)) })
	return slices.CompactFunc(all, func(a, b *Object) bool { return a.ID == b.ID }), nil
}

// Get returns an object, or nil if it does not exist.
func (c *Collection) Get(ctx context.Context, id string, f Freshness) (*Object, error) {
	if !validID.MatchString(id) {
		return nil, nil
	}
	var known bool
	c.locked(func(x *index) { known = x.entries[id] != nil || x.tombstones.Contains(id) })
	if !known {
		o, err := c.fetch(ctx, id)
		return o.withReason(ctx), err
	}
	found, err := c.read(ctx, selector{id: id}, f)
	return cmp.Or(found...).withReason(ctx), err
}

// read returns the objects that sel selects, after the calls that make them fresh enough.
func (c *Collection) read(ctx context.Context, sel selector, f Freshness) ([]*Object, error) {
	now := time.Now()
	if f.MaxAge > 0 || f.Poll == 0 {
		f.Poll = cmp.Or(f.Poll, time.Hour)
		c.locked(func(x *index) {
			if oldest := now.Add(-f.MaxAge); x.asOf(sel).Before(oldest) {
				x.activate(sel, now).expired = oldest
			}
		})
	}
	if err := c.refresh(ctx, sel, f.Poll, now); err != nil {
		return nil, errors.WithMessagef(err, "cannot list service %ss", c.noun)
	}

	var objects []*Object
	var unverified []string
	c.locked(func(x *index) {
		for _, e := range x.matching(sel) {
			if e.needsGet {
				unverified = append(unverified, e.object.ID)
			} else {
				objects = append(objects, e.object)
			}
		}
	})
	for _, id := range unverified {
		o, err := c.fetch(ctx, id)
		if err != nil {
			return nil, err
		}
		if o != nil {
			objects = append(objects, o)
		}
	}
	return objects, nil
}

// refresh makes the call that sel needs, unless another reconcile has made it meanwhile.
func (c *Collection) refresh(ctx context.Context, sel selector, maxAge time.Duration, now time.Time) error {
	var latest need
	assess := func() { c.locked(func(x *index) { latest = x.need(sel, maxAge, now) }) }
	// A routine refresh uses the full list for a mark, and a batch for an ID.
	needsFullList := func() bool {
		assess()
		return sel.mark != "" && (latest == needFullList || latest == needRoutine)
	}
	needsBatch := func() bool {
		assess()
		return latest == needBatch || (sel.mark == "" && latest == needRoutine)
	}
	listBatch := func() error { return c.listBatch(ctx, sel) }
	listAll := func(ctx context.Context) error { return c.listAll(ctx, sel.ownerID()) }

	var err error
	if needsFullList() {
		if scope.From(ctx).Urgent && c.reserveDirectQuery(sel, now) {
			return c.batches.do(ctx, func() bool { return true }, listBatch)
		}
		err = c.fullLists.doInBackground(ctx, needsFullList, listAll)
	}
	if latest == needRoutine && errors.Is(err, errSlow) {
		// The last list serves until the next is complete, and batches keep busy objects current.
		err = nil
	}
	if err == nil {
		err = c.batches.do(ctx, needsBatch, listBatch)
	}
	if latest == needRoutine && errors.Is(err, errPaused) {
		return nil
	}
	return err
}

// reserveDirectQuery reports whether to ask for sel in a batch, because the full list may be long.
func (c *Collection) reserveDirectQuery(sel selector, now time.Time) (reserved bool) {
	c.locked(func(x *index) {
		last, listed := x.listings.Peek(sel.ownerID())
		mayBeLong := !listed || last.pages > 1
		reserved = mayBeLong && c.client.Paused() == nil && c.directQueries.Allow()
		if reserved {
			x.activate(sel, now)
		}
	})
	return reserved
}

func (c *Collection) list(ctx context.Context, query, term string) ([]*Object, int, error) {
	return c.listExcept(ctx, query, term, func(*Object) bool { return false })
}

func (c *Collection) listExcept(ctx context.Context, query, term string, omit func(*Object) bool) ([]*Object, int, error) {
	filter := url.Values{"attach_last_operations": {"true"}}
	if term != "" {
		filter.Set(query, term)
	}
	return listExcept(ctx, c.client, c.path, filter, func(o *Object) bool { return !validID.MatchString(o.ID) || omit(o) })
}

func (c *Collection) listAll(ctx context.Context, ownerID string) error {
	start := time.Now()
	omitted := sets.New[string]()
	objects, pages, err := c.listExcept(ctx, "labelQuery", oneOf(LabelOwnerID, ownerID), func(o *Object) bool {
		omit := c.ofOtherShard(ctx, o)
		if omit {
			omitted.Insert(o.Labels[LabelOwner]...)
		}
		return omit
	})
	if err == nil {
		c.locked(func(x *index) {
			x.mergeList(objects, x.prune(ownerID), start)
			x.listings.Add(ownerID, listing{at: start, pages: pages, took: time.Since(start), omitted: omitted})
		})
	}
	return err
}

// ofOtherShard reports whether only another shard needs an object. One that is in the index
// has been read here, so lists keep it current.
func (c *Collection) ofOtherShard(ctx context.Context, o *Object) bool {
	marks := o.Labels[LabelOwner]
	if c.elsewhere == nil || len(marks) != 1 {
		return false
	}
	var indexed bool
	c.locked(func(x *index) { indexed = x.entries[o.ID] != nil })
	return !indexed && c.elsewhere(ctx, owner.Mark(marks[0]))
}

func (c *Collection) listBatch(ctx context.Context, sel selector) error {
	start := time.Now()
	var selectors []selector
	c.locked(func(x *index) { selectors = x.batch(sel, c.client.queryRoom(), start) })
	values := make([]string, len(selectors))
	for i, sel := range selectors {
		values[i] = sel.mark + sel.id
	}
	query, term := "labelQuery", oneOf(LabelOwner, values...)
	if sel.id != "" {
		query, term = "fieldQuery", oneOf("id", values...)
	}
	objects, _, err := c.list(ctx, query, term)
	if err != nil {
		return err
	}
	c.locked(func(x *index) {
		var expected []*entry
		for _, sel := range selectors {
			expected = append(expected, x.matching(sel)...)
			if x.active[sel] != nil {
				x.active[sel].lastRead = start
			}
		}
		x.mergeList(objects, expected, start)
	})
	return nil
}

// fetch asks for one object, and returns nil if it does not exist.
func (c *Collection) fetch(ctx context.Context, id string) (*Object, error) {
	start := time.Now()
	o, err := get[Object](ctx, c.client, "Get "+c.path, c.path+"/"+id, nil)
	if errors.Is(err, errNotFound) {
		o, err = c.placeholder(ctx, id)
	}
	if err == nil && o != nil && (o.ID != id || o.lacksReady) {
		err = errFormat
	}
	if err != nil {
		return nil, errors.WithMessagef(err, "cannot get service %s %s", c.noun, id)
	}
	c.locked(func(x *index) {
		tomb, _ := x.tombstones.Peek(id)
		switch e := x.entries[id]; {
		case e != nil && e.wrote.After(start), tomb.at.After(start):
			// Another reconcile has changed it meanwhile.
		case o == nil:
			x.putTombstone(id, start)
		default:
			x.put(o, start)
		}
	})
	return o, nil
}

// placeholder returns the object of an accepted create that has no record, or nil. The record
// may be yet to come, or the create may have failed without one, as after a name conflict.
func (c *Collection) placeholder(ctx context.Context, id string) (*Object, error) {
	var e entry
	c.locked(func(x *index) { e = *cmp.Or(x.entries[id], &e) })
	if !e.created || e.awaited == "" || e.object.Ready {
		return nil, nil
	}
	op, err := get[Operation](ctx, c.client, "Get operation", c.path+"/"+id+"/operations/"+e.awaited, nil)
	if err != nil && !errors.Is(err, errNotFound) {
		return nil, err
	}
	o := *e.object
	if op.Running() || op.Failed() {
		o.LastOperation = op
	} else if time.Since(e.wrote) > maxListLag {
		return nil, nil
	}
	return &o, nil
}
