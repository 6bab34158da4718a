package v1alpha1

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// Amounts are kept as text, since Kubernetes' own type admits values that then fail to decode.

// A Quantity is an amount such as 2Gi, 500m or 2.
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:Pattern=`^[0-9]{1,18}([.][0-9]{1,9})?([KMGTPE]i|[mkMGTPE])?$`
type Quantity string

// UnmarshalJSON accepts a number too.
func (q *Quantity) UnmarshalJSON(value []byte) error {
	*q = Quantity(strings.Trim(string(value), `"`))
	return nil
}

// A NodePool is a group of identical nodes.
type NodePool struct {
	// The name of the pool. Renaming a pool replaces its nodes and their volumes.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// The number of nodes. An edit scales the pool. OpenShift scales only pools with the role data.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	Count int32 `json:"count"`

	// The roles of the nodes, such as master, data and ingest. By default the nodes do everything, and
	// with an empty list they only coordinate. On OpenShift the roles are master, client and data, and
	// they cannot change.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=63
	Roles []string `json:"roles,omitzero"`

	// The volume of each node. The default is 1Gi on ECK, 30Gi on OpenSearch, and no volume on
	// OpenShift.
	// +optional
	Storage *Storage `json:"storage,omitempty"`

	// The CPU and memory of each node's container. The default is the operator's.
	// +optional
	Resources *Resources `json:"resources,omitempty"`

	// Settings for the nodes' elasticsearch.yml or opensearch.yml. OpenShift does not support them.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Config *runtime.RawExtension `json:"config,omitempty"`

	// Fields to merge into the operator's own definition of this pool, for settings that have no field
	// here. Lists of named items are merged by name, and null removes a field.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Overrides *runtime.RawExtension `json:"overrides,omitempty"`
}

// Storage describes a node's volume.
type Storage struct {
	// The size of the volume, such as 10Gi. It can grow, except on OpenShift, and can never shrink.
	Size Quantity `json:"size"`

	// The StorageClass of the volume. The default is the Kubernetes cluster's default class. It cannot
	// change.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	ClassName string `json:"className,omitempty"`
}

// Resources are a container's compute resources.
type Resources struct {
	// The resources that a node is guaranteed, such as memory: 2Gi.
	// +optional
	// +kubebuilder:validation:MaxProperties=16
	Requests map[string]Quantity `json:"requests,omitempty"`

	// The most that a node may use, such as memory: 2Gi.
	// +optional
	// +kubebuilder:validation:MaxProperties=16
	Limits map[string]Quantity `json:"limits,omitempty"`
}
