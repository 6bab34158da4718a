package association

import (
	"cmp"
	"context"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	api "github.com/providerappstack/provider-appstack/internal/search/security"
)

// A finder reads an Association's target. It believes no status of the provider's own
// kinds, since a tenant may be able to write one.
type finder struct {
	env     *lifecycle.Env
	servers *api.Cache
	mg      *resource
	cfg     *config.Config
	access  access.Decision
	state   *state
}

// gone is a wait for a target that is proved not to exist.
type gone struct{ error }

func (g gone) Unwrap() error { return g.error }

func missing(kind string, key client.ObjectKey) error {
	return gone{fault.Queuedf("waiting for %s %s to exist", kind, key)}
}

func isGone(err error) bool { return errors.As(err, new(gone)) }

// A cluster is one that an operator runs.
type cluster struct {
	*locate.Cluster

	view *operator.View
	// what names it in messages, and ownersURL is where its owner says that it is.
	what, ownersURL string
}

func open(ctx context.Context, found *locate.Cluster, kind string, key client.ObjectKey) (*cluster, error) {
	if err := found.Uninstalled(); err != nil {
		return nil, gone{err}
	}
	if found.Object == nil || meta.WasDeleted(found.Object) {
		return nil, missing(kind, key)
	}
	view, err := found.View(ctx)
	return &cluster{Cluster: found, view: view, what: kind + " " + key.String()}, err
}

func (f *finder) searchCluster(ctx context.Context) (*cluster, error) {
	key := targetKey(f.mg)
	sc, exists := f.cfg.Target.(*v1alpha1.SearchCluster)
	if !exists {
		return nil, missing(v1alpha1.SearchClusterKind, key)
	}
	kubernetes, err := f.cfg.Cluster(ctx, f.env.Clusters)
	if err != nil {
		return nil, err
	}
	if err := owner.CheckAccount(sc, kubernetes.Account); err != nil {
		return nil, fault.Queuedf("waiting for %s %s, whose config now leads to another Kubernetes cluster", v1alpha1.SearchClusterKind, key)
	}
	op, claim := operator.For(sc.Spec.ForProvider.Operator), f.cfg.TargetClaim()
	found, err := locate.Find(ctx, locate.In(kubernetes, key.Namespace), op, locate.Name(op, sc), claim)
	if err != nil {
		return nil, err
	}
	if u := found.Object; u != nil {
		switch mark := operator.MarkOf(u); {
		case claim.Admit("", u.GetName(), mark) != nil:
			found.Object = nil
		case claim.Foreign(mark):
			return nil, fault.Invalidf("%s %s only observes a cluster that another resource owns; point to that resource instead", v1alpha1.SearchClusterKind, key)
		}
	}
	c, err := open(ctx, found, "the cluster of "+v1alpha1.SearchClusterKind, key)
	if err == nil {
		c.what, c.ownersURL = v1alpha1.SearchClusterKind+" "+key.String(), sc.Spec.ForProvider.URL
	}
	return c, err
}

// orphan looks for the cluster that a SearchCluster has left behind. Where the config no
// longer leads or allows, it counts as gone, since nothing says where it should be.
func (f *finder) orphan(ctx context.Context) (*cluster, error) {
	key := targetKey(f.mg)
	claim := owner.Claim{Mark: owner.NewMark(f.cfg.OwnerID, key.Namespace, key.Name)}
	for _, name := range []v1alpha1.Operator{v1alpha1.OperatorECK, v1alpha1.OperatorOpenSearch, v1alpha1.OperatorOpenShift} {
		var found *locate.Cluster
		kubernetes, err := f.cfg.Cluster(ctx, f.env.Clusters)
		if op := operator.For(name); err == nil {
			found, err = locate.Find(ctx, locate.In(kubernetes, key.Namespace), op, op.Traits().ObjectName(key.Name), claim)
		}
		switch {
		case fault.Is(err, fault.Invalid):
		case err != nil:
			return nil, err
		case found.Object != nil && claim.Owns(operator.MarkOf(found.Object)):
			c, err := open(ctx, found, found.Object.GetKind(), key)
			if err == nil {
				c.ownersURL = operator.OwnersURL(found.Object)
			}
			return c, err
		}
	}
	return nil, missing(v1alpha1.SearchClusterKind, key)
}

