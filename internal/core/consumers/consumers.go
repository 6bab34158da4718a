// Package consumers shows in a target's status which resources hold a credential on it. It has a
// controller of its own, so that a new consumer causes no call to the target's external system.
package consumers

import (
	"cmp"
	"reflect"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// A Target is a resource whose status lists its consumers.
type Target interface {
	client.Object

	GetConsumers() *v1alpha1.Consumers
	SetConsumers(consumers *v1alpha1.Consumers)
}

// A Relation pairs a kind of target with the kind of its consumers.
type Relation struct {
	// Target, Consumer and their lists are empty objects.
	Target                   Target
	Consumer                 client.Object
	TargetList, ConsumerList client.ObjectList
	// Field is the name of the list in the target's status.atProvider.
	Field string
	// Keys returns the keys by which consumers may refer to a target.
	Keys func(target client.Object) []string
	// Holds returns the key of the target on which a consumer holds a credential, if it holds one.
	// It must not trust what a tenant can edit.
	Holds func(consumer client.Object) []string
}

// summarize returns nil if there are no consumers.
func summarize(all []v1alpha1.Consumer) *v1alpha1.Consumers {
	if len(all) == 0 {
		return nil
	}
	slices.SortFunc(all, func(a, b v1alpha1.Consumer) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return &v1alpha1.Consumers{
		Count: int32(len(all)), //nolint:gosec // They all fit in memory.
		First: all[:min(len(all), v1alpha1.MaxConsumers)],
	}
}

// Keep copies the list from the stored version of a resource to the one that is to be saved. It
// does nothing for other kinds than targets.
func Keep(stored, next client.Object) {
	from, isTarget := stored.(Target)
	to, _ := next.(Target)
	if isTarget {
		to.SetConsumers(from.GetConsumers())
	}
}

// OnlyListChanged reports whether two versions of an object differ in their consumers, and in
// nothing else.
func OnlyListChanged(before, after client.Object) bool {
	old, wasTarget := before.(Target)
	current, isTarget := after.(Target)
	if !wasTarget || !isTarget || reflect.DeepEqual(old.GetConsumers(), current.GetConsumers()) {
		return false
	}
	patched := deepCopy(old)
	patched.SetConsumers(current.GetConsumers())
	patched.SetResourceVersion(current.GetResourceVersion())
	patched.SetManagedFields(current.GetManagedFields())
	patched.GetObjectKind().SetGroupVersionKind(current.GetObjectKind().GroupVersionKind())
	return reflect.DeepEqual(patched, current)
}
