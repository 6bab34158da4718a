package servicemanager

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"time"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

// The time between two queries for an instance's bindings grows from one of these to the other.
const (
	minUnlistedInterval = 5 * time.Second
	maxUnlistedInterval = 5 * time.Minute
)

// unlistedBindings are the bindings of a resource's instance that no shared list shows.
type unlistedBindings struct {
	bindings              []*Object
	firstQuery, lastQuery time.Time
}

// BindingsOf returns an instance's bindings: all of one ownerID's in this shard, and some of the rest.
// A waiting deletion calls it often, so it relies on the shared list where it can.
func (c *Client) BindingsOf(ctx context.Context, instanceID string, mark owner.Mark, f Freshness, state *State) ([]*Object, error) {
	// This keeps the shared list current even if no binding is asking for it.
	if _, err := c.Bindings.read(ctx, byMark(mark), Freshness{Poll: f.Poll}); err != nil {
		return nil, err
	}
	ownerID := byMark(mark).ownerID()
	listed := c.Bindings.indexed(instanceID, ownerID, func(*entry) bool { return false })

	last, now := &state.unlisted, time.Now()
	interval := min(max(last.lastQuery.Sub(last.firstQuery)/2, minUnlistedInterval), maxUnlistedInterval)
	if c.Bindings.elsewhere != nil && f.Poll > 0 {
		// The shared list does not show when another shard's bindings go.
		interval = min(interval, f.Poll)
	}
	due := now.Sub(last.lastQuery) > interval || f.Poll == 0
	noneKnown := len(listed) == 0 && len(last.bindings) == 0
	if !due && !noneKnown {
		return append(listed, last.bindings...), nil
	}

	p, err := getPage[Object](ctx, c, c.Bindings.path, url.Values{"max_items": {"10"}, "fieldQuery": {oneOf("service_instance_id", instanceID)}})
	if err != nil {
		return nil, errors.WithMessage(err, "cannot list the instance's bindings")
	}
	has := func(all []*Object, id string) bool {
		return slices.ContainsFunc(all, func(o *Object) bool { return o.ID == id })
	}
	// Another shard may have deleted bindings since the shared list was made.
	missing := func(e *entry) bool {
		return p.Token == "" && now.Sub(e.wrote) > maxListLag && !has(p.Items, e.object.ID)
	}
	listed = c.Bindings.indexed(instanceID, ownerID, missing)
	last.bindings = slices.DeleteFunc(p.Items, func(o *Object) bool { return has(listed, o.ID) })
	last.firstQuery = cmp.Or(last.firstQuery, now)
	last.lastQuery = now
	return append(listed, last.bindings...), nil
}

// indexed returns an ownerID's bindings of an instance from the index. It leaves out those
// that are missing, and marks them as needing a GET.
func (c *Collection) indexed(instanceID, ownerID string, missing func(*entry) bool) []*Object {
	var bindings []*Object
	c.locked(func(x *index) {
		for _, e := range x.entries {
			if e.object.InstanceID != instanceID || !slices.Contains(e.object.Labels[LabelOwnerID], ownerID) {
				continue
			}
			e.needsGet = e.needsGet || missing(e)
			if !e.needsGet {
				bindings = append(bindings, e.object)
			}
		}
	})
	return bindings
}

// Parameters asks an instance's broker for them. Many brokers do not support that.
func (c *Client) Parameters(ctx context.Context, instanceID string) (json.RawMessage, error) {
	raw, err := get[json.RawMessage](ctx, c, "Get parameters", c.Instances.path+"/"+instanceID+"/parameters", nil)
	if err != nil {
		return nil, errors.WithMessage(err, "cannot read the instance's parameters")
	}
	return *raw, nil
}
