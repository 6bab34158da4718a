package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ProviderConfigStatus says whether a config's credentials work, and how many resources use it.
type ProviderConfigStatus struct {
	xpv2.ProviderConfigStatus `json:",inline"`

	// The metadata.generation that the provider last checked.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// The result of logging in with spec.aws.
	AWS *SectionStatus `json:"aws,omitempty"`

	// The result of logging in with spec.serviceManager.
	ServiceManager *SectionStatus `json:"serviceManager,omitempty"`

	// The result of logging in with spec.kubernetes.
	Kubernetes *SectionStatus `json:"kubernetes,omitempty"`

	// The sections whose login fails, each with its Secret.
	Failing string `json:"failing,omitempty"`

	// The earliest time at which the credentials of any section expire.
	Expires *metav1.Time `json:"expires,omitempty"`
}

// A SectionState says whether the credentials of a section work.
type SectionState string

// The states of a section.
const (
	SectionReady       SectionState = "Ready"
	SectionChecking    SectionState = "Checking"
	SectionInvalid     SectionState = "Invalid"
	SectionUnreachable SectionState = "Unreachable"
)

// SectionStatus is the result of logging in with one section of a config.
type SectionStatus struct {
	// Ready if the login works, or Checking until the first check ends. Invalid means that you must
	// correct the Secret or the credentials. Unreachable means that the external system does not
	// answer, fails or throttles.
	State SectionState `json:"state,omitempty"`

	// Why the login fails.
	Message string `json:"message,omitempty"`

	// The Secret that holds the credentials, as <namespace>/<name>.
	Secret string `json:"secret,omitempty"`

	// The user, role or client that the provider is logged in as.
	Identity string `json:"identity,omitempty"`

	// When the credentials in the Secret expire, if they state an end.
	Expires *metav1.Time `json:"expires,omitempty"`
}
