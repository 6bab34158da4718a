package validate

import (
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
	"github.com/providerappstack/provider-appstack/internal/lib/near"
)

// crossplaneAnnotations are those of Crossplane's that users write.
var crossplaneAnnotations = []string{meta.AnnotationKeyExternalName, meta.AnnotationKeyReconciliationPaused}

// checkAnnotations warns of Crossplane's keys when misspelt, and of values that do not do what they say.
func (r *report) checkAnnotations(mg live.Managed) {
	annotations := mg.GetAnnotations()
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if meant := meantOfCrossplane(key); meant != "" {
			r.warnf(annotationAt+key, "the annotation %s does nothing; did you mean %s?", key, meant)
		}
		if doubt := doubtAboutValue(mg, key); doubt != "" {
			r.warnf(annotationAt+key, "the annotation %s is %q, %s", key, annotations[key], doubt)
		}
	}
	for _, key := range crossplaneAnnotations {
		if _, isLabel := mg.GetLabels()[key]; isLabel {
			r.warnf("metadata.labels."+key, "the label %s does nothing; make it an annotation", key)
		}
	}
}

// meantOfCrossplane returns the annotation that a key was meant to be, or "".
func meantOfCrossplane(key string) string {
	if slices.Contains(crossplaneAnnotations, key) {
		return ""
	}
	for _, known := range crossplaneAnnotations {
		if key == strings.TrimPrefix(known, "crossplane.io/") {
			return known
		}
	}
	return near.Name(key, crossplaneAnnotations)
}

// doubtAboutValue says what an annotation's value does, if that is likely not what it was meant to do.
func doubtAboutValue(mg live.Managed, key string) string {
	value := strings.ToLower(strings.TrimSpace(mg.GetAnnotations()[key]))
	switch {
	case key == meta.AnnotationKeyReconciliationPaused && !meta.IsPaused(mg) && value != "false":
		return `which pauses nothing; only "true" does`
	case key == v1alpha1.AnnotationAdoptSecret && !secret.Adopts(mg) && value != "false":
		return `which takes over no Secret; only "true" does`
	case key == v1alpha1.AnnotationProtected && policy.Protected(mg) && near.Name(value, []string{"false"}) != "":
		return `which protects the resource; write "false" to lift that`
	case key == v1alpha1.AnnotationTakeOverFrom && strings.Count(value, "/") < 2:
		return "which is no owner mark; write <ownerID>/<namespace>/<name>"
	default:
		return ""
	}
}
