package servicemanager

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A Draft is an object to create.
type Draft struct {
	Name       string          `json:"name"`
	PlanID     string          `json:"service_plan_id,omitempty"`
	InstanceID string          `json:"service_instance_id,omitempty"`
	Parameters json.RawMessage `json:"parameters,omitempty"`
	Labels     Labels          `json:"labels"`
	// UserNamed says that a user chose the name, so that it may be taken. Default names are unique.
	UserNamed bool `json:"-"`
}

// Create starts creating an object.
func (c *ResourceClient) Create(ctx context.Context, d Draft) (*Object, error) {
	last := &c.state.lastCreate
	*last = lastCreate{loaded: true, name: d.Name, sent: time.Now()}
	o, err := c.post(ctx, d)
	err = errors.WithMessagef(err, "cannot create service %s %q", c.noun, d.Name)
	switch {
	case errors.Is(err, errNoReply):
		last.noReply = err
	case err != nil:
		last.sent = time.Time{}
		meta.RemoveAnnotations(c.mg, btpv1alpha1.AnnotationCreateSent)
	default:
		c.annotateOperation(o)
	}

	if !errors.Is(err, errNameTaken) {
		c.state.nameConflict = nameConflict{known: true}
		return o, err
	}
	c.state.nameConflict = nameConflict{name: d.Name, known: true}
	if err := c.CheckName(ctx, d); err != nil {
		return nil, err
	}
	return nil, fault.Invalidf("the name %q is taken by a service %s that these credentials do not see; choose another name", d.Name, c.noun)
}

// post sends a create, and records its result in the index.
func (c *ResourceClient) post(ctx context.Context, d Draft) (*Object, error) {
	o := &Object{Name: d.Name, PlanID: d.PlanID, InstanceID: d.InstanceID, Labels: d.Labels, CreatedAt: Time{time.Now()}}
	answer, err := write(ctx, c.Collection, request{method: http.MethodPost, path: c.path, query: asynchronously()}, &d)
	switch {
	case err != nil:
	case answer.status == http.StatusAccepted:
		o.ID, o.LastOperation = accepted(answer, Create)
		o.unrecorded = true
	case json.Unmarshal(answer.body, o) != nil:
		err = errFormat
	}
	if err == nil && !validID.MatchString(o.ID) {
		err = errFormat
	}

	c.locked(func(x *index) {
		now := time.Now()
		state := x.activate(byMark(c.claim.Mark), now)
		switch {
		case err == nil:
			e := x.put(o, now)
			e.wrote = now
			e.created = true
			state.noReply = time.Time{}
			if answer.status == http.StatusAccepted {
				e.awaited = o.LastOperation.ID
			}
		case fault.Of(err).Class == "":
			// The create may yet take effect.
			state.expired = now
			state.noReply = now
		case errors.Is(err, errBroker):
			// The failed create may have left a record.
			state.expired = now
		}
	})
	if err != nil {
		return nil, err
	}
	return o, nil
}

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
