package v1alpha1

import (
	"bytes"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// AnnotationAccepted holds the last spec.forProvider that the provider began to apply, as JSON.
// While a later spec is refused, the provider repairs the mesh from this one.
const AnnotationAccepted = Group + "/accepted"

// An IstioOperator is the spec of Istio's IstioOperator resource. Its fields depend on Istio's version.
// +kubebuilder:pruning:PreserveUnknownFields
type IstioOperator struct {
	// The name that tells this control plane from others in the cluster. Namespaces
	// select it with the label istio.io/rev. By default there is no revision. You cannot change
	// it: for a canary upgrade, create a second ControlPlane.
	// +optional
	Revision *intstr.IntOrString `json:"revision,omitempty"`

	// Raw is the whole spec, and the only field that is encoded. Revision only shapes the schema.
	Raw []byte `json:"-"`
}

// UnmarshalJSON keeps the spec as it is, so it never fails.
func (o *IstioOperator) UnmarshalJSON(encoded []byte) error {
	o.Raw = bytes.Clone(encoded)
	return nil
}

// MarshalJSON returns Raw.
func (o IstioOperator) MarshalJSON() ([]byte, error) {
	if len(o.Raw) == 0 {
		return []byte("{}"), nil
	}
	return o.Raw, nil
}

// ControlPlaneParameters are the desired settings of an Istio installation.
// +kubebuilder:validation:XValidation:rule="has(self.istioOperator) && has(self.istioOperator.revision) ? has(oldSelf.istioOperator) && has(oldSelf.istioOperator.revision) && self.istioOperator.revision == oldSelf.istioOperator.revision : !has(oldSelf.istioOperator) || !has(oldSelf.istioOperator.revision)",message="istioOperator.revision is immutable; create a second ControlPlane for another revision"
type ControlPlaneParameters struct {
	// The Istio release to install, such as 1.30.3. It must be 1.24 or later.
	// Changing it upgrades the mesh in place.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self.matches('^[1-9][0-9]{0,3}([.](0|[1-9][0-9]{0,3})){2}(-[0-9A-Za-z][0-9A-Za-z.-]*)?$')",message="must have three parts and no v, as in 1.30.3"
	// +kubebuilder:validation:XValidation:rule="!self.matches('^1[.](1?[0-9]|2[0-3])[.]')",message="is too old; use 1.24 or later"
	Version string `json:"version"`

	// The SHA-256 digest that the release's archive must have. The provider
	// refuses any other archive. By default the digest is not checked.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9a-fA-F]{64}$')",message="must be 64 hexadecimal digits, as sha256sum prints them"
	ReleaseSHA256 string `json:"releaseSHA256,omitempty"`

	// Whether this control plane serves the namespaces and the Istio configuration
	// that name no revision. If another ControlPlane is the default, this one waits until that
	// one releases it. It defaults to true if istioOperator has no revision, and to false otherwise.
	// +optional
	DefaultRevision *bool `json:"defaultRevision,omitempty"`

	// Whether to turn many validation errors in istioOperator into warnings. Errors that would harm
	// istiod stay errors. It also lets the provider remove istiod or ztunnel while pods still
	// use it. The default is false.
	// +optional
	Force bool `json:"force,omitempty"`

	// What to install. It takes the spec of an IstioOperator, as you would
	// give it to istioctl. By default the provider installs Istio's profile "default". You
	// cannot change the revision or Istio's namespace later.
	// +optional
	IstioOperator *IstioOperator `json:"istioOperator,omitempty"`
}

// A ComponentState sums up a component.
type ComponentState string

// The states of a component.
const (
	// ComponentHealthy has all its objects, and its pods are ready.
	ComponentHealthy ComponentState = "Healthy"
	// ComponentWaiting has changes that wait for an earlier component.
	ComponentWaiting ComponentState = "Waiting"
	// ComponentUpdating has changes that are being written.
	ComponentUpdating ComponentState = "Updating"
	// ComponentUnready lacks an object, or pods that are ready.
	ComponentUnready ComponentState = "Unready"
)

// A Component is the state of one part of a mesh.
type Component struct {
	// The component: Base, Pilot (which is istiod), Cni, Ztunnel, IngressGateways/<name> or
	// EgressGateways/<name>.
	Name string `json:"name"`

	// The state is Healthy when all objects exist and the pods are ready, and Unready when not.
	// It is Waiting while changes wait for an earlier component, and Updating while the
	// provider writes them.
	Status ComponentState `json:"status"`

	// What is wrong, or which other ControlPlane writes the component.
	// +optional
	Message string `json:"message,omitempty"`
}

// ControlPlaneObservation is the state of an Istio installation.
type ControlPlaneObservation struct {
	// The last Istio version that was fully applied and seen healthy.
	Version string `json:"version,omitempty"`

	// The control plane's revision, or "default" if it has none.
	Revision string `json:"revision,omitempty"`

	// The number of running pods that use this control plane, apart from its
	// own. The provider counts them once a poll. VMs and pods in other clusters are not counted.
	// +optional
	AttachedProxies int32 `json:"attachedProxies"`

	// The state of each part of the mesh, in the order that they are applied.
	// +listType=atomic
	Components []Component `json:"components,omitempty"`

	// Problems in the spec, such as an overlay that matches nothing. Before an
	// adoption, it also names the installed objects that the spec does not render.
	// +listType=atomic
	Warnings []string `json:"warnings,omitempty"`
}

// ControlPlaneSpec is the desired state of a ControlPlane.
type ControlPlaneSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// The Istio release to install, and its settings.
	ForProvider ControlPlaneParameters `json:"forProvider"`
}

// ControlPlaneStatus is the observed state of a ControlPlane.
type ControlPlaneStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// The Istio installation that is running.
	AtProvider ControlPlaneObservation `json:"atProvider,omitempty"`

	// A checksum (HMAC) of the connection Secret as the provider last wrote it. The provider uses it
	// to notice an edit of the Secret while the external system is unreachable.
	SecretChecksum string `json:"secretChecksum,omitempty"`
}

// +kubebuilder:object:root=true

// A ControlPlane installs one revision of Istio from an IstioOperator's spec. The provider
// repairs the installation, upgrades it when you change the version, and removes it when
// you delete the ControlPlane.
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,appstack}
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="SYNCED",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type="string",JSONPath=".metadata.annotations.crossplane\\.io/external-name"
// +kubebuilder:printcolumn:name="VERSION",type="string",JSONPath=".status.atProvider.version"
// +kubebuilder:printcolumn:name="PROXIES",type="integer",JSONPath=".status.atProvider.attachedProxies"
// +kubebuilder:printcolumn:name="UP-TO-DATE",type="string",JSONPath=".status.conditions[?(@.type=='UpToDate')].status",priority=1
// +kubebuilder:printcolumn:name="MESSAGE",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].message",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type ControlPlane struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The mesh that you want, and how the provider manages it.
	Spec ControlPlaneSpec `json:"spec"`

	// The resource's conditions, and what the provider last observed of the mesh.
	// +kubebuilder:default={"observedGeneration":-1}
	Status ControlPlaneStatus `json:"status,omitempty"`
}

// ManagedStatus returns the part of the status that every kind has.
func (c *ControlPlane) ManagedStatus() *xpv2.ManagedResourceStatus {
	return &c.Status.ManagedResourceStatus
}

// SecretChecksum returns that field of the status.
func (c *ControlPlane) SecretChecksum() *string { return &c.Status.SecretChecksum }

// +kubebuilder:object:root=true

// ControlPlaneList is a list of ControlPlanes.
type ControlPlaneList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ControlPlane `json:"items"`
}
