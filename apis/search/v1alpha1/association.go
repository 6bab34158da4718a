package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// The reasons of an Association's Ready condition.
const (
	ReasonEstablished xpv2.ConditionReason = "Established"
	ReasonPending     xpv2.ConditionReason = "Pending"
	ReasonFailed      xpv2.ConditionReason = "Failed"
)

// AnnotationElasticsearch is kept by the provider, and repeats status.atProvider.elasticsearch.
const AnnotationElasticsearch = Group + "/elasticsearch"

// AnnotationPermitted is kept by the provider on an Association across namespaces. It holds the
// last credential of the spec that needed no escalate, which stays in force if an edit is refused.
const AnnotationPermitted = Group + "/permitted"

// AnnotationLastUser is kept by the provider, and holds the number of the last user that it set
// out to create. It is saved first, so that two providers never create the same user.
const AnnotationLastUser = Group + "/last-user"

// A TargetKind is what an Association can point to.
// +kubebuilder:validation:Enum=SearchCluster;Elasticsearch;Kibana;Secret;ApmServer;Agent;EnterpriseSearch;ElasticMapsServer;PackageRegistry
type TargetKind string

// The kinds of target.
const (
	TargetSearchCluster     TargetKind = SearchClusterKind
	TargetElasticsearch     TargetKind = "Elasticsearch"
	TargetKibana            TargetKind = "Kibana"
	TargetSecret            TargetKind = "Secret"
	TargetAPMServer         TargetKind = "ApmServer"
	TargetAgent             TargetKind = "Agent"
	TargetEnterpriseSearch  TargetKind = "EnterpriseSearch"
	TargetElasticMapsServer TargetKind = "ElasticMapsServer"
	TargetPackageRegistry   TargetKind = "PackageRegistry"
)

// A TargetReference names what an Association connects to.
// +kubebuilder:validation:XValidation:rule="self.kind != 'Secret' || !has(self.__namespace__) && !has(self.serviceName)",message="a Secret is read from the Association's own namespace, and has no Service; remove namespace and serviceName"
type TargetReference struct {
	// The kind of the target. The default is SearchCluster. Secret stands for a cluster that runs
	// elsewhere, described by the keys url, ca.crt, and either username and password or api-key. The
	// other kinds are ECK's own, and an Agent must be a Fleet Server.
	// +optional
	// +kubebuilder:default=SearchCluster
	Kind TargetKind `json:"kind,omitempty"`

	// The name of the target.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// The namespace of the target. The default is the Association's own. For another namespace, RBAC
	// must give the ServiceAccount in serviceAccountName the verb "use" on the target.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`

	// A Service of the target's namespace whose address to publish in place of the target's own. The
	// provider itself never connects to it.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	ServiceName string `json:"serviceName,omitempty"`
}

