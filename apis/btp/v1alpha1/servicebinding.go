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
	// The name of the ServiceInstance.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// The namespace of the ServiceInstance. The default is the binding's own. For another namespace,
	// RBAC must give the ServiceAccount in serviceAccountName the verb "use" on the instance.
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
	// The ServiceInstance to get credentials for. Set this or serviceInstanceSelector. The binding
	// uses the instance's provider config, and ignores its own providerConfigRef. It cannot change.
	// +optional
	ServiceInstanceRef *InstanceReference `json:"serviceInstanceRef,omitempty"`

	// Labels that select one ServiceInstance of this namespace from which to fill in
	// serviceInstanceRef. While several match, the provider chooses none and names them in the Synced
	// condition.
	// +optional
	ServiceInstanceSelector *xpv2.Selector `json:"serviceInstanceSelector,omitempty"`

	// The ServiceAccount of this namespace that must have access to the instance, if the instance is
	// in another namespace. The default is the ServiceAccount named default.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// The name of the first binding in Service Manager. Each rotation creates a binding that adds a
	// suffix. The default is <namespace>-<name>-<hash>. An edit rotates the credentials.
	// +optional
	Name Name `json:"name,omitempty"`

	BrokerInput `json:",inline"`

	// Labels for the binding in Service Manager, each with a list of values. An edit changes them in
	// place. If you remove a label here, the provider removes it there. Labels that other tools added
	// stay.
	// +optional
	Labels Labels `json:"labels,omitempty"`

	// When the provider replaces the credentials with those of a new binding, and how long the old
	// ones stay valid. By default there is no schedule. The annotations appstack.crossplane.io/rotate
	// and appstack.crossplane.io/revoke also replace them.
	// +optional
	Rotation *appstack.Rotation `json:"rotation,omitempty"`

	// How a new credential reaches the pods of this namespace that use the Secret. If you set it, the
	// old credential stays valid while a pod holds it, and the provider can restart those pods. It
	// needs the rights in cluster/rbac-consumers.yaml. By default the provider does not look at pods.
	// +optional
	Consumers *appstack.ConsumerSettings `json:"consumers,omitempty"`

	// Whether to rotate the credentials after a change to the instance's plan or parameters has
	// succeeded. The default is false.
	// +optional
	RebindOnInstanceUpdate bool `json:"rebindOnInstanceUpdate,omitempty"`

	// What the Secret's key instance_name holds. External, the default, is the instance's name in
	// Service Manager. Metadata is the name of the ServiceInstance resource.
	// +optional
	InstanceNameFrom InstanceNameSource `json:"instanceNameFrom,omitempty"`

	// One key of the Secret in which to put all credentials, as JSON. The keys that describe the
	// instance stay separate. By default each credential has its own key.
	// +optional
	SecretKey SecretKey `json:"secretKey,omitempty"`

	// One key of the Secret in which to put everything, as a JSON object of strings. That includes the
	// keys that describe the instance, so the Secret has no other key.
	// +optional
	SecretRootKey SecretKey `json:"secretRootKey,omitempty"`

	// A template that produces the Secret's YAML, for an application that expects other keys. It uses
	// the syntax of Go templates, as Helm does, and can read .credentials and .instance. If it gives
	// data or stringData, that is the Secret's whole content. An edit rewrites the Secret. The limit
	// is 64 KiB.
	// +optional
	// +kubebuilder:validation:MaxLength=65536
	SecretTemplate string `json:"secretTemplate,omitempty"`

	// The functions and YAML rules that secretTemplate follows. The default is Sprig. Use SAPOperator
	// for a template that was written for SAP's operator, to get the values that its version 0.11
	// gives.
	// +optional
	SecretTemplateDialect TemplateDialect `json:"secretTemplateDialect,omitempty"`
}

// ServiceBindingObservation is the binding whose credentials the Secret holds.
type ServiceBindingObservation struct {
	appstack.CredentialObservation `json:",inline"`

	// The name of the binding in Service Manager.
	Name string `json:"name,omitempty"`

	// The ID of the instance that is bound.
	InstanceID string `json:"instanceID,omitempty"`

	// The ID of the subaccount that holds the binding.
	SubaccountID string `json:"subaccountID,omitempty"`

	// The settings of the spec that the provider does not follow, each with the reason.
	Warnings *appstack.Warnings `json:"warnings,omitempty"`
}

// ServiceBindingSpec is the desired state of a ServiceBinding.
// +kubebuilder:validation:XValidation:rule="has(self.writeConnectionSecretToRef)",message="set writeConnectionSecretToRef to the Secret that is to hold the credentials"
// +kubebuilder:validation:XValidation:rule="!has(self.writeConnectionSecretToRef) || size(self.writeConnectionSecretToRef.name) <= 253 && self.writeConnectionSecretToRef.name.matches('^[a-z0-9](-*[a-z0-9]|[.][a-z0-9])*$')",fieldPath=".writeConnectionSecretToRef.name",message="a Secret's name consists of up to 253 small letters, digits, dashes and dots"
type ServiceBindingSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// The instance to bind, the rotation of the credentials, and the layout of the Secret.
	ForProvider ServiceBindingParameters `json:"forProvider"`
}

// ServiceBindingStatus is the observed state of a ServiceBinding.
type ServiceBindingStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// The binding whose credentials the Secret holds.
	AtProvider ServiceBindingObservation `json:"atProvider,omitempty"`

	// The Secret, while it exists, in the form that servicebinding.io's implementations read.
	Binding *appstack.BindingReference `json:"binding,omitempty"`

	// A checksum (HMAC) of the connection Secret as the provider last wrote it. The provider uses it
	// to notice an edit of the Secret while the external system is unreachable.
	SecretChecksum string `json:"secretChecksum,omitempty"`
}

// +kubebuilder:object:root=true

// A ServiceBinding gets credentials for a ServiceInstance and keeps them in a Secret, in the
// layout that SAP's client libraries read. It can rotate them, and keeps the old ones valid for an
// overlap. Deleting it revokes the credentials and deletes the Secret.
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

	// The binding that you want, and how the provider manages it. The field writeConnectionSecretToRef
	// is required, and names the Secret.
	Spec ServiceBindingSpec `json:"spec"`

	// The resource's conditions, and what the provider last observed of the binding.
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
