package owner

import (
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A Claim says which external objects a resource may manage.
type Claim struct {
	// Mark is on the objects that the resource owns.
	Mark Mark
	// TakeOver is the mark of an owner whose objects the user asked to take.
	TakeOver Mark
	// Adopt is the external name, if the user set it.
	Adopt string
	// Assigned is the external name, if the provider set it.
	Assigned string
	// Trusted allows adopting, observing and taking over at all.
	Trusted bool
	// ReadOnly means that nothing in the external system will be changed.
	ReadOnly bool

	ownerID string
}

// NewClaim returns mg's claim under a config.
func NewClaim(mg resource.Managed, ownerID string, trusted bool) Claim {
	c := Claim{
		Mark:     NewMark(ownerID, mg.GetNamespace(), mg.GetName()),
		TakeOver: ParseMark(mg.GetAnnotations()[v1alpha1.AnnotationTakeOverFrom]),
		Adopt:    UserExternalName(mg),
		Trusted:  trusted,
		ReadOnly: policy.ReadOnly(mg),
		ownerID:  ownerID,
	}
	if c.Adopt == "" {
		c.Assigned = meta.GetExternalName(mg)
	}
	if string(c.TakeOver) == mg.GetAnnotations()[v1alpha1.AnnotationTakenOver] {
		c.TakeOver = ""
	}
	return c
}

// CompleteTakeOver records a take-over as complete once the resource has objects, and all carry its own mark.
func (c Claim) CompleteTakeOver(mg resource.Managed, marks ...Mark) {
	allOurs := len(marks) > 0 && !slices.ContainsFunc(marks, func(m Mark) bool { return m != c.Mark })
	if c.TakeOver != "" && !c.ReadOnly && allOurs {
		meta.AddAnnotations(mg, map[string]string{v1alpha1.AnnotationTakenOver: string(c.TakeOver)})
	}
}

// Owns reports whether an object with this mark is the resource's, whatever its name.
func (c Claim) Owns(mark Mark) bool {
	takingOver := c.Trusted && mark == c.TakeOver
	return mark != "" && (mark == c.Mark || takingOver)
}

// Foreign reports whether an object with this mark is another owner's.
func (c Claim) Foreign(mark Mark) bool { return mark != "" && !c.Owns(mark) }

// Marks returns the marks that the resource Owns, with its own first.
func (c Claim) Marks() []Mark {
	return slices.Compact(slices.DeleteFunc([]Mark{c.Mark, c.TakeOver}, func(m Mark) bool { return !c.Owns(m) }))
}

// Admit decides whether the resource may treat as its own an object that it
// found by name. The noun, such as "Fargate profile", is used in the error.
func (c Claim) Admit(noun, name string, mark Mark) error {
	switch {
	case c.Owns(mark):
		return nil
	case !c.Trusted:
		// The message omits the mark, which would tell a tenant about other tenants.
		return fault.Invalidf("%s %q exists and was not created by this resource; choose another name, or ask for this namespace to be added to the ClusterProviderConfig's trustedNamespaces, which adopting, observing and taking over need", noun, name)
	case c.Adopt == name && (mark == "" || c.ReadOnly):
		return nil
	case mark != "":
		return fault.Invalidf("%s %q belongs to %s; choose another name, or take it over with the annotation %s: %s", noun, name, mark, v1alpha1.AnnotationTakeOverFrom, mark)
	default:
		return fault.Invalidf("%s %q exists and has no owner mark; choose another name, or adopt it with the annotation %s: %s (and remove the annotation %s, if it is there)", noun, name, meta.AnnotationKeyExternalName, name, v1alpha1.AnnotationAssignedExternalName)
	}
}

// Reclaim decides whether the resource may take back an object that its records name, and that
// has lost its mark. A tenant can forge those records. So it takes a trusted namespace, or
// proof on the object itself, such as a name that is derived from the resource's.
func (c Claim) Reclaim(noun, name string, proved bool) error {
	if c.Trusted || proved {
		return nil
	}
	return fault.Invalidf("%s %q has lost its owner mark; put the mark %s back on it, or ask for this namespace to be added to the ClusterProviderConfig's trustedNamespaces", noun, name, c.Mark)
}

// CheckTakeOver rejects a take-over annotation that would otherwise be ignored.
func (c Claim) CheckTakeOver() error {
	if c.TakeOver != "" && !c.Trusted {
		return fault.Invalidf("the annotation %s needs this namespace in the ClusterProviderConfig's trustedNamespaces; ask for that, or remove the annotation", v1alpha1.AnnotationTakeOverFrom)
	}
	return nil
}
