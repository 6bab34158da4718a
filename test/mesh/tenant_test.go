package mesh

import (
	"fmt"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// installRemote installs the profile for a remote cluster. That has no workload, and must
// still become Ready, even without the Update policy.
func (f *fixture) installRemote() *v1alpha1.ControlPlane {
	f.Helper()
	return f.install("remote", newer, `{profile: remote}`, func(cp *v1alpha1.ControlPlane) {
		cp.Spec.ManagementPolicies = xpv2.ManagementPolicies{"Observe", "Create", "Delete"}
	})
}

func testRemoteProfile(f *fixture) {
	f.start()
	f.installRemote()
	get(f, injector("istio-sidecar-injector"))
}

func TestTenantNeedsTrustToInstallAMesh(t *testing.T) {
	t.Parallel()
	f := shared(t)
	f.start()
	tenant := *f
	tenant.Env = f.Tenant(f.Namespace)
	trust := func(namespaces ...appstack.NamespacePattern) {
		f.Edit(f.config, func() { f.config.Spec.TrustedNamespaces = namespaces })
	}
	remote := tenant.installRemote()
	get(f, injector("istio-sidecar-injector"))

	trust()
	f.Await(remote, harness.Invalid("trustedNamespaces"))
	second := tenant.create("tenant", newer, `{revision: tenant}`)
	f.Await(second, harness.Invalid("trustedNamespaces"))
	f.checkAbsent(deployment("istiod-tenant"))
	tenant.remove(second)

	for name, claim := range map[string]change{
		"adopt":     annotated(meta.AnnotationKeyExternalName, istioSystem+"/default"),
		"observe":   func(cp *v1alpha1.ControlPlane) { cp.Spec.ManagementPolicies = xpv2.ManagementPolicies{"Observe"} },
		"take-over": annotated(appstack.AnnotationTakeOverFrom, f.mark("remote")),
	} {
		cp := tenant.create(name, newer, `{profile: remote}`, claim)
		f.Await(cp, harness.Invalid("trustedNamespaces"))
		tenant.Edit(cp, func() { cp.Finalizers = []string{managed.FinalizerName} })
		tenant.remove(cp)
		f.Check(harness.Diff("holders after "+name, []string{"remote"}, holders(get(f, injector("istio-sidecar-injector")))))
	}

	// A tenant that forges an inventory cannot make the provider delete what it lists.
	bystander := configMap(f.Namespace)
	f.Create(bystander)
	forged := &corev1.ConfigMap{ObjectMeta: f.Meta("appstack-mesh-" + owner.Mark(f.mark("remote")).Digest())}
	forged.Labels[install.Label] = "inventory"
	forged.Data = map[string]string{"inventory.json": fmt.Sprintf(`{"format": 1, "holder": {"mark": %q}, "objects": [{"kind": "ConfigMap", "version": "v1", "namespace": %q, "name": %q}]}`, f.mark("remote"), istioSystem, bystander.Name)}
	tenant.Create(forged)
	tenant.Annotate(remote, meta.AnnotationKeyExternalName, f.Namespace+"/default")
	tenant.remove(remote)
	get(f, bystander)
}
