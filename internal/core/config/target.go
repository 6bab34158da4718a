package config

import (
	"cmp"
	"context"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// ForTarget reads mg's target into target, and returns the target's config. Once the
// target is gone, it returns the config that was last recorded on mg. If that is gone
// too and configOptional is set, it returns an empty config.
//
// With an error it still returns a config that it has found, which is then only for revoking.
//
// A non-nil denied means that mg may not use the target. It may then only delete what
// carries its own mark, and denied replaces every error, so that mg learns nothing.
func (r *Resolver) ForTarget(ctx context.Context, mg, target resource.ModernManaged, configOptional bool, denied error) (*Config, error) {
	ref, found, err := r.targetConfig(ctx, mg, target)
	var (
		cfg *Config
		obj client.Object
	)
	if err == nil {
		cfg, obj, err = r.find(ctx, ref, target.GetNamespace(), mg.GetNamespace())
	}
	switch {
	case configOptional && !found && fault.Of(err).Class != "":
		return &Config{Denied: denied}, nil
	case err != nil:
		return nil, cmp.Or(denied, err)
	case found:
		cfg.Target = target
	}
	if denied != nil {
		return cfg.deny(denied), nil
	}
	if err := r.track(ctx, withConfig{mg, ref}, cfg, obj); err != nil {
		return cfg, err
	}
	if found {
		cfg.Warnings = IgnoredReference(mg.GetProviderConfigReference(), ref, client.ObjectKeyFromObject(target).String())
	}
	meta.AddAnnotations(mg, map[string]string{v1alpha1.AnnotationTargetConfig: ref.Kind + "/" + ref.Name})
	return cfg, nil
}

// ForConsumer returns mg's own config, for a target that has none. It treats denied as ForTarget does.
func (r *Resolver) ForConsumer(ctx context.Context, mg resource.ModernManaged, denied error) (*Config, error) {
	if denied == nil {
		return r.For(ctx, mg)
	}
	cfg, _, err := r.find(ctx, mg.GetProviderConfigReference(), mg.GetNamespace(), mg.GetNamespace())
	if err != nil {
		return nil, denied
	}
	return cfg.deny(denied), nil
}

func (c *Config) deny(denied error) *Config {
	c.Denied = denied
	c.Trusted = false
	return c
}

func (r *Resolver) targetConfig(ctx context.Context, mg, target resource.ModernManaged) (ref *xpv2.ProviderConfigReference, found bool, err error) {
	key := client.ObjectKeyFromObject(target)
	kind := target.GetObjectKind().GroupVersionKind().Kind
	err = r.hub.Object(ctx, target, key)
	if err == nil {
		err = r.client.Get(ctx, key, target)
	}
	recordedKind, name, recorded := strings.Cut(mg.GetAnnotations()[v1alpha1.AnnotationTargetConfig], "/")
	switch {
	case err == nil:
		return target.GetProviderConfigReference(), true, nil
	case !kerrors.IsNotFound(err) && !apimeta.IsNoMatchError(err):
		return nil, false, errors.Wrapf(err, "cannot get %s %s", kind, key)
	case recorded:
		return &xpv2.ProviderConfigReference{Kind: recordedKind, Name: name}, false, nil
	case apimeta.IsNoMatchError(err):
		return nil, false, fault.Missing(fault.Waitingf("waiting for the kind %s to be activated", kind))
	default:
		return nil, false, fault.MissingTarget(fault.Queuedf("waiting for %s %s to exist", kind, key))
	}
}

// TargetClaim returns the target's own claim to external objects.
func (c *Config) TargetClaim() owner.Claim {
	return owner.NewClaim(c.Target, c.OwnerID, c.targetTrusted)
}

// withConfig makes the usage tracker see the target's config as the resource's own.
type withConfig struct {
	resource.ModernManaged

	ref *xpv2.ProviderConfigReference
}

func (w withConfig) GetProviderConfigReference() *xpv2.ProviderConfigReference { return w.ref }
