package servicemanager

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// location is the only place where an accepted create gives its object's ID.
var location = regexp.MustCompile(`/v1/service_\w+/([A-Za-z0-9][\w.-]{0,99})/operations/([A-Za-z0-9][\w.-]{0,99})$`)

// A Patch changes an object. Shared must be sent alone.
type Patch struct {
	Name       string          `json:"name,omitempty"`
	PlanID     string          `json:"service_plan_id,omitempty"`
	Parameters json.RawMessage `json:"parameters,omitempty"`
	Labels     []LabelChange   `json:"labels,omitempty"`
	Shared     *bool           `json:"shared,omitempty"`

	// CorrelationID is optional. The operation will have it.
	CorrelationID string `json:"-"`
}

// A LabelChange adds or removes values. A removal without values drops the key.
type LabelChange struct {
	Op     string   `json:"op"`
	Key    string   `json:"key"`
	Values []string `json:"values,omitempty"`
}

// Patch starts changing an object.
func (c *Collection) Patch(ctx context.Context, o *Object, p Patch) error {
	r := request{method: http.MethodPatch, path: c.path + "/" + o.ID, correlationID: p.CorrelationID, object: o}
	if c == c.client.Instances && p.Shared == nil {
		r.query = asynchronously()
	}
	answer, err := write(ctx, c, r, &p)
	c.recordWrite(o, Update, answer, err)
	if errors.Is(err, errNotFound) {
		err = fault.Invalidf("%w; if the %s still exists, check the plan", err, c.noun)
	}
	return errors.WithMessagef(err, "cannot update service %s %q", c.noun, o.Name)
}

// Delete starts deleting an object, unless it is gone. The next read confirms the deletion.
// The broker is quoted only if the reconcile knows the parameters that it has of the object.
func (c *Collection) Delete(ctx context.Context, o *Object, knowsParameters bool) error {
	if o.unrecorded && o.Busy() {
		// Service Manager would answer 404, and keep that failure as the object's last operation.
		return fault.Waitingf("waiting for Service Manager to make a record of %s %q, which can then be deleted", c.noun, o.Name)
	}
	// A delete can be synchronous. If the connection drops, the broker answers the next try with "gone".
	r := request{method: http.MethodDelete, path: c.path + "/" + o.ID, object: o, withholdBroker: !knowsParameters}
	answer, err := write[struct{}](ctx, c, r, nil)
	if errors.Is(err, errNotFound) {
		err = nil
	}
	c.recordWrite(o, Delete, answer, err)
	return errors.WithMessagef(err, "cannot delete service %s %q", c.noun, o.Name)
}

// asynchronously makes Service Manager reply before it asks the broker. Otherwise it
// abandons a change if the connection drops, though the broker has made it.
func asynchronously() url.Values { return url.Values{"async": {"true"}} }

func write[T any](ctx context.Context, c *Collection, r request, body *T) (reply, error) {
	r.span, r.timeout = r.method+" "+c.path, writeTimeout
	if body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return reply{}, fault.Invalidf("the parameters are not valid JSON; correct them")
		}
		r.body = encoded
	}
	return c.client.do(ctx, r)
}

// recordWrite records a write in the index. Even a failed one may have taken effect.
func (c *Collection) recordWrite(o *Object, kind string, answer reply, err error) {
	if errors.Is(err, errPaused) {
		return
	}
	c.locked(func(x *index) {
		now := time.Now()
		after := *o
		_, op := accepted(answer, kind)
		if op.ID != "" {
			after.LastOperation = op
		}
		e := x.put(&after, now)
		e.wrote = now
		e.created = false
		e.awaited = op.ID
		e.needsGet = op.ID == ""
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
