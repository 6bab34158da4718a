package target

import (
	"cmp"
	"context"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/grant"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// A componentResolver resolves one of ECK's kinds that has an address, and no security API.
type componentResolver struct {
	refAccount

	resource kube.Resource
	// serviceSuffix follows the object's name in its Service's, and port is that Service's default.
	serviceSuffix string
	port          int32
	// check, if set, refuses an object that serves no clients.
	check func(*unstructured.Unstructured) error
	// needsLicence says that ECK runs it only under an enterprise licence.
	needsLicence bool
	// token, if set, reads the login that PassThrough publishes.
	token func(ctx context.Context, ns kube.Namespace, name string) (string, error)
}

func (c componentResolver) Links(_ *lifecycle.Env, a *v1alpha1.Association) access.Target {
	return access.Target{Links: grant.Links(a, c.resource.GroupResource(), Key(a), nil)}
}

func (c componentResolver) Resolve(ctx context.Context, r Request) (*Target, error) {
	u, ns, err := r.eckObject(ctx, c.resource)
	if err == nil && c.check != nil {
		err = c.check(u)
	}
	if err != nil {
		return nil, err
	}
	component, err := operator.ReadComponent(u, c.serviceSuffix, c.port)
	if err != nil {
		return nil, err
	}

	t := &Target{
		Name:                     u.GetKind() + " " + r.key().String(),
		Offer:                    operator.ComponentOffer(u.GetKind(), c.token != nil),
		demandsClientCertificate: operator.DemandsClientCertificate(u),
	}
	switch err := r.reachComponent(ctx, t, ns, component); {
	case fault.Is(err, fault.Waiting) && component.Running == "" && c.needsLicence:
		return nil, fault.Queuedf("%w, for which ECK needs an enterprise licence", err)
	case err != nil:
		return nil, err
	}
	if c.token != nil && r.Credential().Type == v1alpha1.CredentialPassThrough {
		t.Login.Token, err = c.token(ctx, ns, u.GetName())
	}
	return t, err
}

func (componentResolver) Admin(context.Context, Request) (*Server, error) { return nil, nil }

// eckObject reads the target, and also returns its namespace.
func (r Request) eckObject(ctx context.Context, resource kube.Resource) (*unstructured.Unstructured, kube.Namespace, error) {
	key := r.key()
	ns, err := r.eckNamespace(ctx, key.Namespace)
	if err != nil {
		return nil, ns, err
	}
	u, err := ns.Get(ctx, resource, key.Name)
	switch {
	case errors.Is(err, kube.ErrNotServed):
		return nil, ns, goneError{error: fault.Missing(fault.Waitingf("waiting for ECK to be installed: there is no CRD %s", resource.GroupResource()))}
	case err != nil:
		return nil, ns, err
	case u == nil || meta.WasDeleted(u):
		return nil, ns, r.namedNotFound(ns, resource, string(r.Association.Spec.ForProvider.TargetRef.Kind), key.Name)
	default:
		return u, ns, nil
	}
}

// reachComponent gives t the version, the CA and the address of a component, once that runs.
func (r Request) reachComponent(ctx context.Context, t *Target, ns kube.Namespace, component operator.Component) (err error) {
	if component.Running == "" {
		return cmp.Or(t.Offer.Check(r.Credential()), fault.Queuedf("waiting for %s to run", t.Name))
	}
	t.Version = component.Running
	t.Connection = sync.OnceValues(func() (Connection, error) {
		return r.connection(ctx, ns, component.Service, component.Service.URL())
	})
	t.CA, err = locate.CA(ctx, ns, component.Service)
	return err
}
