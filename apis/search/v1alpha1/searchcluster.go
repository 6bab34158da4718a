package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// AnnotationObject is kept by the provider, and names the operator's object. Volumes are
// found by it once the object has gone; the external name is the user's to edit.
const AnnotationObject = Group + "/object"

// An Operator runs search clusters.
// +kubebuilder:validation:Enum=ECK;OpenSearch;OpenShift
type Operator string

// The operators.
const (
	OperatorECK        Operator = "ECK"
	OperatorOpenSearch Operator = "OpenSearch"
	OperatorOpenShift  Operator = "OpenShift"
)

// A VolumePolicy says what becomes of a deleted cluster's volumes.
// +kubebuilder:validation:Enum=Retain;Delete
type VolumePolicy string

// The volume policies.
const (
	VolumesRetain VolumePolicy = "Retain"
	VolumesDelete VolumePolicy = "Delete"
)

// A Redundancy says how many replicas OpenShift's operator keeps of each shard.
// +kubebuilder:validation:Enum=Zero;Single;Multiple;Full;ZeroRedundancy;SingleRedundancy;MultipleRedundancy;FullRedundancy
type Redundancy string

// A SharedSecret names keys that every Association receives.
type SharedSecret struct {
	// The name of a Secret in the SearchCluster's namespace.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// The keys to copy. The provider copies no other key of the Secret.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^[-._a-zA-Z0-9]+$`
	// +kubebuilder:validation:XValidation:rule="self.all(k, !(k in ['url', 'ca.crt', 'version', 'username', 'password', 'api-key', 'token', 'tls.crt', 'tls.key']))",message="url, ca.crt, version, username, password, api-key, token, tls.crt and tls.key are an Association's own keys; share the value under another key"
	Keys []string `json:"keys"`
}

// ObjectMetadata is metadata for the operator's object.
type ObjectMetadata struct {
	// Labels for the operator's object. If you remove a label here, the provider removes it there.
	// Labels that others added stay.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations for the operator's object. If you remove one here, the provider removes it there.
	// Annotations that others added stay.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	Annotations map[string]string `json:"annotations,omitempty"`
}

// SearchClusterParameters are the desired settings of a search cluster.
// +kubebuilder:validation:XValidation:rule="self.operator == 'OpenShift' || has(self.version)",message="set version, as in 9.1.0"
// +kubebuilder:validation:XValidation:rule="self.operator != 'OpenShift' || !has(self.version)",fieldPath=".version",message="OpenShift's operator chooses the version itself; leave it out"
// +kubebuilder:validation:XValidation:rule="self.operator == 'OpenShift' || !has(self.redundancy)",fieldPath=".redundancy",message="only OpenShift's operator takes it; set the number of replicas on each index instead"
type SearchClusterParameters struct {
	// The operator that runs the cluster: ECK for Elastic Cloud on Kubernetes, OpenSearch for the
	// OpenSearch operator, or OpenShift for OpenShift's Elasticsearch operator. You install the
	// operator yourself. It cannot change.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable; create another SearchCluster for another operator"
	Operator Operator `json:"operator"`

	// The version of Elasticsearch or OpenSearch, such as 9.1.0. An edit upgrades the cluster, by at
	// most one major version at a time. A lower version is refused unless you set allowDowngrade.
	// Leave it out for OpenShift, whose operator chooses the version. The other operators require it.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|[1-9][0-9]{0,3})([.](0|[1-9][0-9]{0,3})){2}(-[0-9A-Za-z.-]+)?$')",message="must have three parts, as in 9.1.0"
	Version string `json:"version,omitempty"`

	// Whether to accept a lower version. Use it only to take back a version that no node ever ran,
	// because nodes do not start on the data of a newer version. On OpenSearch it only takes back an
	// upgrade that has not ended. The default is false.
	// +optional
	AllowDowngrade bool `json:"allowDowngrade,omitempty"`

	// How many replicas OpenShift's operator keeps of each shard. The default is Zero with one data
	// node, and Single with more. Other operators do not take it.
	// +optional
	Redundancy Redundancy `json:"redundancy,omitempty"`

	// The cluster's nodes, in groups. At least one node must be a master.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	NodePools []NodePool `json:"nodePools"`

	// What happens to the volumes when the cluster is deleted. Retain, the default, keeps them for a
	// new cluster of the same name. Delete deletes them.
	// +optional
	VolumePolicy VolumePolicy `json:"volumePolicy,omitempty"`

	// Keys of Secrets in this namespace, which the provider copies into the Secret of every
	// Association to this cluster.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	SharedSecrets []SharedSecret `json:"sharedSecrets,omitempty"`

	// Rights that Associations of other namespaces may ask for, besides those on their own indices.
	// They still need the RBAC verb "use" on this cluster, but not "escalate". If you remove a grant,
	// the provider revokes the credentials that depend on it, after a delay.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	Grants []Grant `json:"grants,omitempty"`

	// Fields to merge into the spec of the operator's object, for settings that have no field here.
	// Lists of named items are merged by name, and null removes a field.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Overrides *runtime.RawExtension `json:"overrides,omitempty"`

	// Labels and annotations for the operator's object, such as ECK's Elasticsearch.
	// +optional
	ObjectMetadata *ObjectMetadata `json:"objectMetadata,omitempty"`

	// The address of the cluster, for when its Service cannot be reached. The provider sends the
	// administrator's password there, and Associations publish the address. The cluster's certificate
	// must cover the host. The default is the address of the Service.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/?#@[:space:]]+(/[^?#[:space:]]*)?$')",message="must be a URL with no user, query or fragment, as in https://logs.example.com:9200"
	URL string `json:"url,omitempty"`
}

