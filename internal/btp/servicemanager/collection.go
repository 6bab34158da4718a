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

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
)

// Enough for a person's edits. Those of a sync are better served by one list.
const (
	shortcutsPerSecond = 1
	shortcutBurst      = 20
)

// validID keeps a user's text from changing the meaning of a path.
var validID = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,99}$`)

// A Collection is a client's instances or its bindings. Resources share its looks:
// one list for all of an ownerID's objects at rest, and batches for those that are
// busy. Only a GET proves that an object which was known is gone.
type Collection struct {
	client *Client
	// noun is instance or binding.
	noun, path string
	// A list of all can take seconds, so batches do not wait for it.
	wholes, batches *sharedCall
	// shortcuts bounds the calls that edits make in place of such a list.
	shortcuts *rate.Limiter

	mu    sync.Mutex
	index *index
}

func newCollection(c *Client, noun string) *Collection {
	return &Collection{
		client: c, noun: noun, path: "service_" + noun + "s", index: newIndex(noun == "binding"),
		wholes: newSharedCall(), batches: newSharedCall(), shortcuts: rate.NewLimiter(shortcutsPerSecond, shortcutBurst),
	}
}

func (c *Collection) locked(f func(*index)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f(c.index)
}

// A Freshness says how old an answer may be.
type Freshness struct {
	// Poll is met by the list for all, which may stretch it to save calls.
	Poll time.Duration
	// Within is met exactly. It counts if it is set, or if Poll is not.
	Within time.Duration
}

// Owned returns the objects that claim owns, oldest first.
func (c *Collection) Owned(ctx context.Context, claim owner.Claim, f Freshness) ([]*Object, error) {
	var all []*Object
	for _, mark := range claim.Marks() {
		if !queryable(string(mark)) || !queryable(topic{mark: string(mark)}.ownerID()) {
			continue
		}
		found, err := c.look(ctx, topic{mark: string(mark)}, f)
		if err != nil {
			return nil, err
		}
		all = append(all, slices.DeleteFunc(found, func(o *Object) bool { return !claim.Owns(o.Mark(claim)) })...)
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
	c.locked(func(x *index) { known = x.entries[id] != nil || x.gone.Contains(id) })
	if !known {
		return c.fetch(ctx, id)
	}
	found, err := c.look(ctx, topic{id: id}, f)
	return cmp.Or(found...), err
}

func (c *Collection) look(ctx context.Context, t topic, f Freshness) ([]*Object, error) {
	now := time.Now()
	if f.Within > 0 || f.Poll == 0 {
		f.Poll = cmp.Or(f.Poll, time.Hour)
		c.locked(func(x *index) {
			if oldest := now.Add(-f.Within); x.asOf(t).Before(oldest) {
				x.interest(t, now).expired = oldest
			}
		})
	}
	if err := c.refresh(ctx, t, f.Poll, now); err != nil {
		return nil, errors.WithMessagef(err, "cannot list service %ss", c.noun)
	}

	var sure []*Object
	var doubted []string
	c.locked(func(x *index) {
		for _, e := range x.members(t) {
			if e.doubted {
				doubted = append(doubted, e.object.ID)
			} else {
				sure = append(sure, e.object)
			}
		}
	})
	for _, id := range doubted {
		o, err := c.fetch(ctx, id)
		if err != nil {
			return nil, err
		}
		if o != nil {
			sure = append(sure, o)
		}
	}
	return sure, nil
}

// refresh makes the call that t needs, if another pass has not made it meanwhile.
func (c *Collection) refresh(ctx context.Context, t topic, maxAge time.Duration, now time.Time) error {
	var n need
	assess := func() need {
		c.locked(func(x *index) { n = x.need(t, maxAge, now) })
		return n
	}
	whole := func() bool { return assess() != needNothing && n != needBatch && t.mark != "" }

	var err error
	switch {
	case !whole():
	case scope.From(ctx).Urgent && c.shortcut(t, now):
		return c.batches.do(ctx, func() bool { return true }, func() error { return c.listBatch(ctx, t) })
	default:
		err = c.wholes.do(ctx, whole, func() error { return c.listWhole(ctx, t.ownerID()) })
	}
	if err == nil {
		err = c.batches.do(ctx, func() bool { return assess() == needBatch || n == needRoutine && t.mark == "" }, func() error { return c.listBatch(ctx, t) })
	}
	if n == needRoutine && errors.Is(err, errPaused) {
		return nil
	}
	return err
}

// shortcut reports whether to ask for t alone, because the list of all may be long.
func (c *Collection) shortcut(t topic, now time.Time) (take bool) {
	c.locked(func(x *index) {
		last, listed := x.listings.Peek(t.ownerID())
		if take = (!listed || last.pages > 1) && c.client.Paused() == nil && c.shortcuts.Allow(); take {
			x.interest(t, now)
		}
	})
	return take
}

func (c *Collection) list(ctx context.Context, query, term string) ([]*Object, int, error) {
	filter := url.Values{"attach_last_operations": {"true"}}
	if term != "" {
		filter.Set(query, term)
	}
	objects, pages, err := list[Object](ctx, c.client, c.path, filter)
	return slices.DeleteFunc(objects, func(o *Object) bool { return !validID.MatchString(o.ID) }), pages, err
}

func (c *Collection) listWhole(ctx context.Context, ownerID string) error {
	start := time.Now()
	objects, pages, err := c.list(ctx, "labelQuery", oneOf(LabelOwnerID, ownerID))
	if err == nil {
		c.locked(func(x *index) {
			x.listed(objects, x.sweep(ownerID), start)
			x.listings.Add(ownerID, listing{at: start, pages: pages})
		})
	}
	return err
}

func (c *Collection) listBatch(ctx context.Context, t topic) error {
	start := time.Now()
	var topics []topic
	c.locked(func(x *index) { topics = x.batch(t, c.client.queryRoom(), start) })
	values := make([]string, len(topics))
	for i, t := range topics {
		values[i] = t.mark + t.id
	}
	query, term := "labelQuery", oneOf(LabelOwner, values...)
	if t.id != "" {
		query, term = "fieldQuery", oneOf("id", values...)
	}
	objects, _, err := c.list(ctx, query, term)
	if err != nil {
		return err
	}
	c.locked(func(x *index) {
		var expected []*entry
		for _, t := range topics {
			if expected = append(expected, x.members(t)...); x.interests[t] != nil {
				x.interests[t].looked = start
			}
		}
		x.listed(objects, expected, start)
	})
	return nil
}

// fetch asks for one object, and returns nil if it does not exist.
func (c *Collection) fetch(ctx context.Context, id string) (*Object, error) {
	start := time.Now()
	o, err := get[Object](ctx, c.client, "Get "+c.path, c.path+"/"+id, nil)
	if errors.Is(err, errNotFound) {
		o, err = c.unborn(ctx, id)
	}
	if err == nil && o != nil && o.ID != id {
		err = errFormat
	}
	if err != nil {
		return nil, errors.WithMessagef(err, "cannot get service %s %s", c.noun, id)
	}
	c.locked(func(x *index) {
		buried, _ := x.gone.Peek(id)
		switch e := x.entries[id]; {
		case e != nil && e.wrote.After(start), buried.at.After(start):
			// Another pass has changed it meanwhile.
		case o == nil:
			x.bury(id, start)
		default:
			x.put(o, start)
		}
	})
	return o, nil
}

// unborn stands in for an object whose asynchronous create was accepted and has
// made no record: not yet, or never, as after a clash of names.
func (c *Collection) unborn(ctx context.Context, id string) (*Object, error) {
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
	} else if time.Since(e.wrote) > lags {
		return nil, nil
	}
	return &o, nil
}
