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
	// What to do about pods that still hold the old credential. Restart makes the provider restart
	// their Deployments, StatefulSets, DaemonSets and Argo Rollouts. Wait leaves the restart to you or
	// another tool.
	Policy ConsumerPolicy `json:"policy"`

	// How long after the overlap the old credential stays valid for pods that still hold it. The
	// default is 24h.
	// +optional
	MaxWait Duration `json:"maxWait,omitempty"`
}

// DeliveryStatus says whether pods still hold an older credential than the Secret.
type DeliveryStatus struct {
	// The number of pods that still hold an older credential than the Secret does.
	StalePods int32 `json:"stalePods,omitempty"`

	// When the Secret got its current credential.
	Since *metav1.Time `json:"since,omitempty"`

	// The workloads that the provider has restarted for the current credential. They are listed while
	// any pod holds an older one.
	// +listType=atomic
	Restarted []string `json:"restarted,omitempty"`

	// When the last pod with an older credential was gone.
	Completed *metav1.Time `json:"completed,omitempty"`
}

// A BindingReference makes a resource a Provisioned Service for servicebinding.io.
type BindingReference struct {
	// The name of the Secret.
	Name string `json:"name"`
}
