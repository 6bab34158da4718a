package v1alpha1

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// A Reference names a resource of another provider. It is looked up in the
// namespace of the resource that holds the reference, or among cluster-scoped resources.
type Reference struct {
	// APIVersion of the resource, such as eks.aws.m.upbound.io/v1beta1. Needed only
	// when several installed providers have a resource of this name.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	APIVersion string `json:"apiVersion,omitempty"`

	// Name of the resource.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// Policy says whether the reference must resolve, and whether it is followed
	// once or on every reconcile.
	// +optional
	Policy *xpv2.Policy `json:"policy,omitempty"`
}

// A Selector picks resources of another provider by label, in the namespace of the
// resource that holds the selector, or among cluster-scoped resources.
type Selector struct {
	// APIVersion of the resources, such as eks.aws.m.upbound.io/v1beta1. Needed only
	// when the resources of several installed providers match.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	APIVersion string `json:"apiVersion,omitempty"`

	xpv2.Selector `json:",inline"`
}
