package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ProviderConfigStatus says whether a config's credentials work, and how many resources use it.
type ProviderConfigStatus struct {
	xpv2.ProviderConfigStatus `json:",inline"`

	// ObservedGeneration is the generation that was checked.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// AWS is the result of checking that section.
	AWS *SectionStatus `json:"aws,omitempty"`

	// ServiceManager is the result of checking that section.
	ServiceManager *SectionStatus `json:"serviceManager,omitempty"`

	// Kubernetes is the result of checking that section.
	Kubernetes *SectionStatus `json:"kubernetes,omitempty"`

	// Failing names the sections that fail, each with its Secret.
	Failing string `json:"failing,omitempty"`

	// Expires is when the first of the sections' credentials expires.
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
	// State is Ready, Checking, Invalid if a person must act, or Unreachable if the
	// external system gives no verdict.
	State SectionState `json:"state,omitempty"`

	// Message says what fails.
	Message string `json:"message,omitempty"`

	// Secret holds the credentials, as <namespace>/<name>.
	Secret string `json:"secret,omitempty"`

	// Identity is whom the provider is logged in as.
	Identity string `json:"identity,omitempty"`

	// Expires is when the credentials in the Secret expire, if they say so.
	Expires *metav1.Time `json:"expires,omitempty"`
}
