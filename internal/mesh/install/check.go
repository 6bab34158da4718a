package install

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// Name returns the external name of the mesh with an Istio namespace and a revision.
func Name(namespace, revision string) string { return namespace + "/" + revision }

// CheckTrusted rejects a ControlPlane in a namespace that its config does not trust.
func CheckTrusted(trusted bool, namespace, config string) error {
	if trusted {
		return nil
	}
	return fault.Invalidf("a mesh has power over its whole cluster, so namespace %q must be in the trustedNamespaces of %s; ask for that, or name another config in providerConfigRef", namespace, config)
}

// CheckAdopted rejects an external name that a user has set, unless it is the Name that the spec installs.
func CheckAdopted(adopted, installs string) error {
	if adopted == "" || adopted == installs {
		return nil
	}
	return fault.Invalidf("the annotation %s is %q, but the spec installs %s (<Istio namespace>/<revision>); make them agree", meta.AnnotationKeyExternalName, adopted, installs)
}
