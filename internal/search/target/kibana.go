package target

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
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
		return credentialLinks(a, operator.KibanaResource().GroupResource(), Key(a))
	}
	return elasticsearchLinks(a, kibana.Elasticsearch)
}

// Resolve also records the Kibana's Elasticsearch on the Association.
func (kibanaResolver) Resolve(ctx context.Context, r Request) (*Target, error) {
	kibana, ns, err := r.kibana(ctx)
	if err != nil {
		return nil, err
	}
	t := &Target{Name: "Kibana " + r.key().String(), Version: kibana.Running}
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
		t.Offer = operator.Offer{Engine: operator.Unmanaged, Described: kibana.Secret != ""}
		if t.Offer.Described && r.credential().Type == v1alpha1.CredentialPassThrough {
			t.Described, _, err = readDescribed(ctx, ns, kibana.Secret)
		}
	}
	if err != nil {
		return nil, err
	}
	if kibana.Running == "" {
		return nil, cmp.Or(t.Offer.Check(r.credential()), fault.Queuedf("waiting for %s to run", t.Name))
	}

	t.CA, err = locate.CA(ctx, ns, kibana.Service)
	if err != nil {
		return nil, err
	}
	t.Connection = sync.OnceValues(func() (Connection, error) {
		url, err := r.consumerURL(ctx, ns, kibana.Service, kibana.Service.URL())
		return Connection{URL: url}, err
	})
	return t, nil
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
	key := r.key()
	ns, err := r.eckNamespace(ctx, key.Namespace)
	if err != nil {
		return nil, ns, err
	}
	u, err := ns.Get(ctx, operator.KibanaResource(), key.Name)
	switch {
	case errors.Is(err, kube.ErrNotServed):
		return nil, ns, goneError{error: fault.Waitingf("waiting for ECK to be installed: there is no CRD %s", operator.KibanaResource().GroupResource())}
	case err != nil:
		return nil, ns, err
	case u == nil || meta.WasDeleted(u):
		return nil, ns, notFound(string(v1alpha1.TargetKibana), key)
	}
	kibana, err := operator.ReadKibana(u)
	return kibana, ns, err
}

// bindElasticsearch reads the cluster that is to hold the credentials, and records it on the
// Association. It returns nil if the Association has no credentials there, and wants none.
func (r Request) bindElasticsearch(ctx context.Context, key client.ObjectKey) (*Cluster, error) {
	a := r.Association
	if _, recorded := recordedElasticsearch(a); !recorded && !operator.IsIssued(r.credential().Type) {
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
