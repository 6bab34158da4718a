package security

import (
	"bytes"
	"context"
	"encoding/json"
	"math/rand/v2"
	"time"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	// pollsPerTest is how long a login's test holds. No list shows a password, and each test costs the server a hash.
	pollsPerTest = 10
	// maxHistory bounds the bytes that a resource keeps, since a tenant's server may send anything.
	maxHistory = 32 << 10
)

// A History is what one resource's last reconcile read from its server. The zero value is empty.
type History struct{ answers map[question]answer }

// A question is a read of an object, or a test of a login.
type question struct{ about, name string }

type answer struct {
	// object is JSON. A test that has passed has none, and holds until it expires.
	object  []byte
	expires time.Time
}

// Reads are those of one reconcile. Where many resources use a server, each reuses its last
// answers while a shared list shows them unchanged. A list gives no answer itself: whatever
// differs in it is read from the server.
type Reads struct {
	lists *sharedLists
	now   time.Time
	poll  time.Duration

	// earlier are the answers that may be reused. history gets this reconcile's, which take size bytes.
	earlier map[question]answer
	history *History
	size    int

	// reused has a function for each answer that was reused, which asks the server whether it still holds.
	reused []func(context.Context) (bool, error)
}

// Begin starts a reconcile of the resource with a history. The clients of the returned Cache read through the Reads.
func (c *Cache) Begin(h *History, now time.Time, poll time.Duration) (*Cache, *Reads) {
	reads := &Reads{lists: c.lists, now: now, poll: poll, earlier: h.answers, history: h}
	h.answers = map[question]answer{}
	withReads := *c
	withReads.reads = reads
	return &withReads, reads
}

// Restart sends all further reads to the server. It reports whether an answer was reused, in
// which case the caller must read everything again.
func (r *Reads) Restart() bool {
	reused := len(r.reused) > 0
	r.earlier = nil
	r.reused = nil
	return reused
}

// Confirm asks the server for each answer that was reused, and returns a wait if one has changed.
// Call it before a write that depends on them.
func (r *Reads) Confirm(ctx context.Context) error {
	r.earlier = nil
	for _, holds := range r.reused {
		unchanged, err := holds(ctx)
		if err == nil && !unchanged {
			err = fault.Waitingf("waiting to read the cluster again, since a credential has just changed there")
		}
		if err != nil {
			r.forget()
			return err
		}
	}
	r.reused = nil
	return nil
}

// forget keeps every answer so far from being reused.
func (r *Reads) forget() {
	r.earlier = nil
	r.size = 0
	clear(r.history.answers)
}

func (r *Reads) remember(q question, a answer) {
	r.size += len(q.name) + len(a.object)
	if r.size > maxHistory {
		delete(r.history.answers, q)
		return
	}
	r.history.answers[q] = a
}

// readOrReuse returns an object as read gives it, which is the zero value if there is none.
func readOrReuse[T any](ctx context.Context, c *Client, from collection[T], name string, read func(context.Context) (T, error)) (T, error) {
	r := c.reads
	if r == nil {
		return read(ctx)
	}
	q := question{about: from.name, name: name}
	list := r.lists.hold(ctx, c, from.name)
	last, known := r.earlier[q]
	if known && list != nil && from.shows(ctx, list, name, last.object, r.now, r.poll/2) {
		r.remember(q, last)
		r.reused = append(r.reused, func(ctx context.Context) (bool, error) {
			object, err := read(ctx)
			return bytes.Equal(encode(object), last.object), err
		})
		var object T
		err := json.Unmarshal(last.object, &object)
		return object, err
	}

	// Whatever has changed may also decide whether a login works.
	r.earlier = nil
	object, err := read(ctx)
	if err == nil {
		r.remember(q, answer{object: encode(object)})
	}
	return object, err
}

// testOrReuse runs a test of a login, unless that has passed lately, and nothing else has changed since.
func (c *Client) testOrReuse(ctx context.Context, about string, login Login, test func(context.Context) (bool, error)) (bool, error) {
	r := c.reads
	if r == nil {
		return test(ctx)
	}
	id := digestOf(encode([]string{c.url, login.Username, login.Password, login.APIKey, login.Token}))
	q := question{about: about, name: string(id[:])}
	last, known := r.earlier[q]
	nothingChanged := known && len(r.reused) > 0
	if nothingChanged && r.now.Before(last.expires) {
		r.remember(q, last)
		r.reused = append(r.reused, test)
		return true, nil
	}

	lasts := pollsPerTest * r.poll
	if !nothingChanged {
		// This spreads the tests of resources that were created together.
		lasts = rand.N(lasts) //nolint:gosec // It need not be unpredictable.
	}
	passed, err := test(ctx)
	if passed && err == nil {
		r.remember(q, answer{expires: r.now.Add(lasts)})
	} else {
		delete(r.history.answers, q)
	}
	return passed, err
}
