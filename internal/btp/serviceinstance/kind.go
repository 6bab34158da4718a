// Package serviceinstance reconciles ServiceInstances.
package serviceinstance

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
)

type resource = btpv1alpha1.ServiceInstance

// Kind registers ServiceInstance. It shares its clients with ServiceBinding.
func Kind(clients *sm.Cache) lifecycle.Kind[*resource] {
	return lifecycle.Kind[*resource]{
		Object:      &resource{},
		AddToScheme: btpv1alpha1.AddToScheme,
		Connector: func(env *lifecycle.Env) lifecycle.Connect[*resource] {
			adopting := &adopters{cache: env.Cache, claims: map[string]*scope.Subject{}}
			return func(ctx context.Context, mg *resource, cfg *config.Config) (managed.TypedExternalClient[*resource], error) {
				client, err := btp.Client(ctx, cfg, clients)
				if err != nil {
					return nil, err
				}
				return &external{
					client:    client,
					mg:        mg,
					claim:     cfg.Claim(mg),
					clusterID: btp.ClusterID(cfg),
					adopters:  adopting,
					secrets:   env.Secrets,
					fresh:     sm.Freshness{Poll: env.MaxAge(mg)},
				}, nil
			}
		},
	}
}
