package servicemanager

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"time"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/fault"
	"github.com/providerappstack/provider-appstack/internal/owner"
	"github.com/providerappstack/provider-appstack/internal/pass"
)

// location is the only place where an accepted create gives its object's ID.
var location = regexp.MustCompile(`/v1/service_\w+/([A-Za-z0-9][\w.-]{0,99})/operations/([A-Za-z0-9][\w.-]{0,99})$`)

// A Draft is an object to create.
type Draft struct {
	Name       string          `json:"name"`
	PlanID     string          `json:"service_plan_id,omitempty"`
	InstanceID string          `json:"service_instance_id,omitempty"`
	Parameters json.RawMessage `json:"parameters,omitempty"`
	Labels     Labels          `json:"labels"`
}

// A Patch changes an object. Shared must be sent alone.
type Patch struct {
	Name       string          `json:"name,omitempty"`
	PlanID     string          `json:"service_plan_id,omitempty"`
	Parameters json.RawMessage `json:"parameters,omitempty"`
	Labels     []LabelChange   `json:"labels,omitempty"`
	Shared     *bool           `json:"shared,omitempty"`
}

// A LabelChange adds or removes values. A removal without values drops the key.
type LabelChange struct {
	Op     string   `json:"op"`
	Key    string   `json:"key"`
	Values []string `json:"values,omitempty"`
}

// Create starts creating an object. Errors leave out the secrets in hide.
func (c *Collection) Create(ctx context.Context, claim owner.Claim, d Draft, hide []string) (*Object, error) {
	o := &Object{Name: d.Name, PlanID: d.PlanID, InstanceID: d.InstanceID, Labels: d.Labels, CreatedAt: Time{time.Now()}}
	answer, err := write(ctx, c, http.MethodPost, "", &d, hide)
	switch {
	case err != nil:
	case answer.status == http.StatusAccepted:
		o.ID, o.LastOperation = accepted(answer, Create)
	case json.Unmarshal(answer.body, o) != nil:
		err = errFormat
	}
	if err == nil && !validID.MatchString(o.ID) {
		err = errFormat
	}

	c.locked(func(x *index) {
		now := time.Now()
		i := x.interest(topic{mark: string(claim.Mark)}, now)
		switch {
		case err == nil:
			e := x.put(o, now)
			e.wrote, e.created, i.uncertain = now, true, time.Time{}
			if answer.status == http.StatusAccepted {
				e.awaited = o.LastOperation.ID
			}
		case fault.Of(err).Class == "":
			i.expired, i.uncertain = now, now
		}
	})
	last := pass.Recall[clash](ctx)
	if *last = (clash{known: true}); errors.Is(err, errNameTaken) {
		last.name = d.Name
		return nil, cmp.Or(c.CheckName(ctx, claim, d, true), fault.Invalidf("the name %q is taken by a service %s that these credentials do not see; choose another name", d.Name, c.noun))
	}
	if err != nil {
		return nil, errors.WithMessagef(err, "cannot create service %s %q", c.noun, d.Name)
	}
	return o, nil
}

// Patch starts changing an object. Errors leave out the secrets in hide.
func (c *Collection) Patch(ctx context.Context, o *Object, p Patch, hide []string) error {
	answer, err := write(ctx, c, http.MethodPatch, o.ID, &p, hide)
	c.changed(o, Update, answer, err)
	if errors.Is(err, errNotFound) {
		err = fault.Invalidf("%w; if the %s still exists, check the plan", err, c.noun)
	}
	return errors.WithMessagef(err, "cannot update service %s %q", c.noun, o.Name)
}

// Delete starts deleting an object, unless it is gone.
func (c *Collection) Delete(ctx context.Context, o *Object) error {
	answer, err := write[struct{}](ctx, c, http.MethodDelete, o.ID, nil, nil)
	if errors.Is(err, errNotFound) || err == nil && answer.status != http.StatusAccepted {
		var wait error
		c.locked(func(x *index) {
			if e := x.entries[o.ID]; err != nil && e != nil && e.created && e.object.Busy() {
				e.doubted, wait = true, fault.Waitingf("waiting for Service Manager to make a record of %s %q, which can then be deleted", c.noun, o.Name)
			} else {
				x.bury(o.ID, time.Now())
			}
		})
		return wait
	}
	c.changed(o, Delete, answer, err)
	return errors.WithMessagef(err, "cannot delete service %s %q", c.noun, o.Name)
}

func write[T any](ctx context.Context, c *Collection, method, id string, body *T, hide []string) (reply, error) {
	r := request{span: method + " " + c.path, method: method, path: c.path, hide: hide}
	if id != "" {
		r.path += "/" + id
	}
	if body != nil {
		var err error
		if r.body, err = json.Marshal(body); err != nil {
			return reply{}, fault.Invalidf("the parameters are not valid JSON; correct them")
		}
	}
	return c.client.do(ctx, r)
}

// changed notes a write, which may have taken effect even if it failed.
func (c *Collection) changed(o *Object, kind string, answer reply, err error) {
	if errors.Is(err, errPaused) {
		return
	}
	c.locked(func(x *index) {
		now, after := time.Now(), *o
		_, op := accepted(answer, kind)
		if op.ID != "" {
			after.LastOperation = op
		}
		e := x.put(&after, now)
		e.wrote, e.created, e.awaited, e.doubted = now, false, op.ID, op.ID == ""
	})
}

// accepted returns the IDs in a 202, which are empty for any other reply.
func accepted(r reply, kind string) (string, *Operation) {
	op := &Operation{Type: kind, State: "in progress"}
	m := location.FindStringSubmatch(r.header.Get("Location"))
	if m == nil || r.status != http.StatusAccepted {
		return "", op
	}
	op.ID = m[2]
	return m[1], op
}
