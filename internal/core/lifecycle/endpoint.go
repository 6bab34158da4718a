package lifecycle

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// endpoint names what a request's pass may hang on, by who chose its address. It needs
// no earlier pass, or one host's guests could take every worker after a restart.
func (r *reconciler) endpoint(req reconcile.Request) string {
	// The first read of a target waits for the cache of its kind.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	mg, err := r.cached(ctx, req)
	switch {
	case err != nil:
		return chosenBy(req.Namespace)
	case r.target == nil:
		return endpointOf(mg)
	}
	target := r.target(mg)
	switch {
	case target == nil || len(target.Links) == 0:
		return chosenBy(req.Namespace)
	case target.Hosts || target.Object == nil || r.cache.Get(ctx, client.ObjectKeyFromObject(target.Object), target.Object, client.UnsafeDisableDeepCopy) != nil:
		return chosenBy(target.Links[0].Key.Namespace)
	default:
		return endpointOf(target.Object)
	}
}

// endpointOf goes by config. All of a tenant's configs count as one, since a tenant can
// make any number of them.
func endpointOf(mg Managed) string {
	if ref := mg.GetProviderConfigReference(); ref != nil && ref.Kind == v1alpha1.ClusterProviderConfigKind {
		return "config/" + ref.Name
	}
	return chosenBy(mg.GetNamespace())
}

func chosenBy(namespace string) string { return "namespace/" + namespace }