// SearchClusterObservation is the state of a search cluster.
type SearchClusterObservation struct {
	// The address that clients use.
	URL string `json:"url,omitempty"`

	// The lowest version that a node runs.
	Version string `json:"version,omitempty"`

	// The health of the cluster: green, yellow, red or unknown.
	Health string `json:"health,omitempty"`

	// The number of nodes that run.
	// +optional
	AvailableNodes int32 `json:"availableNodes"`

	// The number of nodes that the operator's object asks for.
	// +optional
	DesiredNodes int32 `json:"desiredNodes"`

	// The Associations that hold a credential on the cluster.
	Associations *v1alpha1.Consumers `json:"associations,omitempty"`

	// Problems that may cause a failure later or for some clients, such as certificates that will
	// expire.
	Warnings *v1alpha1.Warnings `json:"warnings,omitempty"`
}

// SearchClusterSpec is the desired state of a SearchCluster.
type SearchClusterSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// The operator, the version and the nodes of the cluster. The provider refuses an edit that the
	// operator cannot carry out safely, and says why in the Synced condition.
	ForProvider SearchClusterParameters `json:"forProvider"`
}

// SearchClusterStatus is the observed state of a SearchCluster.
type SearchClusterStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// The cluster as its operator reports it.
	AtProvider SearchClusterObservation `json:"atProvider,omitempty"`

	// A checksum (HMAC) of the connection Secret as the provider last wrote it. The provider uses it
	// to notice an edit of the Secret while the external system is unreachable.
	SecretChecksum string `json:"secretChecksum,omitempty"`
}

// SearchClusterKind is the name of the kind.
const SearchClusterKind = "SearchCluster"

// +kubebuilder:object:root=true

// A SearchCluster manages an Elasticsearch or OpenSearch cluster. The provider writes the custom
// resource of an operator, which runs the nodes: ECK, the OpenSearch operator or OpenShift's
// Elasticsearch operator. To give an application a credential for the cluster, create an
// Association.
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,appstack}
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="SYNCED",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type="string",JSONPath=".metadata.annotations.crossplane\\.io/external-name"
// +kubebuilder:printcolumn:name="OPERATOR",type="string",JSONPath=".spec.forProvider.operator"
// +kubebuilder:printcolumn:name="VERSION",type="string",JSONPath=".status.atProvider.version"
// +kubebuilder:printcolumn:name="HEALTH",type="string",JSONPath=".status.atProvider.health"
// +kubebuilder:printcolumn:name="NODES",type="integer",JSONPath=".status.atProvider.availableNodes"
// +kubebuilder:printcolumn:name="DESIRED",type="integer",JSONPath=".status.atProvider.desiredNodes"
// +kubebuilder:printcolumn:name="UP-TO-DATE",type="string",JSONPath=".status.conditions[?(@.type=='UpToDate')].status",priority=1
// +kubebuilder:printcolumn:name="MESSAGE",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].message",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type SearchCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The cluster that you want, and how the provider manages it.
	Spec SearchClusterSpec `json:"spec"`

	// The resource's conditions, and what the provider last observed of the cluster.
	// +kubebuilder:default={"observedGeneration":-1}
	Status SearchClusterStatus `json:"status,omitempty"`
}

// ManagedStatus returns the part of the status that every kind has.
func (c *SearchCluster) ManagedStatus() *xpv2.ManagedResourceStatus {
	return &c.Status.ManagedResourceStatus
}

// SecretChecksum returns that field of the status.
func (c *SearchCluster) SecretChecksum() *string { return &c.Status.SecretChecksum }

// GetConsumers returns the Associations in the status.
func (c *SearchCluster) GetConsumers() *v1alpha1.Consumers { return c.Status.AtProvider.Associations }

// SetConsumers sets the Associations in the status.
func (c *SearchCluster) SetConsumers(all *v1alpha1.Consumers) { c.Status.AtProvider.Associations = all }

// Warnings returns that field of the status.
func (c *SearchCluster) Warnings() []string { return c.Status.AtProvider.Warnings.Lines() }

// +kubebuilder:object:root=true

// SearchClusterList is a list of SearchClusters.
type SearchClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []SearchCluster `json:"items"`
}
