package mesh

import (
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func observing(externalName string) change {
	return func(cp *v1alpha1.ControlPlane) {
		cp.Spec.ManagementPolicies = xpv2.ManagementPolicies{xpv2.ManagementActionObserve}
		meta.SetExternalName(cp, externalName)
	}
}

func (f *fixture) manage(cp *v1alpha1.ControlPlane) {
	f.Helper()
	f.Edit(cp, func() { cp.Spec.ManagementPolicies = xpv2.ManagementPolicies{"*"} })
	f.AwaitSettled(cp)
}

func TestDryRunNamesRemovals(t *testing.T) {
	t.Parallel()
	f := shared(t)
	f.start()
	const installed = `
revision: stable
components:
  pilot: {k8s: {nodeSelector: {pool: sys}}}
  ingressGateways:
  - name: istio-ingressgateway
    k8s: {serviceAnnotations: {internal: "true"}, service: {loadBalancerSourceRanges: [192.0.2.0/24]}}`
	f.installAsIstioctl(installed)
	f.awaitRunning("istiod-stable", ingress)

	cp := f.create("mesh", newer, installed, observing("istio-system/stable"))
	f.AwaitSettled(cp)

	f.setSpec(cp, `{revision: stable}`)
	f.Await(cp, harness.Not(upToDate, "", "bookkeeping"))
	lines := strings.Split(cp.GetCondition(upToDate).Message, "; ")
	f.Check(harness.Diff("the dry run's first lines", []string{
		"Deployment istio-system/istiod-stable spec.template.spec.nodeSelector: want none, have an entry",
		"Service istio-system/istio-ingressgateway metadata.annotations.internal: want none, have another",
		"Service istio-system/istio-ingressgateway spec.loadBalancerSourceRanges: want none, have a list of 1",
		"Deployment istio-system/istiod-stable: its pods restart",
	}, lines[:len(lines)-1]))

	f.manage(cp)
	f.Check(harness.Diff("the source ranges", nil, get(f, service(ingress)).Spec.LoadBalancerSourceRanges))
}

func TestDeletionTakesIstioctlsTags(t *testing.T) {
	t.Parallel()
	f := shared(t)
	f.start()
	old := f.install("old", newer, `{profile: minimal, revision: old}`)
	f.install("other", newer, `{profile: minimal, revision: other}`)
	f.applyTag(`{revision: old, values: {revisionTags: [prod]}}`)
	f.applyTag(`{revision: other, values: {revisionTags: [test]}}`)

	f.remove(old)
	f.checkAbsent(injector("istio-revision-tag-prod"), service("istiod-revision-tag-prod"))
	get(f, service("istiod-revision-tag-test"))
	f.install("new", newer, `{profile: minimal, revision: new, values: {revisionTags: [prod]}}`)
}

func TestGatewayThatIstioctlInstallsBesideUs(t *testing.T) {
	t.Parallel()
	f := shared(t)
	f.start()
	cp := f.install("mesh", newer, `{profile: minimal}`)

	f.tagAsIstioctl()
	f.AwaitGone(injector(defaultTag))
	f.AwaitGone(service("istiod-revision-tag-default"))
	f.AwaitSettled(cp)
	f.Check(harness.Diff("the injector's selector", nil, get(f, injector("istio-sidecar-injector")).Webhooks[0].ObjectSelector.MatchLabels))
}
