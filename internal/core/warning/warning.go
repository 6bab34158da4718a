// Package warning finds what is legal in a resource of any kind, and likely not what the user
// wants. It makes no calls, so the controllers and the CLI give the same warnings.
package warning

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

// A Warning is a message about a field. The message can be read without the field.
type Warning struct{ Field, Message string }

type (
	// withCredential is a resource that publishes a credential.
	withCredential interface{ RotationPolicy() *v1alpha1.Rotation }
	// withConsumers is a resource on which others hold credentials.
	withConsumers interface{ GetConsumers() *v1alpha1.Consumers }
	// withWarnings is a resource whose kind has warnings of its own in the status.
	withWarnings interface{ Warnings() []string }
)

// Of returns the messages of OfSpec, and then the warnings in o's status.
func Of(o metav1.Object) []string {
	var messages []string
	for _, w := range OfSpec(o) {
		messages = append(messages, w.Message)
	}
	if w, ok := o.(withWarnings); ok {
		messages = append(messages, w.Warnings()...)
	}
	return messages
}

// OfSpec returns the warnings that follow from the metadata and the spec of a resource or a config.
func OfSpec(o metav1.Object) []Warning {
	warnings := annotationWarnings(o)
	if c, ok := o.(withCredential); ok {
		// Synced reports a schedule that does not parse.
		schedule, _ := rotation.ParsePolicy(c.RotationPolicy(), nil)
		for _, message := range schedule.Warnings() {
			warnings = append(warnings, Warning{Field: "spec.forProvider.rotation", Message: message})
		}
	}
	return warnings
}
