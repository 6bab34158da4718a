package v1alpha1

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// A Quantity is an amount such as 2Gi, 500m or 2. It is kept as text, since
// Kubernetes' own type admits values that then fail to decode.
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
	// Name of the pool. Renaming a pool replaces it.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// Count is the number of nodes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	Count int32 `json:"count"`

	// Roles of the nodes, such as master, data and ingest. Omitted, they do everything;
	// with an empty list they only coordinate. OpenShift knows master, client and data.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=63
	Roles []string `json:"roles,omitzero"`

	// Storage is each node's volume. Omitted, it is the operator's default.
	// +optional
	Storage *Storage `json:"storage,omitempty"`

	// Resources of each node's container.
	// +optional
	Resources *Resources `json:"resources,omitempty"`

	// Config holds settings for elasticsearch.yml or opensearch.yml. Not for OpenShift.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Config *runtime.RawExtension `json:"config,omitempty"`

	// Overrides are merged into the operator's own form of the pool.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Overrides *runtime.RawExtension `json:"overrides,omitempty"`
}

// Storage describes a node's volume.
type Storage struct {
	// Size can grow, except on OpenShift, and never shrink.
	Size Quantity `json:"size"`

	// ClassName is the StorageClass, which cannot change. Omitted, it is the cluster's default.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	ClassName string `json:"className,omitempty"`
}

// Resources are a container's compute resources.
type Resources struct {
	// Requests are the resources that a node is guaranteed.
	// +optional
	// +kubebuilder:validation:MaxProperties=16
	Requests map[string]Quantity `json:"requests,omitempty"`

	// Limits are the most that a node may use.
	// +optional
	// +kubebuilder:validation:MaxProperties=16
	Limits map[string]Quantity `json:"limits,omitempty"`
}