// AssociationParameters are the desired settings of an Association.
// +kubebuilder:validation:XValidation:rule="has(self.targetRef) || has(self.targetSelector)",message="set targetRef or targetSelector"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.targetRef) || has(self.targetRef) && self.targetRef == oldSelf.targetRef",fieldPath=".targetRef",message="is immutable; create another Association for another target"
// +kubebuilder:validation:XValidation:rule="!has(self.rotation) || !(self.credential.type in ['None', 'PassThrough'])",fieldPath=".rotation",message="None and PassThrough have nothing to rotate; remove it"
type AssociationParameters struct {
	// The cluster or component that the application connects to. Set this or targetSelector. For a
	// SearchCluster, the Association uses that cluster's provider config and ignores its own
	// providerConfigRef. It cannot change.
	// +optional
	TargetRef *TargetReference `json:"targetRef,omitempty"`

	// Labels that select one SearchCluster of this namespace from which to fill in targetRef. While
	// several match, the provider chooses none and names them in the Synced condition.
	// +optional
	TargetSelector *xpv2.Selector `json:"targetSelector,omitempty"`

	// The ServiceAccount of this namespace that must have access to the target, if the target is in
	// another namespace. The default is the ServiceAccount named default.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// The version that the target must reach, such as 9.1. The Association stays Pending until then. A
	// serverless project meets any minimum.
	// +optional
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|[1-9][0-9]{0,3})([.](0|[1-9][0-9]{0,3})){0,2}$')",message="must be a version such as 9, 9.1 or 9.1.2"
	MinVersion string `json:"minVersion,omitempty"`

	// How the application logs in, and what it may do. The default is a User, and a User or an APIKey
	// that asks for no rights may only monitor the cluster. An edit of the rights changes a User in
	// place, and rotates an APIKey.
	// +optional
	// +kubebuilder:default={type: User}
	Credential Credential `json:"credential,omitzero"`

	// A template that produces the Secret's YAML, for an application that expects other keys. It uses
	// the syntax of Go templates, as Helm does. It can read .credentials, which has the Secret's
	// default keys, and host, port, apiKeyID and apiKeyPair. If it gives data or stringData, that is
	// the Secret's whole content. The limit is 64 KiB.
	// +optional
	// +kubebuilder:validation:MaxLength=65536
	SecretTemplate string `json:"secretTemplate,omitempty"`

	// When the provider replaces the credential, and how long the old one stays valid. By default
	// there is no schedule. The annotations appstack.crossplane.io/rotate and
	// appstack.crossplane.io/revoke also replace it. The types None and PassThrough have nothing to
	// rotate.
	// +optional
	Rotation *appstack.Rotation `json:"rotation,omitempty"`

	// How a new credential reaches the pods of this namespace that use the Secret. If you set it, the
	// old credential stays valid while a pod holds it, and the provider can restart those pods. It
	// needs the rights in cluster/rbac-consumers.yaml. By default the provider does not look at pods.
	// +optional
	Consumers *appstack.ConsumerSettings `json:"consumers,omitempty"`
}

// AssociationObservation is what the Secret holds.
type AssociationObservation struct {
	appstack.CredentialObservation `json:",inline"`

	// The address of the target, as the Secret has it.
	URL string `json:"url,omitempty"`

	// The version of the target.
	Version string `json:"version,omitempty"`

	// Whether the target is one of Elastic's serverless projects, whose version has no meaning.
	Serverless bool `json:"serverless,omitempty"`

	// For a Kibana, the Elasticsearch cluster behind it that holds the credentials, as
	// <namespace>/<name>.
	Elasticsearch string `json:"elasticsearch,omitempty"`

	// Whether a credential has more rights than the RBAC verb "use" allows. On a target in another
	// namespace, it then needs one of the cluster's grants or the verb "escalate".
	Privileged bool `json:"privileged,omitempty"`

	// The rights of the privileged credentials, including replaced ones, on a SearchCluster in another
	// namespace. It is absent if they have rights that no grant can give.
	PrivilegedRights *Rights `json:"privilegedRights,omitempty"`

	// Problems that may keep an application from using the Secret.
	Warnings *appstack.Warnings `json:"warnings,omitempty"`
}

// AssociationSpec is the desired state of an Association.
// +kubebuilder:validation:XValidation:rule="has(self.writeConnectionSecretToRef)",message="set writeConnectionSecretToRef to the Secret that is to hold the credentials"
// +kubebuilder:validation:XValidation:rule="!has(self.writeConnectionSecretToRef) || size(self.writeConnectionSecretToRef.name) <= 253 && self.writeConnectionSecretToRef.name.matches('^[a-z0-9](-*[a-z0-9]|[.][a-z0-9])*$')",fieldPath=".writeConnectionSecretToRef.name",message="a Secret's name consists of up to 253 small letters, digits, dashes and dots"
// +kubebuilder:validation:XValidation:rule="!has(self.writeConnectionSecretToRef) || !has(self.forProvider.targetRef) || self.forProvider.targetRef.kind != 'Secret' || self.forProvider.targetRef.name != self.writeConnectionSecretToRef.name",fieldPath=".writeConnectionSecretToRef.name",message="is the target's own Secret; choose another name"
type AssociationSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// The target, the credential and its rights, and the rotation.
	ForProvider AssociationParameters `json:"forProvider"`
}

