package servicemanager

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/fault"
	"github.com/providerappstack/provider-appstack/internal/owner"
	"github.com/providerappstack/provider-appstack/internal/pass"
)

// A clash is the name that a resource's last create was refused for.
type clash struct {
	name string
	// known is false until this process has tried or looked.
	known bool
}

// CheckName says whose a name is, if a create has been refused for it and it is
// still taken. Otherwise it makes no call. failedBefore says that some create has
// failed, which after a restart is all that is known.
func (c *Collection) CheckName(ctx context.Context, claim owner.Claim, d Draft, failedBefore bool) error {
	last := pass.Recall[clash](ctx)
	if !last.known && failedBefore {
		*last = clash{name: d.Name, known: true}
	}
	if last.name != d.Name {
		return nil
	}
	holder, err := c.named(ctx, d.Name, d.InstanceID)
	if holder == nil {
		return err
	}
	if refusal := claim.Admit("service "+c.noun, holder.ID, holder.Mark(claim)); refusal != nil {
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

// BindingsOf returns the first few of an instance's bindings, whoever owns them,
// and the number of all.
func (c *Client) BindingsOf(ctx context.Context, instanceID string) ([]*Object, int, error) {
	p, err := getPage[Object](ctx, c, c.Bindings.path, url.Values{"max_items": {"5"}, "fieldQuery": {oneOf("service_instance_id", instanceID)}})
	if err != nil {
		return nil, 0, errors.WithMessage(err, "cannot list the instance's bindings")
	}
	return p.Items, max(len(p.Items), *cmp.Or(p.Total, new(0))), nil
}

// Parameters asks an instance's broker for them. Many brokers cannot say.
func (c *Client) Parameters(ctx context.Context, instanceID string) (json.RawMessage, error) {
	raw, err := get[json.RawMessage](ctx, c, "Get parameters", c.Instances.path+"/"+instanceID+"/parameters", nil)
	if err != nil {
		return nil, errors.WithMessage(err, "cannot read the instance's parameters")
	}
	return *raw, nil
}
