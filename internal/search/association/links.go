package association

import (
	"cmp"
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// links says what an Association needs of other namespaces: use on each link, and
// escalate on the last for a privileged credential.
func links(env *lifecycle.Env, mg *resource) *access.Target {
	p := mg.Spec.ForProvider
	if p.TargetRef == nil {
		return nil
	}
	t, key := &access.Target{HoldsCredentials: true, ServiceAccount: p.ServiceAccountName}, targetKey(mg)
	switch p.TargetRef.Kind {
	case v1alpha1.TargetSearchCluster:
		cluster := &v1alpha1.SearchCluster{}
		cluster.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.SearchClusterKind))
		cluster.Namespace, cluster.Name = key.Namespace, key.Name
		t.Object, t.Links = cluster, lastLink(mg, v1alpha1.GroupVersion.WithResource("searchclusters").GroupResource(), key)
	case v1alpha1.TargetElasticsearch:
		t.Links = lastLink(mg, elasticsearches(), key)
	case v1alpha1.TargetKibana:
		t.Links = []access.Link{{Verb: access.Use, Resource: operator.KibanaResource().GroupResource(), Key: key}}
		// The Kibana's owner can point it elsewhere, and what was minted stays under review.
		if home, ok := home(mg); ok {
			for _, link := range lastLink(mg, elasticsearches(), home) {
				// The annotation alone is the referrer's word, which must lead nowhere unreviewed.
				link.ForOldCredential = mg.Status.AtProvider.Elasticsearch != ""
				t.Links = append(t.Links, link)
			}
		}
		t.MoreLinks = func(ctx context.Context) ([]access.Link, error) { return chain(ctx, env, mg) }
	case v1alpha1.TargetSecret:
	}
	return t
}

// lastLink returns the rights that are needed on what holds the credential.
func lastLink(mg *resource, resource schema.GroupResource, key client.ObjectKey) []access.Link {
	all := []access.Link{{Verb: access.Use, Resource: resource, Key: key}}
	// Narrowing the spec does not end a wide credential, so it cannot end the review.
	if asked := operator.Privileged(mg.Spec.ForProvider.Credential, mg.Namespace); asked || mg.Status.AtProvider.Privileged {
		all = append(all, access.Link{Verb: access.Escalate, Resource: resource, Key: key, ForOldCredential: !asked})
	}
	return all
}

func chain(ctx context.Context, env *lifecycle.Env, mg *resource) ([]access.Link, error) {
	cfg, err := env.Configs.For(ctx, mg)
	if err != nil {
		return nil, err
	}
	kibana, err := (&finder{env: env, mg: mg, cfg: cfg}).kibana(ctx)
	switch {
	case isGone(err):
		return nil, nil
	case err != nil:
		return nil, err
	default:
		return beyond(mg, kibana), nil
	}
}

// beyond returns the rights that follow from what a Kibana points to.
func beyond(mg *resource, kibana *operator.Kibana) []access.Link {
	if kibana.Elasticsearch.Name == "" {
		return lastLink(mg, operator.KibanaResource().GroupResource(), targetKey(mg))
	}
	return lastLink(mg, elasticsearches(), kibana.Elasticsearch)
}

func elasticsearches() schema.GroupResource {
	return operator.For(v1alpha1.OperatorECK).Traits().Resources[0].GroupResource()
}

// home returns the Elasticsearch on which a Kibana's credentials were made. The status
// comes first, since the referrer can edit the annotation; a restore keeps only that.
func home(mg *resource) (client.ObjectKey, bool) {
	namespace, name, ok := strings.Cut(cmp.Or(mg.Status.AtProvider.Elasticsearch, mg.Annotations[v1alpha1.AnnotationElasticsearch]), "/")
	return client.ObjectKey{Namespace: namespace, Name: name}, ok
}
