package v1alpha1

import appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"

// A Grant lets Associations of other namespaces ask for certain rights on this cluster.
// +kubebuilder:validation:XValidation:rule="has(self.indices) || has(self.presets)",message="a grant needs indices or presets"
type Grant struct {
	// The namespaces that may ask for the rights. A * matches any run of characters.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	Namespaces []appstack.NamespacePattern `json:"namespaces"`

	// The indices and privileges that those namespaces may ask for. They may also ask for less.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	Indices []GrantedIndices `json:"indices,omitempty"`

	// The presets that those namespaces may ask for, each with its cluster privileges and its usual
	// indices.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	Presets []Preset `json:"presets,omitempty"`
}

// GrantedIndices are the rights on some indices that a Grant lends.
type GrantedIndices struct {
	// The names of the indices. A * matches any run of characters, and {namespace} stands for the
	// Association's namespace. Follow {namespace} with a dot or an underscore, so that one namespace
	// cannot match another's indices.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=255
	// +kubebuilder:validation:items:Pattern=`^([^,:|\\/$<>{}\s]|\{namespace\})+$`
	Patterns []string `json:"patterns"`

	// The privileges on those indices. Each includes the narrower ones, so write also grants
	// createDoc.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=10
	Privileges []IndexPrivilege `json:"privileges"`

	// Whether the patterns also match Elasticsearch's system indices. The default is false.
	// +optional
	AllowRestrictedIndices bool `json:"allowRestrictedIndices,omitempty"`
}
