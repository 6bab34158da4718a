package mesh

import (
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestProtectedMeshIsKeptAndTakenUpAgain(t *testing.T) {
	t.Parallel()
	f := shared(t)
	f.start()
	publishing := func(cp *v1alpha1.ControlPlane) {
		cp.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: "mesh"}
	}
	cp := f.install("mesh", newer, `{}`, publishing, annotated(appstack.AnnotationProtected, "true"))
	gateway := get(f, &appsv1.Deployment{ObjectMeta: in(ingress)}).UID
	secret := get(f, &corev1.Secret{ObjectMeta: f.Meta("mesh")})
	f.Check(harness.Diff("the Secret's owners", nil, secret.OwnerReferences))

	f.setSpec(cp, `{profile: minimal}`)
	f.Await(cp, harness.Ready(), harness.Invalid("would delete", ingress, appstack.AnnotationProtected))
	f.Delete(cp)
	f.Await(cp, harness.Invalid(appstack.AnnotationProtected+" holds up the deletion"))
	f.Edit(cp, func() { cp.Spec.ManagementPolicies = xpv2.ManagementPolicies{xpv2.ManagementActionObserve} })
	f.AwaitGone(cp)

	f.install("mesh", newer, `{}`, publishing)
	f.Check(harness.Diff("the gateway", gateway, get(f, &appsv1.Deployment{ObjectMeta: in(ingress)}).UID))
	f.Check(harness.Diff("the Secret", secret.UID, f.AwaitSecret("mesh", harness.Strings(secret)).UID))
}
