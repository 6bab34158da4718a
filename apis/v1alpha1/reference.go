package v1alpha1

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// A Reference names a managed resource of another provider, which is in the same namespace or
// cluster-scoped.
type Reference struct {
	// The apiVersion of the resource, such as eks.aws.m.upbound.io/v1beta1. You need it only if
	// several installed providers have a resource of this name.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	APIVersion string `json:"apiVersion,omitempty"`

	// The name of the resource, which is in the same namespace or cluster-scoped.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// Whether the reference must resolve, and whether the provider follows it at every reconcile. By
	// default it must resolve, and is followed once and again when you edit it.
	// +optional
	Policy *xpv2.Policy `json:"policy,omitempty"`
}

// A Selector picks resources of another provider by label, in the namespace of the
// resource that holds the selector, or among cluster-scoped resources.
type Selector struct {
	// The apiVersion of the resources, such as eks.aws.m.upbound.io/v1beta1. You need it only if
	// resources of several installed providers match.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	APIVersion string `json:"apiVersion,omitempty"`

	xpv2.Selector `json:",inline"`
}
