// Package config finds the config that a resource names, and applies the rules on
// who may use it and what it may read.
package config

import (
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/watch"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A Config is a config of either kind, as one resource may use it.
type Config struct {
	v1alpha1.Settings

	// Namespace is set for a tenant's ProviderConfig, and empty for a
	// ClusterProviderConfig.
	Namespace string
	Name      string
	// ReleaseURL is where Istio's releases come from. A tenant's config has none.
	ReleaseURL string
	// Trusted says that the resource may adopt, observe and take over objects
	// that it did not create.
	Trusted bool
	// Denied says why the resource is denied the config. It may then use the
	// config only to delete what it created while it was allowed to.
	Denied error
	// Target is the resource that names this config, if that is not the resource
	// being reconciled. It is nil once the target is gone.
	Target resource.ModernManaged
	// Others are the other configs that have had access to the resource's credentials.
	Others []*Config
	// Warnings say what the resource asks of its config in vain.
	Warnings []string

	resolver *Resolver
	// annotations are those of the config's object.
	annotations map[string]string
	// used is the section that the reconcile logs in with.
	used Section
	// targetTrusted is the value of Trusted for the namespace that names the config.
	targetTrusted bool
	// tracked says that a usage protects the config, and so its Secrets, from deletion.
	tracked bool
}

// Tenant reports whether a tenant, and not an administrator, wrote the config.
func (c *Config) Tenant() bool { return c.Namespace != "" }

// String names the config in messages.
func (c *Config) String() string {
	if c.Tenant() {
		return fmt.Sprintf("%s %q", v1alpha1.ProviderConfigKind, c.Name)
	}
	return fmt.Sprintf("%s %q", v1alpha1.ClusterProviderConfigKind, c.Name)
}

// Claim returns mg's claim to external objects under this config.
func (c *Config) Claim(mg resource.Managed) owner.Claim {
	return owner.NewClaim(mg, c.OwnerID, c.Trusted)
}

// A Resolver finds configs.
type Resolver struct {
	client  client.Client
	secrets *kube.Secrets
	hub     *watch.Hub
	usages  *resource.ProviderConfigUsageTracker
}

// NewResolver returns a Resolver that reads configs through the cached client c.
func NewResolver(c client.Client, secrets *kube.Secrets, hub *watch.Hub) *Resolver {
	// Creating a usage with its finalizer saves the runtime a second write.
	usage := &v1alpha1.ProviderConfigUsage{ObjectMeta: metav1.ObjectMeta{Finalizers: []string{resource.ProviderConfigUsageFinalizer}}}
	return &Resolver{client: c, secrets: secrets, hub: hub, usages: resource.NewProviderConfigUsageTracker(c, usage)}
}

// For returns the config that mg names, if mg may use it, and records the usage.
func (r *Resolver) For(ctx context.Context, mg resource.ModernManaged) (*Config, error) {
	cfg, obj, err := r.find(ctx, mg.GetProviderConfigReference(), mg.GetNamespace(), mg.GetNamespace())
	if err != nil {
		return nil, err
	}
	return cfg, r.track(ctx, mg, cfg, obj)
}

// track checks that mg may use cfg, which was read from obj, and records the usage.
func (r *Resolver) track(ctx context.Context, mg resource.ModernManaged, cfg *Config, obj client.Object) error {
	deleted := meta.WasDeleted(mg)
	mustCleanUp := deleted && mg.GetAnnotations()[v1alpha1.AnnotationAccount] != ""
	otherTenant := cfg.Tenant() && cfg.Namespace != mg.GetNamespace()
	switch {
	case cfg.Denied != nil && !mustCleanUp:
		return cfg.Denied
	case meta.WasDeleted(obj) && len(mg.GetFinalizers()) == 0:
		return fault.Invalidf("%s is being deleted and takes no new resources; name another in providerConfigRef", cfg)
	case cfg.Denied != nil, otherTenant:
		// A usage cannot name another namespace's config. The target's own usage protects it.
		return nil //nolint:nilerr // A denial does not stop a deletion.
	}
	// The cache may not yet hold the usage that the last reconcile created.
	err := client.IgnoreAlreadyExists(r.usages.Track(ctx, mg))
	cfg.tracked = err == nil
	if deleted {
		// A terminating namespace accepts no new usage, and deletion must go on.
		return nil
	}
	return errors.Wrapf(err, "cannot record the use of %s", cfg)
}

// find returns the config that ref names in refNamespace, for a resource in
// userNamespace. The two differ for a reference across namespaces.
func (r *Resolver) find(ctx context.Context, ref *xpv2.ProviderConfigReference, refNamespace, userNamespace string) (*Config, client.Object, error) {
	if ref == nil {
		return nil, nil, fault.Invalidf("spec.providerConfigRef is not set; name a config in it")
	}
	var obj client.Object
	switch ref.Kind {
	case v1alpha1.ProviderConfigKind:
		obj = &v1alpha1.ProviderConfig{ObjectMeta: metav1.ObjectMeta{Namespace: refNamespace, Name: ref.Name}}
	case v1alpha1.ClusterProviderConfigKind:
		obj = &v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: ref.Name}}
	default:
		return nil, nil, fault.Invalidf("providerConfigRef.kind is %q; set it to %s or %s", ref.Kind, v1alpha1.ProviderConfigKind, v1alpha1.ClusterProviderConfigKind)
	}
	if err := r.get(ctx, obj); err != nil {
		return nil, nil, err
	}
	cfg := New(obj, refNamespace, userNamespace)
	cfg.resolver = r
	return cfg, obj, nil
}

