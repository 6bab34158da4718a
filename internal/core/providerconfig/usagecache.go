package providerconfig

import (
	"reflect"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/memo"
)

// maxModels bounds the memory that a Deduplicator needs itself.
const maxModels = 1024

// A Deduplicator saves memory in the cache of usages. Each shard caches one for every resource
// of every shard, and most of their fields are alike.
type Deduplicator struct {
	models *memo.Cache[usageGroup, *v1alpha1.ProviderConfigUsage]
}

// A usageGroup stands for the usages of one config by one kind.
type usageGroup struct {
	config xpv2.ProviderConfigReference
	kind   string
}

// NewDeduplicator returns a Deduplicator that has seen no usage.
func NewDeduplicator() *Deduplicator {
	return &Deduplicator{models: memo.New[usageGroup, *v1alpha1.ProviderConfigUsage](maxModels)}
}

// Deduplicate makes a usage share memory with others of its group. It changes no value.
func (d *Deduplicator) Deduplicate(usage *v1alpha1.ProviderConfigUsage) {
	user := &usage.ResourceReference
	model := d.models.Get(usageGroup{config: usage.ProviderConfigReference, kind: user.Kind}, usage.DeepCopy)
	share(&usage.TypeMeta, model.TypeMeta)
	share(&usage.Labels, model.Labels)
	share(&usage.Finalizers, model.Finalizers)
	share(&usage.ProviderConfigReference, model.ProviderConfigReference)
	share(&user.APIVersion, model.ResourceReference.APIVersion)
	share(&user.Kind, model.ResourceReference.Kind)
	for i := range usage.OwnerReferences {
		owner := &usage.OwnerReferences[i]
		share(&owner.APIVersion, user.APIVersion)
		share(&owner.Kind, user.Kind)
		share(&owner.Name, user.Name)
	}
}

// share replaces a field with an equal value that is in memory already.
func share[T any](field *T, existing T) {
	if reflect.DeepEqual(*field, existing) {
		*field = existing
	}
}
