package mesh

import (
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

const harmfulSpec = `{profile: minimal, meshConfig: {meshMTLS: {minProtocolVersion: TLSv1_3}}}`

// checkRepairedWhileRefused wants a deleted and an edited object restored, and the refusal kept.
func (f *fixture) checkRepairedWhileRefused(cp *v1alpha1.ControlPlane, says ...string) {
	f.Helper()
	f.Await(cp, harness.Invalid(says...))
	f.Check(harness.Diff("Ready", corev1.ConditionTrue, cp.GetCondition(xpv2.TypeReady).Status))

	deleted := get(f, service("istiod"))
	f.Delete(deleted)
	await(f, service("istiod"), true, func(s *corev1.Service) bool { return s.UID != deleted.UID })
	istiod := get(f, deployment("istiod"))
	want := image(istiod)
	f.Edit(istiod, func() { istiod.Spec.Template.Spec.Containers[0].Image = "edited" })
	await(f, deployment("istiod"), want, image)

	f.Await(cp, harness.Invalid(says...))
	f.Eventually(func() string {
		return harness.Diff("Ready", corev1.ConditionTrue, get(f, cp).GetCondition(xpv2.TypeReady).Status)
	})
}

func TestRefusedEditLeavesTheMeshRepaired(t *testing.T) {
	t.Parallel()
	f := shared(t)
	f.start()
	cp := f.install("mesh", newer, `{profile: minimal}`)
	before := get(f, configMap("istio")).ResourceVersion

	f.Edit(cp, func() { cp.Spec.ForProvider.Version = "1.99.0" })
	f.checkRepairedWhileRefused(cp, "no such archive")

	f.Edit(cp, func() {
		cp.Spec.ForProvider = v1alpha1.ControlPlaneParameters{Version: newer, Force: true, IstioOperator: operator(harmfulSpec)}
	})
	f.restart()
	f.checkRepairedWhileRefused(cp, "minProtocolVersion", "would drop the whole meshConfig")
	f.Check(harness.Diff("the mesh config's resourceVersion", before, get(f, configMap("istio")).ResourceVersion))

	f.setSpec(cp, `{profile: minimal}`)
	f.AwaitSettled(cp)
}

// asAcceptedByOlderRelease leaves a resource as a release with fewer checks would have: with a spec
// that is refused today, a status that calls it applied, and no record of an accepted spec.
func (f *fixture) asAcceptedByOlderRelease(cp *v1alpha1.ControlPlane, spec string) {
	f.Helper()
	f.provider.Stop()
	f.Edit(cp, func() {
		cp.Spec.ForProvider.IstioOperator = operator(spec)
		delete(cp.Annotations, v1alpha1.AnnotationAccepted)
	})
	for i := range cp.Status.Conditions {
		cp.Status.Conditions[i].ObservedGeneration = cp.Generation
	}
	f.Must(f.Client.Status().Update(f.Context(), cp))
	f.start()
}

func TestSpecThatAnOlderReleaseAccepted(t *testing.T) {
	t.Parallel()
	f := shared(t)
	f.start()
	cp := f.install("mesh", newer, `{profile: minimal}`)

	// The stand-in's charts read neither of these fields into istiod's Deployment or Service.
	f.asAcceptedByOlderRelease(cp, harmfulSpec)
	f.checkRepairedWhileRefused(cp, "already runs", "minProtocolVersion")

	f.setSpec(cp, `{profile: minimal}`)
	f.AwaitSettled(cp)
	const harmless = `profile: minimal, meshConfig: {extensionProviders: [{name: a, zipkin: {service: z}}]}`
	f.asAcceptedByOlderRelease(cp, "{"+harmless+"}")
	f.Eventually(func() string { return harness.Diff("warnings", 1, len(get(f, cp).Status.AtProvider.Warnings)) })
	f.setSpec(cp, "{"+harmless+", hub: example.org/istio}")
	f.AwaitSettled(cp)
	f.Check(harness.Diff("warnings", 1, len(cp.Status.AtProvider.Warnings)))
	f.setSpec(cp, "{"+harmless+", profle: demo}")
	f.Await(cp, harness.Invalid("profle"))
}

func TestRestoredSpecThatAlreadyRuns(t *testing.T) {
	t.Parallel()
	f := shared(t)
	f.start()
	// With force, the mesh runs on a spec that today's checks refuse.
	const harmless = `{profile: minimal, meshConfig: {extensionProviders: [{name: a, zipkin: {service: z}}]}}`
	cp := f.install("mesh", newer, harmless, func(cp *v1alpha1.ControlPlane) { cp.Spec.ForProvider.Force = true })

	f.provider.Stop()
	f.Edit(cp, func() {
		cp.Spec.ForProvider.Force = false
		cp.Annotations = nil
	})
	cp.Status = v1alpha1.ControlPlaneStatus{}
	f.Must(f.Client.Status().Update(f.Context(), cp))
	f.start()
	f.AwaitSettled(cp)
	f.Check(harness.Diff("warnings", 1, len(cp.Status.AtProvider.Warnings)))
}
