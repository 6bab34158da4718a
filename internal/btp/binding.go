package btp

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/reference"
)

// BindingReferences lists the field of a binding that a selector can fill.
func BindingReferences(mg *btpv1alpha1.ServiceBinding) []reference.Field {
	p := &mg.Spec.ForProvider
	// The reference is immutable, so a selector is ignored once it is set.
	if p.ServiceInstanceSelector == nil || p.ServiceInstanceRef != nil {
		return nil
	}
	return []reference.Field{{
		Name:     "serviceInstanceRef",
		Target:   reference.Target{Kind: btpv1alpha1.ServiceInstanceKind, Groups: []string{btpv1alpha1.Group}, Value: (*unstructured.Unstructured).GetName},
		Selector: &v1alpha1.Selector{Selector: *p.ServiceInstanceSelector},
		Fill:     func(v []string) { p.ServiceInstanceRef = &btpv1alpha1.InstanceReference{Name: v[0]} },
	}}
}

// BindingTarget returns the instance of a binding, and the right that it needs there. It returns nil while the binding names none.
func BindingTarget(mg *btpv1alpha1.ServiceBinding) *access.Target {
	if mg.Spec.ForProvider.ServiceInstanceRef == nil {
		return nil
	}
	key := InstanceKey(mg)
	instance := &btpv1alpha1.ServiceInstance{}
	instance.SetGroupVersionKind(btpv1alpha1.GroupVersion.WithKind(btpv1alpha1.ServiceInstanceKind))
	instance.Namespace, instance.Name = key.Namespace, key.Name
	link := access.Link{Verb: access.Use, Resource: btpv1alpha1.GroupVersion.WithResource("serviceinstances").GroupResource(), Key: key}
	return &access.Target{Object: instance, ServiceAccount: mg.Spec.ForProvider.ServiceAccountName, Links: []access.Link{link}}
}

// InstanceKey names the ServiceInstance of a binding whose reference is set.
func InstanceKey(mg *btpv1alpha1.ServiceBinding) client.ObjectKey {
	ref := mg.Spec.ForProvider.ServiceInstanceRef
	return client.ObjectKey{Namespace: cmp.Or(ref.Namespace, mg.Namespace), Name: ref.Name}
}
