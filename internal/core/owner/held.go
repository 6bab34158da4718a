package owner

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// Holds reports whether mg has an object already, and is not just now adopting it, taking it
// over or starting to observe it. inStatus says that mg's status describes that object.
func (c Claim) Holds(mg resource.Managed, mark Mark, inStatus bool) bool {
	// An observer records no account, so its first write counts as an adoption.
	hasManaged := mg.GetAnnotations()[v1alpha1.AnnotationAccount] != ""
	return mark == c.Mark || (inStatus && (c.ReadOnly || hasManaged))
}
