// Package searchcluster reconciles SearchClusters.
package searchcluster

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

type resource = v1alpha1.SearchCluster

// Kind registers SearchCluster.
func Kind() lifecycle.Kind[*resource] {
	return lifecycle.Kind[*resource]{
		Object:      &resource{},
		AddToScheme: v1alpha1.AddToScheme,
		Connector: func(env *lifecycle.Env) lifecycle.Connect[*resource] {
			return func(ctx context.Context, mg *resource, cfg *config.Config) (managed.TypedExternalClient[*resource], error) {
				cluster, err := cfg.Cluster(ctx, env.Clusters)
				if err != nil {
					return nil, err
				}
				return &external{
					env:      env,
					ns:       locate.In(cluster, mg.Namespace),
					operator: operator.For(mg.Spec.ForProvider.Operator),
					mg:       mg,
					claim:    cfg.Claim(mg),
				}, nil
			}
		},
	}
}
