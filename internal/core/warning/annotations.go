package warning

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/near"
)

// An annotationUse says which kinds heed one of the annotations that users set.
type annotationUse int

const (
	everyKind annotationUse = iota
	credentialKinds
	credentialKindsAndTargets
)

var userAnnotations = map[string]annotationUse{
	v1alpha1.AnnotationTakeOverFrom: everyKind,
	v1alpha1.AnnotationProtected:    everyKind,
	v1alpha1.AnnotationRotate:       credentialKinds,
	v1alpha1.AnnotationRevoke:       credentialKinds,
	v1alpha1.AnnotationRotateBefore: credentialKindsAndTargets,
	v1alpha1.AnnotationRevokeBefore: credentialKindsAndTargets,
	v1alpha1.AnnotationRotateReason: credentialKindsAndTargets,
	v1alpha1.AnnotationRevokeReason: credentialKindsAndTargets,
	v1alpha1.AnnotationAdoptSecret:  credentialKinds,
	v1alpha1.AnnotationLastRotation: credentialKinds,
}

// keptAnnotations are the provider's own. So are those of each kind's API group.
var keptAnnotations = []string{
	v1alpha1.AnnotationAccount, v1alpha1.AnnotationOwnerID, v1alpha1.AnnotationAssignedExternalName,
	v1alpha1.AnnotationTakenOver, v1alpha1.AnnotationResolvedReferences, v1alpha1.AnnotationTargetConfig,
}

// annotationWarnings names the annotations and labels that were meant for the provider, and do nothing.
func annotationWarnings(o metav1.Object) []Warning {
	_, hasCredential := o.(withCredential)
	isTarget := passesOnCutoffs(o)
	var warnings []Warning
	for key := range o.GetAnnotations() {
		if message := checkAnnotation(key, hasCredential, isTarget); message != "" {
			warnings = append(warnings, Warning{Field: "metadata.annotations." + key, Message: message})
		}
	}
	for _, key := range []string{v1alpha1.AnnotationRevokeBefore, v1alpha1.AnnotationRotateBefore} {
		// A resource with a credential reports this in Synced.
		if _, err := rotation.ParseCutoff(o.GetAnnotations(), key, "this resource"); err != nil && isTarget {
			warnings = append(warnings, Warning{Field: "metadata.annotations." + key, Message: err.Error()})
		}
	}
	for key := range o.GetLabels() {
		if _, known := userAnnotations[key]; known {
			warnings = append(warnings, Warning{Field: "metadata.labels." + key, Message: fmt.Sprintf("the label %s does nothing; make it an annotation", key)})
		}
	}
	slices.SortFunc(warnings, func(a, b Warning) int { return strings.Compare(a.Message, b.Message) })
	return warnings
}

// passesOnCutoffs reports whether revoke-before and rotate-before on o cover others' credentials.
func passesOnCutoffs(o metav1.Object) bool {
	switch o.(type) {
	case withConsumers, *v1alpha1.ProviderConfig, *v1alpha1.ClusterProviderConfig:
		return true
	default:
		return false
	}
}

func checkAnnotation(key string, hasCredential, isTarget bool) string {
	use, known := userAnnotations[key]
	switch {
	case known && use == credentialKinds && !hasCredential:
		return fmt.Sprintf("the annotation %s does nothing on this kind; put it on a ServiceBinding or an Association", key)
	case known && use == credentialKindsAndTargets && !hasCredential && !isTarget:
		return fmt.Sprintf("the annotation %s does nothing on this kind; put it on a ServiceBinding, an Association, their target or a config", key)
	case known, slices.Contains(keptAnnotations, key):
		return ""
	}
	if meant := meantAnnotation(key); meant != "" {
		return fmt.Sprintf("the annotation %s does nothing; did you mean %s?", key, meant)
	}
	if strings.HasPrefix(key, v1alpha1.Group+"/") {
		return fmt.Sprintf("the annotation %s does nothing, since this version of the provider does not know it", key)
	}
	return ""
}

// meantAnnotation returns the annotation that a key with a misspelt domain or name was meant to be, or "".
func meantAnnotation(key string) string {
	domain, name, _ := strings.Cut(key, "/")
	// The first test spares the second for the annotations that every resource has.
	if domain == "crossplane.io" || !isOurDomain(domain) {
		return ""
	}
	var names []string
	for known := range maps.Keys(userAnnotations) {
		names = append(names, strings.TrimPrefix(known, v1alpha1.Group+"/"))
	}
	if !slices.Contains(names, name) {
		name = near.Name(name, names)
	}
	if name == "" {
		return ""
	}
	return v1alpha1.Group + "/" + name
}

func isOurDomain(domain string) bool {
	return strings.Contains(strings.ToLower(domain), "appstack") || near.Name(domain, []string{v1alpha1.Group}) != ""
}
