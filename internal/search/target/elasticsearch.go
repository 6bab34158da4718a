package target

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/search/grant"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// elasticsearchResolver resolves an Elasticsearch of ECK's.
type elasticsearchResolver struct{ refAccount }

func (elasticsearchResolver) Links(_ *lifecycle.Env, a *v1alpha1.Association) access.Target {
	return access.Target{Links: elasticsearchLinks(a, Key(a))}
}

func (elasticsearchResolver) Resolve(ctx context.Context, r Request) (*Target, error) {
	c, err := r.elasticsearch(ctx, r.key())
	if err != nil {
		return nil, err
	}
	return c.target(ctx, r, nil)
}

func (elasticsearchResolver) Admin(ctx context.Context, r Request) (*Server, error) {
	return r.elasticsearchAdmin(ctx, r.key())
}

func elasticsearchLinks(a *v1alpha1.Association, key client.ObjectKey) []access.Link {
	return grant.Links(a, operator.For(v1alpha1.OperatorECK).Traits().Resources[0].GroupResource(), key, nil)
}

func (r Request) elasticsearchAdmin(ctx context.Context, key client.ObjectKey) (*Server, error) {
	c, err := r.elasticsearch(ctx, key)
	if err != nil {
		return nil, err
	}
	return c.admin(ctx, r.Clients)
}

func (r Request) elasticsearch(ctx context.Context, key client.ObjectKey) (*Cluster, error) {
	ns, err := r.eckNamespace(ctx, key.Namespace)
	if err != nil {
		return nil, err
	}
	found, err := locate.Find(ctx, ns, operator.For(v1alpha1.OperatorECK), key.Name, owner.Claim{})
	if err != nil {
		return nil, err
	}
	if found.Object == nil && found.Uninstalled() == nil {
		return nil, r.namedNotFound(ns, found.Resource, string(v1alpha1.TargetElasticsearch), key.Name)
	}
	return readCluster(ctx, found, string(v1alpha1.TargetElasticsearch), key)
}

// eckNamespace returns a namespace in which the Association may read ECK's own objects.
func (r Request) eckNamespace(ctx context.Context, namespace string) (kube.Namespace, error) {
	kubernetes, err := r.Config.Cluster(ctx, r.Env.Clusters)
	if err != nil {
		return kube.Namespace{}, err
	}
	onlyRevoking := r.Config.Denied != nil || meta.WasDeleted(r.Association)
	if err := operator.CheckECKAccess(kubernetes.Local(), r.Config.Trusted, r.Config.String()); err != nil && !onlyRevoking {
		return kube.Namespace{}, err
	}
	return locate.In(kubernetes, namespace), nil
}
