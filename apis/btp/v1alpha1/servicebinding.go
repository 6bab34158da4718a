package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// An InstanceNameSource says what the Secret's key instance_name holds.
// +kubebuilder:validation:Enum=External;Metadata
type InstanceNameSource string

// The sources of the key instance_name.
const (
	InstanceNameExternal InstanceNameSource = "External"
	InstanceNameMetadata InstanceNameSource = "Metadata"
)

// A TemplateDialect says whose functions and YAML rules a secretTemplate follows.
// +kubebuilder:validation:Enum=Sprig;SAPOperator
type TemplateDialect string

// The dialects of a secretTemplate.
const (
	TemplateDialectSprig       TemplateDialect = "Sprig"
	TemplateDialectSAPOperator TemplateDialect = "SAPOperator"
)

// An InstanceReference names a ServiceInstance.
type InstanceReference struct {
	// Name of the ServiceInstance.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// Namespace of the ServiceInstance, if it is not the binding's. The binding's
	// ServiceAccount then needs the verb use on it.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`
}

// A SecretKey is the name of a key in a Secret.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:XValidation:rule="self.matches('^[-._a-zA-Z0-9]+$') && self != '.' && !self.startsWith('..')",message="a Secret's key consists of letters, digits, dots, dashes and underscores"
type SecretKey string

// ServiceBindingParameters are the desired settings of a service binding.
// +kubebuilder:validation:XValidation:rule="has(self.serviceInstanceRef) || has(self.serviceInstanceSelector)",message="set serviceInstanceRef or serviceInstanceSelector"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.serviceInstanceRef) || has(self.serviceInstanceRef) && self.serviceInstanceRef == oldSelf.serviceInstanceRef",fieldPath=".serviceInstanceRef",message="is immutable; create another ServiceBinding for another instance"
// +kubebuilder:validation:XValidation:rule="!has(self.secretKey) || !(self.secretKey in ['.metadata', 'instance_name', 'instance_guid', 'plan', 'label', 'type', 'tags'])",fieldPath=".secretKey",message="is one of the instance's keys, which would overwrite the credentials; choose another"
type ServiceBindingParameters struct {
	// ServiceInstanceRef names the instance to bind. The binding uses that instance's
	// config, and not its own providerConfigRef. Immutable.
	// +optional
	ServiceInstanceRef *InstanceReference `json:"serviceInstanceRef,omitempty"`

	// ServiceInstanceSelector fills serviceInstanceRef from the one ServiceInstance of
	// this namespace that it matches. While it matches several, none is chosen, and
	// Synced names them.
	// +optional
	ServiceInstanceSelector *xpv2.Selector `json:"serviceInstanceSelector,omitempty"`

	// ServiceAccountName names the ServiceAccount whose rights are reviewed when the instance is in another
	// namespace. The default is default.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// Name of the first binding in Service Manager; its successors add a suffix. The
	// default is derived from the resource's namespace and name. An edit replaces the binding.
	// +optional
	Name Name `json:"name,omitempty"`

	BrokerInput `json:",inline"`

	// Labels on the binding. One removed here is removed there; others' labels stay.
	// +optional
	Labels Labels `json:"labels,omitempty"`

	// Rotation says when the binding is replaced. An edit to the parameters also
	// replaces it, and so do the annotations appstack.crossplane.io/rotate and revoke.
	// +optional
	Rotation *appstack.Rotation `json:"rotation,omitempty"`

	// Consumers keeps a replaced credential valid while a pod of this namespace holds it, and
	// can restart such pods. Omitted, pods are not looked at.
	// +optional
	Consumers *appstack.ConsumerSettings `json:"consumers,omitempty"`

	// RebindOnInstanceUpdate replaces the binding once a change to the instance's plan or
	// parameters has succeeded.
	// +optional
	RebindOnInstanceUpdate bool `json:"rebindOnInstanceUpdate,omitempty"`

	// InstanceNameFrom says what the key instance_name holds: External, the default,
	// for the name in Service Manager, or Metadata for the ServiceInstance's own.
	// +optional
	InstanceNameFrom InstanceNameSource `json:"instanceNameFrom,omitempty"`

	// SecretKey puts all credentials, as JSON, under this one key.
	// +optional
	SecretKey SecretKey `json:"secretKey,omitempty"`

	// SecretRootKey puts everything, as a JSON object of strings, under this one key.
	// +optional
	SecretRootKey SecretKey `json:"secretRootKey,omitempty"`

	// SecretTemplate is a Go template of the Secret's YAML, over .credentials and
	// .instance. If it gives data or stringData, that is the whole content. At most 64 KiB.
	// +optional
	// +kubebuilder:validation:MaxLength=65536
	SecretTemplate string `json:"secretTemplate,omitempty"`

	// SecretTemplateDialect says whose functions and YAML rules secretTemplate follows:
	// Sprig, the default, or SAPOperator for the values that SAP's operator 0.11 gives.
	// +optional
	SecretTemplateDialect TemplateDialect `json:"secretTemplateDialect,omitempty"`
}

