package association

import (
	"cmp"
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// A target is what an application is told, whatever its credential.
type target struct {
	what         string
	url, version string
	ca           []byte
	serverless   bool
	shared       map[string][]byte
	// incomplete says what keeps the Secret from being written, but not a revocation.
	incomplete error

	offer operator.Offer
	// described holds the login that PassThrough hands on.
	described operator.Described
	// The credentials are made on server if it is set, and otherwise on cluster, if that is.
	server  *server
	cluster *cluster
}

// moved says that a Kibana has left the Elasticsearch that holds the credentials.
type moved struct{ gone }

func (m moved) Unwrap() error { return m.gone }

func (f *finder) target(ctx context.Context) (*target, error) {
	switch f.mg.Spec.ForProvider.TargetRef.Kind {
	case v1alpha1.TargetSecret:
		return f.secretTarget(ctx)
	case v1alpha1.TargetKibana:
		return f.kibanaTarget(ctx)
	default:
		c, err := f.cluster(ctx)
		if err != nil {
			return nil, err
		}
		return f.clusterTarget(ctx, c)
	}
}

// cluster is for a target that is one.
func (f *finder) cluster(ctx context.Context) (*cluster, error) {
	if f.mg.Spec.ForProvider.TargetRef.Kind == v1alpha1.TargetElasticsearch {
		return f.elasticsearch(ctx, targetKey(f.mg))
	}
	return f.searchCluster(ctx)
}

func (f *finder) clusterTarget(ctx context.Context, c *cluster) (*target, error) {
	t := &target{what: c.what, url: c.url(), version: c.view.Running, offer: operator.Offer{Engine: c.Operator.Traits().Engine}, cluster: c}
	if refusal := t.offer.Check(f.mg.Spec.ForProvider.Credential); !c.view.Serving() {
		return nil, cmp.Or(refusal, c.starting())
	}
	if err := f.reach(ctx, t, c.Namespace, c.view.Service); err != nil {
		return nil, err
	}
	if sc, ok := f.cfg.Target.(*v1alpha1.SearchCluster); ok {
		t.incomplete = cmp.Or(t.incomplete, f.share(ctx, t, sc))
		if meta.WasDeleted(sc) && f.mg.Status.AtProvider.ID == "" {
			return nil, fault.Queuedf("waiting for %s to be made again, since it is being deleted", c.what)
		}
	}
	return t, nil
}

// reach adds the CA, and the address of the referrer's Service if it names one.
func (f *finder) reach(ctx context.Context, t *target, ns kube.Namespace, service operator.Service) (err error) {
	if name := f.mg.Spec.ForProvider.TargetRef.ServiceName; name != "" {
		t.url, t.incomplete = throughService(ctx, ns, service, name)
	}
	t.ca, err = locate.CA(ctx, ns, service)
	return err
}

// share adds the keys that the SearchCluster names, and no others.
func (f *finder) share(ctx context.Context, t *target, sc *v1alpha1.SearchCluster) error {
	t.shared = map[string][]byte{}
	for _, shared := range sc.Spec.ForProvider.SharedSecrets {
		secret, err := locate.In(f.env.Clusters.Local, sc.Namespace).Secret(ctx, shared.Name)
		if secret == nil {
			return cmp.Or(err, fault.Queuedf("waiting for Secret %s/%s, which %s shares, to exist", sc.Namespace, shared.Name, t.what))
		}
		for _, key := range shared.Keys {
			value, ok := secret.Data[key]
			if _, twice := t.shared[key]; twice {
				return fault.Invalidf("%s shares the key %q twice; ask for its sharedSecrets to be corrected", t.what, key)
			}
			if t.shared[key] = value; !ok {
				return fault.Queuedf("waiting for Secret %s/%s, which %s shares, to have the key %q", sc.Namespace, shared.Name, t.what, key)
			}
		}
	}
	return nil
}

func (f *finder) kibanaTarget(ctx context.Context) (*target, error) {
	kibana, err := f.kibana(ctx)
	if err != nil {
		return nil, err
	}
	t := &target{what: "Kibana " + targetKey(f.mg).String(), url: kibana.Service.URL(), version: kibana.Running}
	for _, link := range beyond(f.mg, kibana) {
		if !link.ForOldCredential && !f.access.Covers(f.mg.Namespace, link) {
			return nil, fault.Waitingf("waiting to review access again, since %s has just changed", t.what)
		}
	}
	if home, ok := home(f.mg); ok && home != kibana.Elasticsearch {
		return nil, moved{gone{fault.Waitingf("waiting to revoke the credentials on Elasticsearch %s, which %s has left", home, t.what)}}
	}
	ns, err := f.eck(ctx, targetKey(f.mg).Namespace)
	if err != nil {
		return nil, err
	}
	if err := f.behind(ctx, t, ns, kibana); err != nil {
		return nil, err
	}
	if kibana.Running == "" {
		return nil, cmp.Or(t.offer.Check(f.mg.Spec.ForProvider.Credential), fault.Queuedf("waiting for %s to run", t.what))
	}
	return t, f.reach(ctx, t, ns, kibana.Service)
}

// behind adds what a Kibana's Elasticsearch offers.
func (f *finder) behind(ctx context.Context, t *target, ns kube.Namespace, kibana *operator.Kibana) (err error) {
	want := f.mg.Spec.ForProvider.Credential.Type
	if kibana.Elasticsearch.Name == "" {
		if t.offer = (operator.Offer{Engine: operator.Unmanaged, Described: kibana.Secret != ""}); t.offer.Described && want == v1alpha1.CredentialPassThrough {
			t.described, _, err = described(ctx, ns, kibana.Secret)
		}
		return err
	}
	t.offer.Engine = operator.Elasticsearch
	if _, hasHome := home(f.mg); !hasHome && !minted(want) {
		return nil
	}
	if t.cluster, err = f.elasticsearch(ctx, kibana.Elasticsearch); err == nil {
		f.mg.Status.AtProvider.Elasticsearch = kibana.Elasticsearch.String()
		meta.AddAnnotations(f.mg, map[string]string{v1alpha1.AnnotationElasticsearch: kibana.Elasticsearch.String()})
	}
	return err
}

func (f *finder) secretTarget(ctx context.Context) (*target, error) {
	key := targetKey(f.mg)
	d, secret, err := described(ctx, locate.In(f.env.Clusters.Local, key.Namespace), key.Name)
	if !isGone(err) {
		f.state.missingSince = time.Time{}
	} else if f.state.missingSince.IsZero() {
		f.state.missingSince = f.env.Clock.Now()
	}
	if err == nil && minted(f.mg.Spec.ForProvider.Credential.Type) {
		err = f.cfg.Protect(ctx, secret)
	}
	if err != nil {
		return nil, err
	}
	s, info, err := f.discover(ctx, d)
	return &target{
		what: "the cluster of Secret " + key.String(), url: d.URL, ca: d.CA, version: info.Version, serverless: info.Serverless,
		offer: s.offer, described: d, server: s,
	}, err
}

// holder returns the server that holds what was minted. It asks as little of the target
// as it can, so that revocation does not depend on the rest. It is nil if there is none.
func (f *finder) holder(ctx context.Context) (*server, error) {
	var (
		c   *cluster
		err error
	)
	switch kind := f.mg.Spec.ForProvider.TargetRef.Kind; {
	case kind == v1alpha1.TargetSecret:
		return f.describedHolder(ctx)
	case kind == v1alpha1.TargetKibana:
		home, ok := home(f.mg)
		if !ok {
			return nil, nil
		}
		c, err = f.elasticsearch(ctx, home)
	case kind == v1alpha1.TargetSearchCluster && f.cfg.Target == nil:
		c, err = f.orphan(ctx)
	default:
		c, err = f.cluster(ctx)
	}
	switch {
	case isGone(err):
		return nil, nil
	case err != nil:
		return nil, err
	default:
		return f.administer(ctx, c)
	}
}

// describedHolder gives a missing Secret time to come back, since its cluster may live on.
func (f *finder) describedHolder(ctx context.Context) (*server, error) {
	t, err := f.secretTarget(ctx)
	if err == nil {
		return t.server, nil
	}
	if !isGone(err) {
		return nil, err
	}
	if deadline := f.state.missingSince.Add(f.env.RevocationDelay); f.env.Clock.Now().Before(deadline) {
		scope.From(ctx).RequeueAt(deadline)
		return nil, fault.Queuedf("%w, to revoke the credentials; they are left on the cluster when this has lasted %s", err, f.env.RevocationDelay)
	}
	if id := f.mg.Status.AtProvider.ID; minted(typeOf(id)) {
		log.FromContext(ctx).Info("Leaving a credential on a cluster whose Secret is gone; delete it there", "credential", id)
	}
	return nil, nil
}
