package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

// Annotations that the provider keeps on a ServiceInstance.
const (
	// AnnotationProvisioned is the ID of the last instance that was seen ready. It
	// tells the loss of an instance from a create that failed.
	AnnotationProvisioned = Group + "/provisioned"

	// AnnotationUnconfirmed says which parameters an update sent, until an update
	// is seen to have succeeded. Then it is "none".
	AnnotationUnconfirmed = Group + "/unconfirmed"

	// AnnotationConfirmed holds the settings that the instance is known to have. Service
	// Manager can show an update's settings while it runs, and also after it has failed.
	AnnotationConfirmed = Group + "/confirmed"
)

// AnnotationCreateSent holds the time of a ServiceInstance's or a ServiceBinding's last
// create, and the object's name. After a restart it keeps a slow create from being repeated.
const AnnotationCreateSent = Group + "/create-sent"

// AnnotationOperation holds <object's ID>/operations/<ID> of a ServiceInstance's or a
// ServiceBinding's last create or delete. Service Manager keeps an operation after its object has
// gone, so a new login that sees it is for the same subaccount.
const AnnotationOperation = Group + "/operation"

// AnnotationZone is a digest of the identity zone, which stands for the subaccount, in the
// token that a ServiceInstance's or a ServiceBinding's last create was sent with.
const AnnotationZone = Group + "/zone"

// BrokerInput is what is passed on to the service's broker.
type BrokerInput struct {
	// An object of settings for the service, as the service's documentation lists them. An edit
	// updates a ServiceInstance in place, and rotates the credentials of a ServiceBinding.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Parameters *runtime.RawExtension `json:"parameters,omitempty"`

	// More parameters, from Secrets of this namespace. Each top-level key may come from only one
	// source, counting parameters. A change to one of the Secrets counts as an edit of the parameters.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	ParametersFrom []ParametersSource `json:"parametersFrom,omitempty"`
}

// A ParametersSource holds a JSON object of parameters.
type ParametersSource struct {
	// The Secret and key that hold a JSON object of parameters.
	SecretKeyRef SecretKeyRef `json:"secretKeyRef"`
}

// A SecretKeyRef names a key of a Secret in the resource's namespace.
type SecretKeyRef struct {
	// The name of the Secret, in this namespace.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// The key of the Secret that holds the JSON object.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key"`
}

// Labels are labels in Service Manager, where a key has several values.
// +kubebuilder:validation:MaxProperties=64
// +kubebuilder:validation:XValidation:rule="self.all(k, k.matches('^[A-Za-z0-9._-]{1,100}$'))",message="a label's key has 1 to 100 letters, digits, dots, dashes and underscores"
// +kubebuilder:validation:XValidation:rule="self.all(k, !k.matches('^(?i)(appstack_|(_clusterid|_namespace|_k8sname|subaccount_id)$)'))",message="the keys appstack_*, _clusterid, _namespace, _k8sname and subaccount_id are set by the provider or by SAP; leave them out"
type Labels map[string]LabelValues

// LabelValues are the values of one label.
// +kubebuilder:validation:MinItems=1
// +kubebuilder:validation:MaxItems=64
// +kubebuilder:validation:items:MaxLength=255
// +kubebuilder:validation:items:Pattern=`^[^\r\n]+$`
type LabelValues []string

// A Name is an object's name in Service Manager.
// +kubebuilder:validation:MaxLength=100
// +kubebuilder:validation:Pattern=`^[^\r\n]+$`
type Name string
