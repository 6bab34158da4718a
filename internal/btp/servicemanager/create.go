package servicemanager

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A Draft is an object to create.
type Draft struct {
	Name       string          `json:"name"`
	PlanID     string          `json:"service_plan_id,omitempty"`
	InstanceID string          `json:"service_instance_id,omitempty"`
	Parameters json.RawMessage `json:"parameters,omitempty"`
	Labels     Labels          `json:"labels"`
	// Chosen says that a user chose the name. Ours are unique.
	Chosen bool `json:"-"`
}

// Create starts creating an object for mg. Errors leave out the secrets in hide.
func (c *Collection) Create(ctx context.Context, mg metav1.Object, claim owner.Claim, d Draft, hide []string) (*Object, error) {
	last := scope.Recall[lastCreate](ctx)
	*last = lastCreate{loaded: true, name: d.Name, sent: time.Now()}
	o, err := c.post(ctx, claim, d, hide)
	err = errors.WithMessagef(err, "cannot create service %s %q", c.noun, d.Name)
	switch {
	case errors.Is(err, errUnanswered):
		last.unanswered = err
	case err != nil:
		last.sent = time.Time{}
		meta.RemoveAnnotations(mg, btpv1alpha1.AnnotationCreateSent)
	}

	conflict := scope.Recall[clash](ctx)
	*conflict = clash{known: true}
	if errors.Is(err, errNameTaken) {
		conflict.name = d.Name
		unseen := fault.Invalidf("the name %q is taken by a service %s that these credentials do not see; choose another name", d.Name, c.noun)
		return nil, cmp.Or(c.CheckName(ctx, claim, d, true), unseen)
	}
	return o, err
}

// post sends a create, and puts what follows from it in the index.
func (c *Collection) post(ctx context.Context, claim owner.Claim, d Draft, hide []string) (*Object, error) {
	o := &Object{Name: d.Name, PlanID: d.PlanID, InstanceID: d.InstanceID, Labels: d.Labels, CreatedAt: Time{time.Now()}}
	answer, err := write(ctx, c, request{method: http.MethodPost, path: c.path, query: asynchronously(), hide: hide}, &d)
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
		case errors.Is(err, errBroker):
			// The failed create may have left a record.
			i.expired = now
		}
	})
	if err != nil {
		return nil, err
	}
	return o, nil
}
