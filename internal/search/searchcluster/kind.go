// Package searchcluster reconciles SearchClusters.
package searchcluster

import (
	"context"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

type resource = v1alpha1.SearchCluster

// state is what a resource remembers between reconciles.
type state struct{ writes writeBackoff }

// Kind registers SearchCluster.
func Kind() lifecycle.Kind[*resource, state] {
	return lifecycle.Kind[*resource, state]{
		Object:      &resource{},
		AddToScheme: v1alpha1.AddToScheme,
		Connector: func(env *lifecycle.Env) lifecycle.Connect[*resource, state] {
			return func(ctx context.Context, req lifecycle.Request[*resource, state]) (lifecycle.External[*resource], error) {
				mg, cfg := req.Resource, req.Config
				cluster, err := cfg.Cluster(ctx, env.Clusters)
				if err != nil {
					return nil, err
				}
				return &external{
					env:      env,
					ns:       locate.In(cluster, mg.Namespace),
					operator: operator.For(mg.Spec.ForProvider.Operator),
					mg:       mg,
					state:    req.State,
					claim:    cfg.Claim(mg),
				}, nil
			}
		},
	}
}
