// Package controlplane reconciles ControlPlanes.
package controlplane

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"golang.org/x/time/rate"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/internal/mesh/observe"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

type resource = v1alpha1.ControlPlane

// state is what a resource remembers between reconciles.
type state struct {
	cache   observe.Cache
	proxies proxyCount
	// applyBackoff spaces out the tries of a plan that the cluster rejects.
	applyBackoff scope.Backoff
	// repairLimiter limits the rate of repairs that someone keeps undoing.
	repairLimiter *rate.Limiter
}

// Kind registers ControlPlane.
func Kind(releases *release.Cache) lifecycle.Kind[*resource, state] {
	return lifecycle.Kind[*resource, state]{
		Object:      &resource{},
		AddToScheme: v1alpha1.AddToScheme,
		Connector: func(env *lifecycle.Env) lifecycle.Connect[*resource, state] {
			shared := observe.NewShared()
			return func(ctx context.Context, req lifecycle.Request[*resource, state]) (lifecycle.External[*resource], error) {
				mg, cfg := req.Resource, req.Config
				// A namespace that is no longer trusted may still delete the mesh that it installed.
				uninstalling := meta.WasDeleted(mg) && !lifecycle.Unbound(mg)
				if err := install.CheckTrusted(cfg.Trusted, mg.Namespace, cfg.String()); err != nil && !uninstalling {
					return nil, err
				}
				cluster, err := cfg.Cluster(ctx, env.Clusters)
				if err != nil {
					return nil, err
				}
				observer := &observe.Observer{
					Cluster:  observe.In(cluster),
					Resource: mg,
					Claim:    cfg.Claim(mg),
					Release: func(ctx context.Context, pin release.Pin) (*release.Release, error) {
						return releases.Get(ctx, cfg.ReleaseURL, pin)
					},
					Tracer: env.Tracer,
					Cache:  &req.State.cache,
					Shared: shared,
				}
				return &external{Observer: observer, env: env, state: req.State}, nil
			}
		},
	}
}
