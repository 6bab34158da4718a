package serviceinstance

import (
	"context"
	"sync"

	"github.com/pkg/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// adopters keeps two resources from adopting the same instance. An owner mark cannot do that,
// because an adopted instance has none.
type adopters struct {
	cache client.Reader

	mu sync.Mutex
	// claims has, by instance ID, the resources whose adoption may not be in a status yet.
	claims map[string]*scope.Resource
}

// claim returns an error if another resource has adopted the instance.
func (a *adopters) claim(ctx context.Context, mg *resource, id string) error {
	if hasAdopted(mg, id) {
		return nil
	}
	all := &btpv1alpha1.ServiceInstanceList{}
	if err := a.cache.List(ctx, all, client.UnsafeDisableDeepCopy); err != nil {
		return errors.Wrap(err, "cannot list ServiceInstances")
	}
	taken := fault.Invalidf("another ServiceInstance has adopted service instance %s; correct the external name, or first delete that resource with Delete left out of its managementPolicies", id)
	for i := range all.Items {
		if other := &all.Items[i]; other.UID != mg.UID && hasAdopted(other, id) {
			return taken
		}
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	s := scope.From(ctx)
	if holder := a.claims[id]; holder != nil && holder != s.Resource {
		return taken
	}
	a.claims[id] = s.Resource
	s.Hold(heldClaim{adopters: a, id: id})
	return nil
}

func hasAdopted(mg *resource, id string) bool {
	return mg.Status.AtProvider.ID == id && mg.Status.AtProvider.Adoption != ""
}

// A heldClaim removes its entry from claims once a reconcile no longer holds it.
type heldClaim struct {
	adopters *adopters
	id       string
}

func (h heldClaim) Release(*scope.Resource) {
	h.adopters.mu.Lock()
	defer h.adopters.mu.Unlock()
	delete(h.adopters.claims, h.id)
}
