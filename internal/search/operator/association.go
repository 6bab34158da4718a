package operator

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// CheckAnnotations rejects those that an Association cannot follow with a type of credential.
func CheckAnnotations(a *v1alpha1.Association, claim owner.Claim, t v1alpha1.CredentialType) error {
	rotationRequested := a.Annotations[appstack.AnnotationRevoke] != "" || a.Annotations[appstack.AnnotationRotate] != ""
	switch {
	case claim.Adopt != "":
		return fault.Invalidf("an Association adopts nothing, since passwords and keys cannot be read back; remove the annotation %s", meta.AnnotationKeyExternalName)
	case t == v1alpha1.CredentialPassThrough && rotationRequested:
		return fault.Invalidf("a login that is passed through cannot be rotated or revoked here; change it in the target's Secret, and remove the annotations %s and %s", appstack.AnnotationRotate, appstack.AnnotationRevoke)
	default:
		return nil
	}
}

// CheckSharedKeys rejects a key that two of a cluster's sharedSecrets have. title names the cluster.
func CheckSharedKeys(title string, secrets []v1alpha1.SharedSecret) error {
	seen := map[string]bool{}
	for _, shared := range secrets {
		for _, key := range shared.Keys {
			if seen[key] {
				return fault.Invalidf("%s shares the key %q twice; ask for its sharedSecrets to be corrected", title, key)
			}
			seen[key] = true
		}
	}
	return nil
}
