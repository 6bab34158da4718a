package inventory

import (
	"cmp"
	"context"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
)

// A Holder is a resource that publishes a credential.
type Holder interface {
	live.Managed

	SecretName() string
	ConsumerSettings() *v1alpha1.ConsumerSettings
	RotationPolicy() *v1alpha1.Rotation
	CredentialStatus() *v1alpha1.CredentialObservation
}

// HolderKinds are the kinds that implement Holder.
var HolderKinds = []live.Kind{live.ServiceBinding, live.Association}

// Holders returns those among some objects.
func Holders(objects []client.Object) []Holder {
	var holders []Holder
	for _, o := range objects {
		if holder, ok := o.(Holder); ok {
			holders = append(holders, holder)
		}
	}
	return holders
}

// RotationOf returns an empty status for a resource that has none.
func RotationOf(holder Holder) *v1alpha1.RotationStatus {
	return cmp.Or(holder.CredentialStatus().Rotation, &v1alpha1.RotationStatus{})
}

// IsPaused goes by what the resource asks for, whether or not the provider has seen that.
func IsPaused(mg live.Managed) bool {
	return meta.IsPaused(mg) || len(mg.GetManagementPolicies()) == 0
}

// TargetKind returns the kind of that name in a targetRef. Only a SearchCluster is the provider's own.
func TargetKind(name searchv1alpha1.TargetKind) live.Kind {
	if name == searchv1alpha1.TargetSearchCluster {
		return live.SearchCluster
	}
	return live.Kind{GroupVersionKind: schema.GroupVersionKind{Kind: string(name)}}
}

// IsOurs reports whether a key is of one of the provider's kinds.
func IsOurs(key live.Key) bool { return key.Kind.Group != "" }

// isAddressable is false for a name that no object can have. A spec may give such a one.
func isAddressable(key live.Key) bool {
	validNamespace := key.Namespace == "" || len(validation.IsDNS1123Label(key.Namespace)) == 0
	return validNamespace && len(validation.IsDNS1123Subdomain(key.Name)) == 0
}

// TargetOf returns false if the resource has no target, or its selector has yet to find one.
func TargetOf(o client.Object) (live.Key, bool) {
	switch holder := o.(type) {
	case *btpv1alpha1.ServiceBinding:
		if ref := holder.Spec.ForProvider.ServiceInstanceRef; ref != nil {
			return live.Key{Kind: live.ServiceInstance, Namespace: cmp.Or(ref.Namespace, o.GetNamespace()), Name: ref.Name}, true
		}
	case *searchv1alpha1.Association:
		if ref := holder.Spec.ForProvider.TargetRef; ref != nil {
			return live.Key{Kind: TargetKind(ref.Kind), Namespace: cmp.Or(ref.Namespace, o.GetNamespace()), Name: ref.Name}, true
		}
	}
	return live.Key{}, false
}

// ConfigOf returns the config that a resource uses, which is its target's if that has one. It
// returns the zero key if nothing tells.
func (v *Inventory) ConfigOf(ctx context.Context, mg live.Managed) (live.Key, error) {
	_, isHolder := mg.(Holder)
	key, hasTarget := TargetOf(mg)
	switch {
	case isHolder && !hasTarget:
		return live.Key{}, nil
	case !IsOurs(key):
		return live.ConfigKey(mg.GetProviderConfigReference(), mg.GetNamespace()), nil
	}
	o, _, err := v.Follow(ctx, key)
	if target, exists := o.(live.Managed); exists {
		return live.ConfigKey(target.GetProviderConfigReference(), key.Namespace), nil
	}
	kind, name, recorded := strings.Cut(mg.GetAnnotations()[v1alpha1.AnnotationTargetConfig], "/")
	if !recorded {
		return live.Key{}, err
	}
	return live.ConfigKey(&xpv2.ProviderConfigReference{Kind: kind, Name: name}, key.Namespace), err
}

// UsedConfigs returns the configs that have had access to a resource's credentials. Their revoke-before covers those.
func UsedConfigs(o client.Object) []live.Key {
	holder, ok := o.(Holder)
	if !ok {
		return nil
	}
	var keys []live.Key
	for _, used := range holder.CredentialStatus().UsedConfigs() {
		keys = append(keys, live.ConfigKey(used.Reference(), used.Namespace))
	}
	return keys
}
