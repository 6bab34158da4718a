package servicemanager

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A nameConflict is the name that a resource's last create was rejected for.
type nameConflict struct {
	name string
	// known is false until this process has sent a create or lastRead the name up.
	known bool
}

// CheckName says who holds the draft's name, if it is taken. It makes a call only if a
// conflict is likely, because a create was rejected for the name or a user chose it.
func (c *ResourceClient) CheckName(ctx context.Context, d Draft) error {
	last := &c.state.nameConflict
	// After a restart, all that is known is that some create has failed.
	failedBefore := !meta.GetExternalCreateFailed(c.mg).IsZero()
	// When many resources arrive at once, the create finds a conflict with fewer calls.
	if !last.known && (failedBefore || (d.UserNamed && c.directQueries.Allow())) {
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
	if err := c.claim.Admit("service "+c.noun, holder.ID, holder.Mark(c.claim)); err != nil {
		return errors.WithMessagef(err, "the name %q is taken", d.Name)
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
	c.locked(func(x *index) { x.mergeList(objects, nil, start) })
	return cmp.Or(objects...), nil
}
