package target

import (
	"cmp"
	"context"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/grant"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// kibanaResolver resolves a Kibana of ECK's. Credentials are issued on the Kibana's Elasticsearch.
type kibanaResolver struct{ refAccount }

func (kibanaResolver) Links(env *lifecycle.Env, a *v1alpha1.Association) access.Target {
	links := []access.Link{{Verb: access.Use, Resource: operator.KibanaResource().GroupResource(), Key: Key(a)}}
	// The Kibana's owner can point it elsewhere, so the cluster that holds the credentials is reviewed too.
	if recorded, ok := recordedElasticsearch(a); ok {
		for _, link := range elasticsearchLinks(a, recorded) {
			// The consumer can edit the annotation, so a cluster that only it names gets no grace period.
			link.ForOldCredential = a.Status.AtProvider.Elasticsearch != ""
			links = append(links, link)
		}
	}

	moreLinks := func(ctx context.Context) ([]access.Link, error) {
		cfg, err := env.Configs.For(ctx, a)
		if err != nil {
			return nil, err
		}
		switch kibana, _, err := (Request{Env: env, Association: a, Config: cfg}).kibana(ctx); {
		case IsGone(err):
			return nil, nil
		case err != nil:
			return nil, err
		default:
			return kibanaLinks(a, kibana), nil
		}
	}
	return access.Target{Links: links, MoreLinks: moreLinks}
}

// kibanaLinks returns the rights that follow from the Kibana's elasticsearchRef.
func kibanaLinks(a *v1alpha1.Association, kibana *operator.Kibana) []access.Link {
	if kibana.Elasticsearch.Name == "" {
		return grant.Links(a, operator.KibanaResource().GroupResource(), Key(a), nil)
	}
	return elasticsearchLinks(a, kibana.Elasticsearch)
}

// Resolve also records the Kibana's Elasticsearch on the Association.
func (kibanaResolver) Resolve(ctx context.Context, r Request) (*Target, error) {
	kibana, ns, err := r.kibana(ctx)
	if err != nil {
		return nil, err
	}
	t := &Target{Name: "Kibana " + r.key().String()}
	for _, link := range kibanaLinks(r.Association, kibana) {
		refused := link.ForEdit && r.Access.RefusedEdit != nil
		if !link.ForOldCredential && !refused && !r.Access.Covers(r.Association.Namespace, link) {
			return nil, fault.Waitingf("waiting to review access again, since %s has just changed", t.Name)
		}
	}
	if recorded, ok := recordedElasticsearch(r.Association); ok && recorded != kibana.Elasticsearch {
		wait := fault.Waitingf("waiting to revoke the credentials on Elasticsearch %s, which %s has left", recorded, t.Name)
		return nil, goneError{error: wait, moved: true}
	}

	if kibana.Elasticsearch.Name != "" {
		t.Offer = operator.Offer{Engine: operator.Elasticsearch}
		t.cluster, err = r.bindElasticsearch(ctx, kibana.Elasticsearch)
	} else {
		t.Offer = operator.Offer{Engine: operator.Unmanaged, HasLogin: kibana.Secret != ""}
		if t.Offer.HasLogin && r.Credential().Type == v1alpha1.CredentialPassThrough {
			var described operator.Described
			described, _, err = readDescribed(ctx, ns, kibana.Secret)
			t.Login = described.Login()
		}
	}
	if err != nil {
		return nil, err
	}
	return t, r.reachComponent(ctx, t, ns, kibana.Component)
}

func (kibanaResolver) Admin(ctx context.Context, r Request) (*Server, error) {
	recorded, ok := recordedElasticsearch(r.Association)
	if !ok {
		return nil, nil
	}
	return r.elasticsearchAdmin(ctx, recorded)
}

// kibana reads the target, and also returns its namespace.
func (r Request) kibana(ctx context.Context) (*operator.Kibana, kube.Namespace, error) {
	u, ns, err := r.eckObject(ctx, operator.KibanaResource())
	if err != nil {
		return nil, ns, err
	}
	kibana, err := operator.ReadKibana(u)
	return kibana, ns, err
}

// bindElasticsearch reads the cluster that is to hold the credentials, and records it on the
// Association. It returns nil if the Association has no credentials there, and wants none.
func (r Request) bindElasticsearch(ctx context.Context, key client.ObjectKey) (*Cluster, error) {
	a := r.Association
	if _, recorded := recordedElasticsearch(a); !recorded && !operator.IsIssued(r.Credential().Type) {
		return nil, nil
	}
	c, err := r.elasticsearch(ctx, key)
	if err != nil {
		return nil, err
	}
	a.Status.AtProvider.Elasticsearch = key.String()
	meta.AddAnnotations(a, map[string]string{v1alpha1.AnnotationElasticsearch: key.String()})
	return c, nil
}

// recordedElasticsearch returns the cluster on which the credentials were issued. The status comes
// first, because the consumer can edit the annotation. A restore keeps only the annotation.
func recordedElasticsearch(a *v1alpha1.Association) (client.ObjectKey, bool) {
	namespace, name, ok := strings.Cut(cmp.Or(a.Status.AtProvider.Elasticsearch, a.Annotations[v1alpha1.AnnotationElasticsearch]), "/")
	return client.ObjectKey{Namespace: namespace, Name: name}, ok
}
