package servicemanager

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const maxStrangersLast = 5 * time.Minute

// A nameConflict is the name that a resource's last create was rejected for.
type nameConflict struct {
	name string
	// known is false until this process has sent a create or looked the name up.
	known bool
}

// CheckName says who holds the draft's name, if it is taken. It makes a call only if a
// conflict is likely, because a create was rejected for the name or a user chose it.
func (c *ResourceClient) CheckName(ctx context.Context, d Draft) error {
	last := &c.state.nameConflict
	// After a restart, all that is known is that some create has failed.
	failedBefore := !meta.GetExternalCreateFailed(c.mg).IsZero()
	// When many resources arrive at once, the create finds a conflict with fewer calls.
	if !last.known && (failedBefore || (d.Chosen && c.shortcuts.Allow())) {
		*last = nameConflict{name: d.Name, known: true}
	}
	if last.name != d.Name {
		return nil
	}
	holder, err := c.named(ctx, d.Name, d.InstanceID)
	if err != nil {
		return err
	}
	if holder == nil {
		last.name = ""
		return nil
	}
	if refusal := c.claim.Admit("service "+c.noun, holder.ID, holder.Mark(c.claim)); refusal != nil {
		return errors.WithMessagef(refusal, "the name %q is taken", d.Name)
	}
	return fault.Waitingf("waiting for service %s %q, which an earlier try created, to be listed", c.noun, d.Name)
}

// named returns the object that holds a name, or nil. A binding's name is unique
// within its instance.
func (c *Collection) named(ctx context.Context, name, instanceID string) (*Object, error) {
	var terms []string
	for _, field := range [][2]string{{"name", name}, {"service_instance_id", instanceID}} {
		if queryable(field[1]) {
			terms = append(terms, oneOf(field[0], field[1]))
		}
	}
	start := time.Now()
	objects, _, err := c.list(ctx, "fieldQuery", strings.Join(terms, " and "))
	if err != nil {
		return nil, errors.WithMessagef(err, "cannot look for a service %s named %q", c.noun, name)
	}
	objects = slices.DeleteFunc(objects, func(o *Object) bool { return o.Name != name || o.InstanceID != instanceID })
	c.locked(func(x *index) { x.listed(objects, nil, start) })
	return cmp.Or(objects...), nil
}

// unlistedBindings are the bindings of a resource's instance that no shared list shows.
type unlistedBindings struct {
	bindings     []*Object
	first, asked time.Time
}

// BindingsOf returns an instance's bindings: all of one ownerID's, and some of the
// rest. It is asked again and again, so it spends few of the calls for bindings.
func (c *Client) BindingsOf(ctx context.Context, instanceID string, mark owner.Mark, f Freshness, state *State) ([]*Object, error) {
	// This keeps the shared list current even if no binding is asking for it.
	if _, err := c.Bindings.look(ctx, topic{mark: string(mark)}, Freshness{Poll: f.Poll}); err != nil {
		return nil, err
	}
	// known returns those that the shared list has, after doubting those that are missed.
	known := func(missed func(*entry) bool) (listed []*Object) {
		c.Bindings.locked(func(x *index) {
			for _, e := range x.entries {
				if e.object.InstanceID != instanceID || !slices.Contains(e.object.Labels[LabelOwnerID], topic{mark: string(mark)}.ownerID()) {
					continue
				}
				if e.doubted = e.doubted || missed(e); !e.doubted {
					listed = append(listed, e.object)
				}
			}
		})
		return listed
	}
	listed := known(func(*entry) bool { return false })

	last, now := &state.unlisted, time.Now()
	due := now.Sub(last.asked) > min(max(last.asked.Sub(last.first)/2, missLasts), maxStrangersLast) || f.Poll == 0
	if due || len(listed) == 0 && len(last.bindings) == 0 {
		p, err := getPage[Object](ctx, c, c.Bindings.path, url.Values{"max_items": {"10"}, "fieldQuery": {oneOf("service_instance_id", instanceID)}})
		if err != nil {
			return nil, errors.WithMessage(err, "cannot list the instance's bindings")
		}
		has := func(all []*Object, id string) bool {
			return slices.ContainsFunc(all, func(o *Object) bool { return o.ID == id })
		}
		// Another shard may have deleted them since the shared list was made.
		listed = known(func(e *entry) bool { return p.Token == "" && now.Sub(e.wrote) > lags && !has(p.Items, e.object.ID) })
		last.bindings = slices.DeleteFunc(p.Items, func(o *Object) bool { return has(listed, o.ID) })
		last.first, last.asked = cmp.Or(last.first, now), now
	}
	return append(listed, last.bindings...), nil
}

// Parameters asks an instance's broker for them. Many brokers cannot say.
func (c *Client) Parameters(ctx context.Context, instanceID string) (json.RawMessage, error) {
	raw, err := get[json.RawMessage](ctx, c, "Get parameters", c.Instances.path+"/"+instanceID+"/parameters", nil)
	if err != nil {
		return nil, errors.WithMessage(err, "cannot read the instance's parameters")
	}
	return *raw, nil
}