// ServiceBindingObservation is the binding whose credentials the Secret holds.
type ServiceBindingObservation struct {
	appstack.CredentialObservation `json:",inline"`

	// Name of the binding in Service Manager.
	Name string `json:"name,omitempty"`

	// InstanceID is the ID of the instance that is bound.
	InstanceID string `json:"instanceID,omitempty"`

	// SubaccountID is the subaccount that holds the binding.
	SubaccountID string `json:"subaccountID,omitempty"`

	// Warnings say which settings of the spec are not followed.
	Warnings *appstack.Warnings `json:"warnings,omitempty"`
}

// ServiceBindingSpec is the desired state of a ServiceBinding.
// +kubebuilder:validation:XValidation:rule="has(self.writeConnectionSecretToRef)",message="set writeConnectionSecretToRef to the Secret that is to hold the credentials"
// +kubebuilder:validation:XValidation:rule="!has(self.writeConnectionSecretToRef) || size(self.writeConnectionSecretToRef.name) <= 253 && self.writeConnectionSecretToRef.name.matches('^[a-z0-9](-*[a-z0-9]|[.][a-z0-9])*$')",fieldPath=".writeConnectionSecretToRef.name",message="a Secret's name consists of up to 253 small letters, digits, dashes and dots"
type ServiceBindingSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// ForProvider is the desired binding.
	ForProvider ServiceBindingParameters `json:"forProvider"`
}

// ServiceBindingStatus is the observed state of a ServiceBinding.
type ServiceBindingStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is the binding whose credentials the Secret holds.
	AtProvider ServiceBindingObservation `json:"atProvider,omitempty"`

	// Binding names the Secret while it exists, for servicebinding.io.
	Binding *appstack.BindingReference `json:"binding,omitempty"`

	// SecretChecksum is an HMAC of the connection Secret as it was last published. By it the
	// provider notices an edit while the external system is unreachable.
	SecretChecksum string `json:"secretChecksum,omitempty"`
}

// +kubebuilder:object:root=true

// A ServiceBinding keeps credentials for a ServiceInstance in a Secret, in the
// shapes that SAP's client libraries read, and rotates them with an overlap.
// +kubebuilder:metadata:labels="servicebinding.io/provisioned-service=true"
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,appstack}
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="SYNCED",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type="string",JSONPath=".metadata.annotations.crossplane\\.io/external-name"
// +kubebuilder:printcolumn:name="INSTANCE",type="string",JSONPath=".spec.forProvider.serviceInstanceRef.name"
// +kubebuilder:printcolumn:name="SECRET",type="string",JSONPath=".spec.writeConnectionSecretToRef.name"
// +kubebuilder:printcolumn:name="NEXT-ROTATION",type="string",JSONPath=".status.atProvider.rotation.next",priority=1
// +kubebuilder:printcolumn:name="UP-TO-DATE",type="string",JSONPath=".status.conditions[?(@.type=='UpToDate')].status",priority=1
// +kubebuilder:printcolumn:name="MESSAGE",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].message",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type ServiceBinding struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ServiceBindingSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	Status ServiceBindingStatus `json:"status,omitempty"`
}

// ManagedStatus returns the part of the status that every kind has.
func (b *ServiceBinding) ManagedStatus() *xpv2.ManagedResourceStatus {
	return &b.Status.ManagedResourceStatus
}

// Warnings returns that field of the status.
func (b *ServiceBinding) Warnings() []string { return b.Status.AtProvider.Warnings.Lines() }

// SecretChecksum returns that field of the status.
func (b *ServiceBinding) SecretChecksum() *string { return &b.Status.SecretChecksum }

// GetWriteConnectionSecretToReference returns nil, which disables the runtime's
// publisher: it would keep dropped keys, and cannot set labels.
func (b *ServiceBinding) GetWriteConnectionSecretToReference() *xpv2.LocalSecretReference { return nil }

// SecretName returns the name of the Secret that holds the credential.
func (b *ServiceBinding) SecretName() string {
	if b.Spec.WriteConnectionSecretToReference == nil {
		return ""
	}
	return b.Spec.WriteConnectionSecretToReference.Name
}

// RotationPolicy returns the schedule, if there is one.
func (b *ServiceBinding) RotationPolicy() *appstack.Rotation { return b.Spec.ForProvider.Rotation }

// ConsumerSettings returns that field of the spec.
func (b *ServiceBinding) ConsumerSettings() *appstack.ConsumerSettings {
	return b.Spec.ForProvider.Consumers
}

// SetBinding sets that field of the status.
func (b *ServiceBinding) SetBinding(secret *appstack.BindingReference) { b.Status.Binding = secret }

// CredentialStatus returns the part of the status that every kind with a credential has.
func (b *ServiceBinding) CredentialStatus() *appstack.CredentialObservation {
	return &b.Status.AtProvider.CredentialObservation
}

// +kubebuilder:object:root=true

// ServiceBindingList is a list of ServiceBindings.
type ServiceBindingList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ServiceBinding `json:"items"`
}
