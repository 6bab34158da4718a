// Package serviceinstance reconciles ServiceInstances.
package serviceinstance

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	sm "github.com/providerappstack/provider-appstack/internal/clients/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/config"
	"github.com/providerappstack/provider-appstack/internal/lifecycle"
)

type resource = btpv1alpha1.ServiceInstance

// Kind registers ServiceInstance.
func Kind() lifecycle.Kind[*resource] {
	return lifecycle.Kind[*resource]{
		Object:      &resource{},
		AddToScheme: btpv1alpha1.AddToScheme,
		Connector: func(env *lifecycle.Env) lifecycle.Connect[*resource] {
			return func(ctx context.Context, mg *resource, cfg *config.Config) (managed.TypedExternalClient[*resource], error) {
				client, err := cfg.ServiceManagerClient(ctx, env.ServiceManager)
				if err != nil {
					return nil, err
				}
				return &external{
					client:    client,
					mg:        mg,
					claim:     cfg.Claim(mg),
					clusterID: cfg.ClusterID(),
					secrets:   env.Secrets,
					fresh:     sm.Freshness{Poll: env.MaxAge(mg)},
				}, nil
			}
		},
	}
}
