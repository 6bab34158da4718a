package serviceinstance

import (
	"cmp"

	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/consumers"
)

// Consumers lists the ServiceBindings of an instance in its status.
func Consumers() consumers.Relation {
	return consumers.Relation{
		Target: &resource{}, TargetList: &btpv1alpha1.ServiceInstanceList{},
		Consumer: &btpv1alpha1.ServiceBinding{}, ConsumerList: &btpv1alpha1.ServiceBindingList{},
		Field: "bindings",
		Keys:  func(instance client.Object) []string { return []string{client.ObjectKeyFromObject(instance).String()} },
		Holds: boundTo,
	}
}

func boundTo(consumer client.Object) []string {
	b, ok := consumer.(*btpv1alpha1.ServiceBinding)
	if !ok || b.Status.AtProvider.ID == "" || b.Spec.ForProvider.ServiceInstanceRef == nil {
		return nil
	}
	ref := b.Spec.ForProvider.ServiceInstanceRef
	return []string{client.ObjectKey{Namespace: cmp.Or(ref.Namespace, b.Namespace), Name: ref.Name}.String()}
}