// eck returns a namespace in which ECK's own objects are to be found.
func (f *finder) eck(ctx context.Context, namespace string) (kube.Namespace, error) {
	kubernetes, err := f.cfg.Cluster(ctx, f.env.Clusters)
	if err != nil {
		return kube.Namespace{}, err
	}
	// In this cluster, edit in a namespace reaches its Secrets anyway; in another it does not.
	if !kubernetes.Local() && !f.cfg.Trusted && f.cfg.Denied == nil && !meta.WasDeleted(f.mg) {
		return kube.Namespace{}, fault.Invalidf("ECK's own objects in another Kubernetes cluster need this namespace in the trustedNamespaces of %s; ask for that, or point to a SearchCluster", f.cfg)
	}
	return locate.In(kubernetes, namespace), nil
}

func (f *finder) elasticsearch(ctx context.Context, key client.ObjectKey) (*cluster, error) {
	ns, err := f.eck(ctx, key.Namespace)
	if err != nil {
		return nil, err
	}
	found, err := locate.Find(ctx, ns, operator.For(v1alpha1.OperatorECK), key.Name, owner.Claim{})
	if err != nil {
		return nil, err
	}
	return open(ctx, found, string(v1alpha1.TargetElasticsearch), key)
}

func (f *finder) kibana(ctx context.Context) (*operator.Kibana, error) {
	key := targetKey(f.mg)
	ns, err := f.eck(ctx, key.Namespace)
	if err != nil {
		return nil, err
	}
	switch u, err := ns.Get(ctx, operator.KibanaResource(), key.Name); {
	case errors.Is(err, kube.ErrNotServed):
		return nil, gone{fault.Waitingf("waiting for ECK to be installed: there is no CRD %s", operator.KibanaResource().GroupResource())}
	case err != nil:
		return nil, err
	case u == nil || meta.WasDeleted(u):
		return nil, missing(string(v1alpha1.TargetKibana), key)
	default:
		return operator.ReadKibana(u)
	}
}

// described reads a Secret that describes a cluster.
func described(ctx context.Context, ns kube.Namespace, name string) (operator.Described, *corev1.Secret, error) {
	key := client.ObjectKey{Namespace: ns.Name, Name: name}
	secret, err := ns.Secret(ctx, name)
	if secret == nil {
		return operator.Described{}, nil, cmp.Or(err, missing("Secret", key))
	}
	d, err := operator.ParseDescribed(secret.Data)
	if err != nil {
		return d, nil, fault.Invalidf("cannot use Secret %s: %w", key, err)
	}
	return d, secret, nil
}

func (c *cluster) url() string {
	return strings.TrimRight(cmp.Or(c.ownersURL, c.view.Service.URL()), "/")
}

func (c *cluster) starting() error {
	return fault.Queuedf("waiting for %s to have a node that runs", c.what)
}

// throughService returns the address of the Service that the referrer names.
func throughService(ctx context.Context, ns kube.Namespace, own operator.Service, name string) (string, error) {
	service, err := kube.Read[corev1.Service](ctx, ns, corev1.SchemeGroupVersion.WithResource("services"), name)
	if service == nil {
		return "", cmp.Or(err, fault.Queuedf("waiting for Service %s/%s to exist", ns.Name, name))
	}
	// The OpenSearch operator calls its port http even under TLS.
	for _, suits := range []func(corev1.ServicePort) bool{
		func(p corev1.ServicePort) bool { return p.Name == own.Scheme },
		func(p corev1.ServicePort) bool { return p.Port == own.Port || len(service.Spec.Ports) == 1 },
	} {
		for _, port := range service.Spec.Ports {
			if suits(port) {
				own.Name, own.Port = name, port.Port
				return own.URL(), nil
			}
		}
	}
	return "", fault.Invalidf("Service %s/%s has no port named %s; name one so", ns.Name, name, own.Scheme)
}
