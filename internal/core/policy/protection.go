package policy

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// Protected reports whether a resource's external object may be neither deleted nor replaced. Any
// value but a plain no protects, so that a typo destroys nothing. cluster/admission-protected*.yaml
// have the same rule.
func Protected(mg metav1.Object) bool {
	value, annotated := mg.GetAnnotations()[v1alpha1.AnnotationProtected]
	value = strings.ToLower(strings.TrimSpace(value))
	return annotated && !slices.Contains([]string{"false", "no", "off", "0"}, value)
}
