package v1alpha1

import appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"

// A Grant lends rights on a SearchCluster to other namespaces. They still need the verb use, but not escalate.
// +kubebuilder:validation:XValidation:rule="has(self.indices) || has(self.presets)",message="a grant needs indices or presets"
type Grant struct {
	// Namespaces that get the rights. A * matches any run of characters.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	Namespaces []appstack.NamespacePattern `json:"namespaces"`

	// Indices that they may ask for, or for a part of.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	Indices []GrantedIndices `json:"indices,omitempty"`

	// Presets that they may ask for, with their cluster privileges and their usual indices.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	Presets []Preset `json:"presets,omitempty"`
}

// GrantedIndices are the rights on some indices that a Grant lends.
type GrantedIndices struct {
	// Patterns name the indices. A * matches any run of characters, and {namespace}
	// stands for the Association's namespace.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=255
	// +kubebuilder:validation:items:Pattern=`^([^,:|\\/$<>{}\s]|\{namespace\})+$`
	Patterns []string `json:"patterns"`

	// Privileges on those indices. Each lends the narrower ones too, as write does createDoc.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=10
	Privileges []IndexPrivilege `json:"privileges"`

	// AllowRestrictedIndices lends Elasticsearch's system indices too, where a pattern matches them.
	// +optional
	AllowRestrictedIndices bool `json:"allowRestrictedIndices,omitempty"`
}
