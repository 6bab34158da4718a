package serviceinstance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/providerappstack/provider-appstack/internal/btp/instance"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	// deletionMaxAge is how old a cached read may be while the resource is being deleted.
	deletionMaxAge = 2 * time.Second
	// maxNamedBindings keeps the message of a wait short.
	maxNamedBindings = 8
)

func (e *external) observeDeleted(ctx context.Context) (lifecycle.Observation, error) {
	e.fresh.MaxAge = deletionMaxAge
	found, err := e.find(ctx)
	if err != nil {
		return lifecycle.Observation{}, err
	}
	if len(found) == 0 {
		return lifecycle.Observation{Blocked: e.instances.AwaitRecentCreate()}, nil
	}
	e.have = instance.NewObserved(e.mg, found)
	if blocked := e.checkDelete(ctx); blocked != nil {
		return lifecycle.Observation{ResourceExists: true, Blocked: blocked}, nil
	}
	// Service Manager is asked, so that a ServiceBinding that was never bound holds nothing up.
	bindings, err := e.client.BindingsOf(ctx, e.have.Object.ID, e.claim.Mark, e.fresh, &e.state.serviceManager)
	return lifecycle.Observation{ResourceExists: true, Blocked: awaitBindings(bindings)}, err
}

// checkDelete returns an error while an earlier delete is running, or has failed too recently.
func (e *external) checkDelete(ctx context.Context) error {
	switch op := e.have.Object.LastOperation; {
	case op.Is(sm.Delete) && op.Running():
		return fault.Waitingf("waiting for Service Manager to delete instance %q", e.have.Object.Name)
	case op.Is(sm.Delete) && op.Failed() && e.state.deleteBackoff.ShouldWait(scope.From(ctx), sm.Delete, e.clock.Now()):
		return e.have.RetryError(e.parameters())
	case op.CleaningUp():
		return e.have.CleanupError(e.parameters())
	default:
		return nil
	}
}

// awaitBindings returns a wait that names the bindings, or nil if there are none.
func awaitBindings(bindings []*sm.Object) error {
	if len(bindings) == 0 {
		return nil
	}
	var names []string
	for _, b := range bindings {
		name := fmt.Sprintf("%q (made elsewhere)", b.Name)
		if _, resource, marked := strings.Cut(cmp.Or(b.Labels[sm.LabelOwner]...), "/"); marked {
			name = "ServiceBinding " + resource
		}
		names = append(names, name)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if len(names) > maxNamedBindings {
		names = append(names[:maxNamedBindings], "and more")
	}
	return fault.Waitingf("waiting for the instance's bindings to be deleted: %s", strings.Join(names, ", "))
}

func (e *external) Delete(ctx context.Context, _ *resource) (managed.ExternalDelete, error) {
	e.state.deleteBackoff.Tried(sm.Delete, nil)
	err := e.instances.Delete(ctx, e.have.Object, e.have.KnowsParameters(e.parameters()))
	return managed.ExternalDelete{AdditionalDetails: managed.AdditionalDetails{"delete": e.have.Object.ID}}, err
}
