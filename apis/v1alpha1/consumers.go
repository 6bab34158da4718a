package v1alpha1

// MaxConsumers is how many consumers a status names.
const MaxConsumers = 20

// Consumers are the resources that hold a credential on another.
type Consumers struct {
	// The number of resources that hold a credential, in all namespaces.
	Count int32 `json:"count"`

	// The first 20 of those resources, ordered by namespace and name.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=20
	First []Consumer `json:"first"`
}

// A Consumer is a ServiceBinding or an Association that holds a credential on this resource.
type Consumer struct {
	// The namespace of the resource.
	Namespace string `json:"namespace"`

	// The name of the resource.
	Name string `json:"name"`
}