// AssociationStatus is the observed state of an Association.
type AssociationStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// The target, and the credential that the Secret holds.
	AtProvider AssociationObservation `json:"atProvider,omitempty"`

	// The Secret, while it exists, in the form that servicebinding.io's implementations read.
	Binding *appstack.BindingReference `json:"binding,omitempty"`

	// A checksum (HMAC) of the connection Secret as the provider last wrote it. The provider uses it
	// to notice an edit of the Secret while the external system is unreachable.
	SecretChecksum string `json:"secretChecksum,omitempty"`
}

// AssociationKind is the name of the kind.
const AssociationKind = "Association"

// +kubebuilder:object:root=true

// An Association gives one application access to an Elasticsearch or OpenSearch cluster. The
// provider creates a credential for that application, keeps it in a Secret with the cluster's
// address and CA, and can rotate it. Deleting the Association revokes the credential and deletes
// the Secret.
// +kubebuilder:metadata:labels="servicebinding.io/provisioned-service=true"
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,appstack}
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="SYNCED",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="STATE",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="TARGET",type="string",JSONPath=".spec.forProvider.targetRef.name"
// +kubebuilder:printcolumn:name="TYPE",type="string",JSONPath=".spec.forProvider.credential.type"
// +kubebuilder:printcolumn:name="SECRET",type="string",JSONPath=".spec.writeConnectionSecretToRef.name"
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type="string",JSONPath=".metadata.annotations.crossplane\\.io/external-name",priority=1
// +kubebuilder:printcolumn:name="NEXT-ROTATION",type="string",JSONPath=".status.atProvider.rotation.next",priority=1
// +kubebuilder:printcolumn:name="UP-TO-DATE",type="string",JSONPath=".status.conditions[?(@.type=='UpToDate')].status",priority=1
// +kubebuilder:printcolumn:name="MESSAGE",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].message",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
// +kubebuilder:validation:XValidation:rule="!oldSelf.?status.atProvider.id.hasValue() || !has(self.spec.forProvider.targetRef) || self.spec.forProvider.targetRef.kind == 'SearchCluster' || self.spec.providerConfigRef == oldSelf.spec.providerConfigRef",fieldPath=".spec.providerConfigRef",message="cannot change while there is a credential, since only this config can revoke it; create another Association"
type Association struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The access that you want, and how the provider manages it. The field writeConnectionSecretToRef
	// is required, and names the Secret.
	Spec AssociationSpec `json:"spec"`

	// The resource's conditions, and what the provider last observed of the credential.
	// +kubebuilder:default={"observedGeneration":-1}
	Status AssociationStatus `json:"status,omitempty"`
}

// ManagedStatus returns the part of the status that every kind has.
func (a *Association) ManagedStatus() *xpv2.ManagedResourceStatus {
	return &a.Status.ManagedResourceStatus
}

// SecretChecksum returns that field of the status.
func (a *Association) SecretChecksum() *string { return &a.Status.SecretChecksum }

// Warnings returns that field of the status.
func (a *Association) Warnings() []string { return a.Status.AtProvider.Warnings.Lines() }

// GetWriteConnectionSecretToReference returns nil, which disables the runtime's
// publisher: it cannot write the record of a rotation with the data.
func (a *Association) GetWriteConnectionSecretToReference() *xpv2.LocalSecretReference { return nil }

// SecretName returns the name of the Secret that holds the credential.
func (a *Association) SecretName() string {
	if ref := a.Spec.WriteConnectionSecretToReference; ref != nil {
		return ref.Name
	}
	return ""
}

// RotationPolicy returns the schedule, if there is one.
func (a *Association) RotationPolicy() *appstack.Rotation { return a.Spec.ForProvider.Rotation }

// ConsumerSettings returns that field of the spec.
func (a *Association) ConsumerSettings() *appstack.ConsumerSettings {
	return a.Spec.ForProvider.Consumers
}

// SetBinding sets that field of the status.
func (a *Association) SetBinding(secret *appstack.BindingReference) { a.Status.Binding = secret }

// CredentialStatus returns the part of the status that every kind with a credential has.
func (a *Association) CredentialStatus() *appstack.CredentialObservation {
	return &a.Status.AtProvider.CredentialObservation
}

// +kubebuilder:object:root=true

// AssociationList is a list of Associations.
type AssociationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Association `json:"items"`
}
