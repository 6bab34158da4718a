package v1alpha1

// MaxConsumers is how many consumers a status names.
const MaxConsumers = 20

// Consumers are the resources that hold a credential on another.
type Consumers struct {
	// Count is how many there are.
	Count int32 `json:"count"`

	// First are the first 20 of them, by namespace and name.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=20
	First []Consumer `json:"first"`
}

// A Consumer is a resource that holds a credential on another.
type Consumer struct {
	// Namespace of the resource.
	Namespace string `json:"namespace"`

	// Name of the resource.
	Name string `json:"name"`
}
