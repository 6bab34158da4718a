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
	meta.AddAnnotations(o, map[string]string{v1alpha1.AnnotationAccount: account})
}
