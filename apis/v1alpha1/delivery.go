package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TypeDelivered says whether every pod that uses the Secret has begun with its present credential.
const TypeDelivered xpv2.ConditionType = "Delivered"

const (
	// AnnotationReloadsSecrets, when "true" on a pod, says that it reads its Secrets again by
	// itself. It is then neither restarted nor waited for.
	AnnotationReloadsSecrets = Group + "/reloads-secrets"

	// AnnotationRestartedAt is the time, in RFC 3339, that the provider puts in a pod template to roll its pods.
	AnnotationRestartedAt = Group + "/restarted-at"
)

// LabelPublishedBy is on the Secret of a ServiceBinding or an Association, and has that kind as its value.
const LabelPublishedBy = Group + "/published-by"

// A ConsumerPolicy says what becomes of the pods that hold an old credential.
// +kubebuilder:validation:Enum=Restart;Wait
type ConsumerPolicy string

// The policies.
const (
	ConsumersRestart ConsumerPolicy = "Restart"
	ConsumersWait    ConsumerPolicy = "Wait"
)

// ConsumerSettings keep an old credential valid while a pod of the namespace holds it.
type ConsumerSettings struct {
	// Policy is Restart, to roll the workloads that use the Secret, or Wait, if something else does.
	Policy ConsumerPolicy `json:"policy"`

	// MaxWait is how long past the overlap a pod may keep an old credential valid. The default is 24h.
	// +optional
	MaxWait Duration `json:"maxWait,omitempty"`
}

// DeliveryStatus says whether pods still hold an older credential than the Secret.
type DeliveryStatus struct {
	// StalePods is how many do.
	StalePods int32 `json:"stalePods,omitempty"`

	// Since is when the Secret got its credential.
	Since *metav1.Time `json:"since,omitempty"`

	// Restarted are the workloads that have been restarted since then, while any pod is stale.
	// +listType=atomic
	Restarted []string `json:"restarted,omitempty"`

	// Completed is when none was left.
	Completed *metav1.Time `json:"completed,omitempty"`
}

// A BindingReference makes a resource a Provisioned Service for servicebinding.io.
type BindingReference struct {
	// Name of the Secret.
	Name string `json:"name"`
}
