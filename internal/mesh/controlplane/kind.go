// Package controlplane reconciles ControlPlanes.
package controlplane

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

// rbac is the manifest that error messages suggest when the provider lacks a permission.
const rbac = "cluster/rbac-mesh.yaml"

type resource = v1alpha1.ControlPlane

// state is what a resource remembers between reconciles.
type state struct {
	renderings renderings
	cache      objectCache
	proxies    proxyCount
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
				return &external{
					cluster:    kube.Namespace{Cluster: cluster, RBAC: rbac},
					env:        env,
					state:      req.State,
					releases:   releases,
					releaseURL: cfg.ReleaseURL,
					mg:         mg,
					claim:      cfg.Claim(mg),
					kinds:      map[schema.GroupKind]kube.Mapping{},
				}, nil
			}
		},
	}
}