func (r *Resolver) get(ctx context.Context, obj client.Object) error {
	key := client.ObjectKeyFromObject(obj)
	named := &Config{Namespace: key.Namespace, Name: key.Name}
	if err := r.hub.Spec(ctx, obj, key); err != nil {
		return err
	}
	err := r.client.Get(ctx, key, obj)
	if kerrors.IsNotFound(err) {
		return named.NotFound()
	}
	return errors.Wrapf(err, "cannot get %s", named)
}

// NotFound returns the error for a resource whose config does not exist.
func (c *Config) NotFound() error {
	return fault.Invalidf("%s does not exist; create it, or name another config in providerConfigRef", c)
}

// New returns a config of either kind, as a resource in userNamespace may use it. refNamespace is
// where it is named, which differs for a reference across namespaces. The result reads no Secrets.
func New(obj client.Object, refNamespace, userNamespace string) *Config {
	cfg := &Config{Namespace: obj.GetNamespace(), Name: obj.GetName(), annotations: obj.GetAnnotations()}
	switch pc := obj.(type) {
	case *v1alpha1.ProviderConfig:
		cfg.Settings = pc.Spec.Settings
		// A tenant is trusted with its own credentials, and no other namespace is.
		cfg.targetTrusted = true
		cfg.Trusted = userNamespace == refNamespace

	case *v1alpha1.ClusterProviderConfig:
		allowed := func(namespace string) bool {
			return pc.Spec.AllowedNamespaces == nil || v1alpha1.MatchesNamespace(pc.Spec.AllowedNamespaces, namespace)
		}
		trusted := func(namespace string) bool {
			return allowed(namespace) && v1alpha1.MatchesNamespace(pc.Spec.TrustedNamespaces, namespace)
		}
		if !allowed(refNamespace) {
			cfg.Denied = fault.Invalidf("namespace %q may not use %s; ask for it to be added to allowedNamespaces, or name another config in providerConfigRef", refNamespace, cfg)
		}
		cfg.Settings = pc.Spec.Settings
		cfg.targetTrusted = trusted(refNamespace)
		cfg.Trusted = trusted(userNamespace)
		if pc.Spec.Istio != nil {
			cfg.ReleaseURL = pc.Spec.Istio.ReleaseURL
		}
	}
	return cfg
}

// MayUseProvider returns an error if a tenant's config asks for the provider's own
// identity or files. It repeats the CRD's rule, so that it holds whatever CRD is installed.
func (c *Config) MayUseProvider(what string) error {
	if c.Tenant() {
		return fault.Invalidf("%s cannot use the provider's own %s; use a Secret, or a ClusterProviderConfig", c, what)
	}
	return nil
}
