package operator

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// MaxCredentials bounds what one Association can put on a shared cluster.
const MaxCredentials = 64

// ErrTooManyCredentials refuses a credential beyond MaxCredentials.
var ErrTooManyCredentials = fault.Invalidf("an Association has at most %d credentials at once; shorten rotation.overlap, or rotate less often", MaxCredentials)

// CheckECKAccess rejects an Association that may not read ECK's own objects through a config. Whoever
// can edit a namespace of the provider's cluster can read its Secrets anyway. That does not hold in
// another cluster, so there the config must trust the namespace.
func CheckECKAccess(local, trusted bool, config string) error {
	if local || trusted {
		return nil
	}
	return fault.Invalidf("ECK's own objects in another Kubernetes cluster need this namespace in the trustedNamespaces of %s; ask for that, or point to a SearchCluster", config)
}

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
