package lifecycle

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// endpoint names the external address that a reconcile may hang on, by who chose that
// address. It works before any reconcile has run. Otherwise the consumers of one target
// could take every worker after a restart.
func (r *Reconciler[T, S]) endpoint(req reconcile.Request) string {
	// The first read of a target waits for the cache of its kind.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()

	mg, err := r.cached(ctx, req)
	if err != nil {
		return chosenBy(req.Namespace)
	}
	if r.kind.Target == nil {
		return endpointOf(mg)
	}
	target := r.target(mg)
	if target == nil || len(target.Links) == 0 {
		return chosenBy(req.Namespace)
	}
	if target.Object != nil && !target.HoldsCredentials {
		if err := r.client.Get(ctx, client.ObjectKeyFromObject(target.Object), target.Object, client.UnsafeDisableDeepCopy); err == nil {
			return endpointOf(target.Object)
		}
	}
	return chosenBy(target.Links[0].Key.Namespace)
}

// endpointOf goes by the provider config. All of a tenant's configs count as one, since a
// tenant can make any number of them.
func endpointOf(mg resource.ModernManaged) string {
	if ref := mg.GetProviderConfigReference(); ref != nil && ref.Kind == v1alpha1.ClusterProviderConfigKind {
		return "config/" + ref.Name
	}
	return chosenBy(mg.GetNamespace())
}

func chosenBy(namespace string) string { return "namespace/" + namespace }
