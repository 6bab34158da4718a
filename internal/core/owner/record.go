package owner

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// UserExternalName returns o's external name if a user set it, and "" otherwise.
func UserExternalName(o metav1.Object) string {
	name := meta.GetExternalName(o)
	if name == o.GetAnnotations()[v1alpha1.AnnotationAssignedExternalName] {
		return ""
	}
	return name
}

// FollowExternalName points o's external name at its current object, unless a
// user set it.
func FollowExternalName(o metav1.Object, name string) {
	if UserExternalName(o) != "" {
		meta.RemoveAnnotations(o, v1alpha1.AnnotationAssignedExternalName)
		return
	}
	meta.SetExternalName(o, name)
	meta.AddAnnotations(o, map[string]string{v1alpha1.AnnotationAssignedExternalName: name})
}

// CheckAccount returns an error if account is not the one recorded on o, because
// "not found" in another account would not prove that o's object is gone.
func CheckAccount(o metav1.Object, account string) error {
	recorded := o.GetAnnotations()[v1alpha1.AnnotationAccount]
	if recorded == "" || recorded == account {
		return nil
	}
	return fault.Invalidf("this resource belongs to account %s, but its config now leads to account %s; restore the credentials, or remove the annotation %s to abandon whatever is in the first account", recorded, account, v1alpha1.AnnotationAccount)
}

// RecordAccount binds o to the account that holds, or is about to hold, its object.
func RecordAccount(o metav1.Object, account string) {
	if account != "" {
		meta.AddAnnotations(o, map[string]string{v1alpha1.AnnotationAccount: account})
	}
}

// CheckOwnerID returns an error if o's objects are marked with another ownerID than the claim's,
// because a search for the claim's mark would miss them. The annotation that says so can be
// forged, and a clone has it too, so it gives no right to those objects.
func (c Claim) CheckOwnerID(o metav1.Object) error {
	former, changed := c.formerMark(o)
	takingOver := c.Trusted && former == ParseMark(o.GetAnnotations()[v1alpha1.AnnotationTakeOverFrom])
	if !changed || takingOver || c.ReadOnly {
		return nil
	}
	recorded := o.GetAnnotations()[v1alpha1.AnnotationOwnerID]
	return fault.Invalidf("this resource's objects are marked with the ownerID %s, but its config has the ownerID %s; name a config with the first, or take them over from a trusted namespace with the annotation %s: %s, or remove the annotation %s to abandon them",
		recorded, c.ownerID, v1alpha1.AnnotationTakeOverFrom, former, v1alpha1.AnnotationOwnerID)
}

// RecordOwnerID records the claim's ownerID on o, unless objects are yet to be taken over from the last one.
func (c Claim) RecordOwnerID(o metav1.Object) {
	former, changed := c.formerMark(o)
	takenOver := string(former) == o.GetAnnotations()[v1alpha1.AnnotationTakenOver]
	if c.ownerID != "" && (!changed || takenOver) {
		meta.AddAnnotations(o, map[string]string{v1alpha1.AnnotationOwnerID: c.ownerID})
	}
}

// formerMark returns o's mark under the recorded ownerID, and whether the claim has another.
func (c Claim) formerMark(o metav1.Object) (mark Mark, changed bool) {
	recorded := o.GetAnnotations()[v1alpha1.AnnotationOwnerID]
	// A consumer whose target and config are gone has no ownerID.
	changed = recorded != "" && c.ownerID != "" && recorded != c.ownerID
	return NewMark(recorded, o.GetNamespace(), o.GetName()), changed
}
