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

// Through returns the config of the target that mg acts through, which it reads
// into target. Once the target is gone, it is the config that was last recorded.
// With hosts, a blank one stands in if that is gone too.
// With a refusal, mg may use it only to end what carries its own mark, and learns nothing.
func (r *Resolver) Through(ctx context.Context, mg, target resource.ModernManaged, hosts bool, refusal error) (*Config, error) {
	ref, found, err := r.targetConfig(ctx, mg, target)
	var (
		cfg *Config
		obj client.Object
	)
	if err == nil {
		cfg, obj, err = r.find(ctx, ref, target.GetNamespace(), mg.GetNamespace())
	}
	switch {
	case hosts && !found && fault.Of(err).Class != "":
		return &Config{Refusal: refusal}, nil
	case err != nil:
		return nil, cmp.Or(refusal, err)
	case found:
		cfg.Target = target
	}
	if refusal != nil {
		return cfg.refused(refusal), nil
	}
	if err := r.use(ctx, withConfig{mg, ref}, cfg, obj); err != nil {
		return nil, err
	}
	meta.AddAnnotations(mg, map[string]string{v1alpha1.AnnotationTargetConfig: ref.Kind + "/" + ref.Name})
	return cfg, nil
}

// Own is Through for a target that has no config, and returns mg's own.
func (r *Resolver) Own(ctx context.Context, mg resource.ModernManaged, refusal error) (*Config, error) {
	if refusal == nil {
		return r.For(ctx, mg)
	}
	cfg, _, err := r.find(ctx, mg.GetProviderConfigReference(), mg.GetNamespace(), mg.GetNamespace())
	if err != nil {
		return nil, refusal
	}
	return cfg.refused(refusal), nil
}

func (c *Config) refused(refusal error) *Config {
	c.Refusal, c.Trusted = refusal, false
	return c
}

func (r *Resolver) targetConfig(ctx context.Context, mg, target resource.ModernManaged) (*xpv2.ProviderConfigReference, bool, error) {
	key, kind := client.ObjectKeyFromObject(target), target.GetObjectKind().GroupVersionKind().Kind
	err := r.hub.Object(ctx, target, key)
	if err == nil {
		err = r.client.Get(ctx, key, target)
	}
	switch recordedKind, name, recorded := strings.Cut(mg.GetAnnotations()[v1alpha1.AnnotationTargetConfig], "/"); {
	case err == nil:
		return target.GetProviderConfigReference(), true, nil
	case !kerrors.IsNotFound(err) && !apimeta.IsNoMatchError(err):
		return nil, false, errors.Wrapf(err, "cannot get %s %s", kind, key)
	case recorded:
		return &xpv2.ProviderConfigReference{Kind: recordedKind, Name: name}, false, nil
	case apimeta.IsNoMatchError(err):
		return nil, false, fault.Waitingf("waiting for the kind %s to be activated", kind)
	default:
		return nil, false, fault.Queuedf("waiting for %s %s to exist", kind, key)
	}
}

// TargetClaim returns the target's own title to external objects.
func (c *Config) TargetClaim() owner.Claim {
	return owner.NewClaim(c.Target, c.OwnerID, c.holderTrusted)
}

// withConfig is a resource as a user of its target's config.
type withConfig struct {
	resource.ModernManaged

	ref *xpv2.ProviderConfigReference
}

func (w withConfig) GetProviderConfigReference() *xpv2.ProviderConfigReference { return w.ref }
