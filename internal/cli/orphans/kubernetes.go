package orphans

import (
	"context"

	"github.com/pkg/errors"
	"k8s.io/client-go/rest"

	"github.com/providerappstack/provider-appstack/internal/core/kube"
)

// kubernetes returns the cluster of the config's kubernetes section. The provider's own cluster is
// the user's, and is read with the user's rights. Config.Cluster refuses that to a tenant's config.
func (r *Report) kubernetes(ctx context.Context) (*kube.Cluster, error) {
	user := r.options.Cluster.Config
	client, err := rest.HTTPClientFor(user)
	if err != nil {
		return nil, errors.Wrap(err, "cannot use the kubeconfig")
	}
	// A context that has ended starts no watch.
	ended, end := context.WithCancel(ctx)
	end()
	clusters, err := kube.NewClusters(ended, user, client, nil, r.options.Outbound)
	if err != nil {
		return nil, err
	}
	clusters.Local.Account = "this cluster"
	return r.options.Config.Cluster(ctx, clusters)
}
