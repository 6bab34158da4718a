package servicemanager

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// inFlightPoll is the longest time between two looks for the object of a create in flight.
const inFlightPoll = 10 * time.Second

// lastCreate is what a resource remembers of its last create.
//
// Service Manager has no record of an object until the broker has answered, and would
// meanwhile accept the same name again. So a create is in flight until its record is seen,
// or the broker's timeout has passed: no other is sent, and a deletion waits. An annotation
// carries that over a restart.
type lastCreate struct {
	// loaded says that this process knows at least as much as the annotation.
	loaded bool

	name string
	// sent is zero unless the create is in flight.
	sent time.Time
	// unanswered is why the request got no answer, if it got none.
	unanswered error
}

// Announce notes on mg that this reconcile will create an object. Annotations are saved
// before any write, so a process that dies in the middle of the create leaves a trace.
func Announce(mg metav1.Object, d Draft) {
	note := time.Now().UTC().Format(time.RFC3339) + " " + d.Name
	meta.AddAnnotations(mg, map[string]string{btpv1alpha1.AnnotationCreateSent: note})
}

func (c *Collection) lastCreateOf(ctx context.Context, mg metav1.Object) *lastCreate {
	last := scope.Recall[lastCreate](ctx)
	if last.loaded {
		return last
	}
	text, name, _ := strings.Cut(mg.GetAnnotations()[btpv1alpha1.AnnotationCreateSent], " ")
	*last = lastCreate{loaded: true, name: name}
	if sent, err := time.Parse(time.RFC3339, text); err == nil && !c.overdue(sent) {
		last.sent = sent
	}
	return last
}

func (c *Collection) overdue(sent time.Time) bool {
	return time.Since(sent).Abs() > c.client.brokerTimeout
}

// OwnedBy is Owned for the resource that is being reconciled. It also looks for the
// object of a create in flight.
func (c *Collection) OwnedBy(ctx context.Context, mg metav1.Object, claim owner.Claim, f Freshness) ([]*Object, error) {
	last := c.lastCreateOf(ctx, mg)
	isAwaited := func(o *Object) bool { return o.Name == last.name }
	overdue := c.overdue(last.sent)

	owned, err := c.Owned(ctx, claim, f)
	if err == nil && !last.sent.IsZero() && !slices.ContainsFunc(owned, isAwaited) {
		f.Within = minBusyLasts
		owned, err = c.Owned(ctx, claim, f)
		scope.From(ctx).RequeueAfter(inFlightPoll)
	}
	if err != nil {
		return nil, err
	}

	hasEnded := func(o *Object) bool { return isAwaited(o) && (!o.unrecorded || o.LastOperation.Failed()) }
	if overdue || slices.ContainsFunc(owned, hasEnded) {
		*last = lastCreate{loaded: true}
	}
	// The annotation otherwise stays, which spares a write. Here it would make a later
	// process wait for an object that has been deleted.
	failed := slices.ContainsFunc(owned, func(o *Object) bool { return !o.Ready && o.LastOperation.Failed() })
	if last.sent.IsZero() && (failed || meta.WasDeleted(mg)) {
		meta.RemoveAnnotations(mg, btpv1alpha1.AnnotationCreateSent)
	}
	return owned, nil
}

// AwaitLastCreate returns an error while the resource's last create is in flight.
func (c *Collection) AwaitLastCreate(ctx context.Context) error {
	switch last := scope.Recall[lastCreate](ctx); {
	case last.sent.IsZero():
		return nil
	case last.unanswered != nil:
		return fmt.Errorf("%w; waiting for --broker-timeout, to be sure that it did not take effect", last.unanswered)
	default:
		return fault.Waitingf("waiting for the broker to answer the create of service %s %q", c.noun, last.name)
	}
}
