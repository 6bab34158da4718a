// Package target resolves an Association's targetRef: which rights it needs, what its
// application connects to, and where its credentials are issued.
//
// It trusts no status of a target of the provider's own kinds, because a tenant may be able to write one.
package target

import (
	"cmp"
	"context"
	"time"

	"github.com/pkg/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/reference"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

// resolvers has a row for each kind of targetRef. Each Resolver has a file of its own.
var resolvers = map[v1alpha1.TargetKind]Resolver{
	v1alpha1.TargetSearchCluster:     searchClusterResolver{},
	v1alpha1.TargetElasticsearch:     elasticsearchResolver{},
	v1alpha1.TargetKibana:            kibanaResolver{},
	v1alpha1.TargetSecret:            secretResolver{},
	v1alpha1.TargetAPMServer:         apmServerResolver,
	v1alpha1.TargetAgent:             fleetServerResolver,
	v1alpha1.TargetEnterpriseSearch:  enterpriseSearchResolver,
	v1alpha1.TargetElasticMapsServer: mapsResolver,
	v1alpha1.TargetPackageRegistry:   packageRegistryResolver,
}

// A Resolver reads the targets of one kind. If the target does not exist, Resolve and Admin
// return an error for which IsGone is true.
type Resolver interface {
	// Links returns the rights that the Association needs on its target.
	Links(env *lifecycle.Env, a *v1alpha1.Association) access.Target
	// Account names the place that the Association's credentials are bound to.
	Account(ctx context.Context, r Request) string
	// Resolve reads the target.
	Resolve(ctx context.Context, r Request) (*Target, error)
	// Admin returns the server that holds the credentials, or nil if there is none. It reads
	// as little as it can, so that revocation works when Resolve does not.
	Admin(ctx context.Context, r Request) (*Server, error)
}

// For returns the Resolver for an Association's targetRef, which must be set.
func For(a *v1alpha1.Association) (Resolver, error) {
	kind := a.Spec.ForProvider.TargetRef.Kind
	resolver, ok := resolvers[kind]
	if !ok {
		return nil, fault.Invalidf("this version of the provider does not know targetRef.kind %q; upgrade it", kind)
	}
	return resolver, nil
}

// A Request is what a Resolver is given for one reconcile.
type Request struct {
	Env         *lifecycle.Env
	Clients     *security.Cache
	Association *v1alpha1.Association
	Config      *config.Config
	Access      access.Decision
	State       *State
}

// State is what an Association remembers about its target between reconciles.
type State struct{ secretMissingSince time.Time }

func (r Request) key() client.ObjectKey { return Key(r.Association) }

// localNamespace returns the target's namespace in the provider's own Kubernetes cluster.
func (r Request) localNamespace() kube.Namespace {
	return locate.In(r.Env.Clusters.Local, r.key().Namespace)
}

// Key returns the namespace and name in an Association's targetRef, which must be set.
func Key(a *v1alpha1.Association) client.ObjectKey {
	ref := a.Spec.ForProvider.TargetRef
	return client.ObjectKey{Namespace: cmp.Or(ref.Namespace, a.Namespace), Name: ref.Name}
}

// refAccount makes the targetRef itself the account, since that cannot be edited.
type refAccount struct{}

func (refAccount) Account(_ context.Context, r Request) string {
	return string(r.Association.Spec.ForProvider.TargetRef.Kind) + "/" + r.key().String()
}

// A goneError is a wait for a target that is proved not to exist.
type goneError struct {
	error

	moved bool
}

func (e goneError) Unwrap() error { return e.error }

func awaitExistence(kind string, key client.ObjectKey) error {
	return fault.Queuedf("waiting for %s %s to exist", kind, key)
}

// notFound is for an object that the Association does not name itself.
func notFound(kind string, key client.ObjectKey) error {
	return goneError{error: awaitExistence(kind, key)}
}

func (r Request) searchClusterNotFound() error {
	return goneError{error: fault.MissingTarget(awaitExistence(v1alpha1.SearchClusterKind, r.key()))}
}

// namedNotFound is for an object that a spec names. It suggests a near name of the resource, if that is in the Association's namespace.
func (r Request) namedNotFound(ns kube.Namespace, resource kube.Resource, kind, name string) error {
	suggest := func(ctx context.Context) string {
		if ns.Name != r.Association.Namespace {
			return ""
		}
		// With an error there is nothing to suggest.
		all, _ := ns.List(ctx, resource, "")
		return reference.NearestName(name, all)
	}
	return goneError{error: fault.MissingLike(awaitExistence(kind, client.ObjectKey{Namespace: ns.Name, Name: name}), suggest)}
}

// IsGone reports whether err says that the target does not exist, or HasMoved.
func IsGone(err error) bool { return errors.As(err, new(goneError)) }

// HasMoved reports whether err says that the target no longer uses the cluster that holds the credentials.
func HasMoved(err error) bool {
	var gone goneError
	return errors.As(err, &gone) && gone.moved
}
