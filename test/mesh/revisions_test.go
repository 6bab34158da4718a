package mesh

import (
	"fmt"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func injectedBy(c *admissionv1.MutatingWebhookConfiguration) string {
	return c.Webhooks[0].ClientConfig.Service.Name
}

func validatedBy(c *admissionv1.ValidatingWebhookConfiguration) string {
	return c.Webhooks[0].ClientConfig.Service.Name
}

func cniImage(d *appsv1.DaemonSet) string { return d.Spec.Template.Spec.Containers[0].Image }

// TestCanary has a canary that takes the CNI and the gateway at once. Other installers were
// reported to remove the CNI with the old revision, and to leave the default validator pointing at it.
func TestCanary(t *testing.T) {
	t.Parallel()
	testCanary(shared(t))
}

func testCanary(f *fixture) {
	f.start(polling())
	spec := `{revision: %s, components: {cni: {enabled: true}}}`
	old := f.install("old", older, fmt.Sprintf(spec, "old"), asDefault(true))
	balancer := get(f, service(ingress))
	tag := get(f, injector(defaultTag))
	pod := f.addProxy("app", "old")

	fixImage := f.sim.BreakImage("docker.io/istio/pilot:" + newer)
	canary := f.create("new", newer, fmt.Sprintf(spec, "new"), asDefault(true))
	await(f, deployment(ingress), []string{"old", "new"}, func(d *appsv1.Deployment) []string { return holders(d) })
	f.Await(canary, harness.Not(ready, "", "ImagePullBackOff"))
	f.Check(harness.Diff("the gateway, while the canary fails", "docker.io/istio/proxyv2:"+older, image(get(f, deployment(ingress)))))
	fixImage()
	f.Await(canary, harness.Ready(), harness.Waiting(f.mark("old")+" to release"))
	f.Check(harness.Diff("the gateway", "docker.io/istio/proxyv2:"+newer, image(get(f, deployment(ingress)))))
	f.Check(harness.Diff("the tag", "istiod-old", injectedBy(get(f, injector(defaultTag)))))
	f.Check(harness.Diff("the validator", "istiod-old", validatedBy(get(f, defaultValidator()))))

	cni := get(f, &appsv1.DaemonSet{ObjectMeta: in("istio-cni-node")})
	f.Delete(cni)
	await(f, cni, 1, func(d *appsv1.DaemonSet) int32 { return d.Status.NumberReady })
	f.Check(harness.Diff("the restored CNI's generation", 1, cni.Generation))
	f.Check(harness.Diff("the restored CNI", "docker.io/istio/install-cni:"+newer, cniImage(cni)))
	f.Check(harness.Diff("its holders", 2, len(holders(cni))))

	f.Edit(old, func() { asDefault(false)(old) })
	await(f, injector(defaultTag), "istiod-new", injectedBy)
	await(f, defaultValidator(), "istiod-new", validatedBy)
	f.Check(harness.Diff("the tag, which must never be absent", tag.UID, get(f, injector(defaultTag)).UID))
	f.checkNoWrites(old, canary)
	f.Check(harness.Diff("attached proxies", 1, old.Status.AtProvider.AttachedProxies))

	f.Delete(old)
	f.Await(old, harness.Waiting("of which there are 1"))
	f.Delete(pod)
	f.AwaitGone(old)
	f.AwaitSettled(canary)
	f.checkAbsent(deployment("istiod-old"), injector("istio-sidecar-injector-old"))
	now := get(f, service(ingress))
	f.Check(harness.Diff("the load balancer", string(balancer.UID)+balancer.Spec.ClusterIP, string(now.UID)+now.Spec.ClusterIP))
	f.Check(harness.Diff("its holders", []string{"new"}, holders(now)))
	f.Check(harness.Diff("the CNI", cni.UID, get(f, cni.DeepCopy()).UID))
	get(f, &corev1.ServiceAccount{ObjectMeta: in("istio-reader-service-account")})
}

// TestDefaultRevision starts from an istiod with no revision. A validator that outlives its
// revision was reported to block all Istio config.
func TestDefaultRevision(t *testing.T) {
	t.Parallel()
	f := shared(t)
	f.start()
	plain := f.install("plain", newer, `{profile: minimal}`)
	a := f.create("a", newer, `{profile: minimal, revision: a}`, asDefault(true))
	f.Await(a, harness.Ready(), harness.Waiting(f.mark("plain")+" to release"))
	f.checkAbsent(injector(defaultTag))

	f.Edit(plain, func() { asDefault(false)(plain) })
	f.AwaitSettled(plain, a)
	f.Check(harness.Diff("the tag", "istiod-a", injectedBy(get(f, injector(defaultTag)))))
	f.Check(harness.Diff("the old injector's selector", "never-match", get(f, injector("istio-sidecar-injector")).Webhooks[0].ObjectSelector.MatchLabels["istio.io/deactivated"]))

	config := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "networking.istio.io/v1", "kind": "VirtualService", "spec": map[string]any{}}}
	config.SetNamespace(f.Namespace)
	config.SetName("app")
	// A tag that istioctl made must go with its revision, or it would call a missing Service.
	unmanagedTag := injector("istio-revision-tag-prod")
	unmanagedTag.Labels = map[string]string{render.LabelRevision: "a", render.LabelTag: "prod"}
	unmanagedTag.Webhooks = get(f, injector("istio-sidecar-injector-a")).Webhooks
	f.Create(unmanagedTag)
	f.remove(a)
	f.checkAbsent(defaultValidator(), injector(defaultTag), unmanagedTag)
	f.Eventually(func() string {
		if err := f.Client.Create(f.Context(), config); err != nil {
			return err.Error()
		}
		return ""
	})
}

// TestProxiesKeepTheirIstiod deletes the default revision first, and then turns istiod off in its successor.
func TestProxiesKeepTheirIstiod(t *testing.T) {
	t.Parallel()
	f := shared(t)
	f.start(polling())
	const spec = `{revision: %s, components: {ingressGateways: [{name: edge, enabled: true, k8s: {service: {ports: [{name: web, port: 8080}]}}}]}}`
	a := f.install("a", newer, fmt.Sprintf(spec, "a"), asDefault(true))
	b := f.create("b", newer, fmt.Sprintf(spec, "b"), asDefault(true))
	f.Await(b, harness.Ready(), harness.Waiting(f.mark("a")+" to release"))
	pod := f.addProxy("old", "a")
	f.Delete(a)
	await(f, injector(defaultTag), "istiod-b", injectedBy)
	f.AwaitSettled(b)
	f.Await(a, harness.Waiting("of which there are 1"))
	f.Delete(pod)
	f.AwaitGone(a)
	f.checkNoWrites(b)

	f.addProxy("new", "b")
	f.setSpec(b, `{revision: b, profile: minimal, components: {pilot: {enabled: false}}}`)
	f.Await(b, harness.Waiting("of which there are 1"))
	get(f, deployment("istiod-b"))
	get(f, injector("istio-sidecar-injector-b"))
	f.Edit(b, func() { b.Spec.ForProvider.Force = true })
	f.AwaitGone(deployment("istiod-b"))
}

// TestTwoOwnersOfARevision covers a race, a take-over, and the report of one spec pruning another's objects.
func TestTwoOwnersOfARevision(t *testing.T) {
	t.Parallel()
	f := shared(t)
	f.start()
	winner, loser := f.create("one", newer, `{profile: minimal}`), f.create("two", newer, `{profile: minimal}`)
	await(f, deployment("istiod"), 1, func(d *appsv1.Deployment) int { return len(holders(d)) })
	if holders(get(f, deployment("istiod")))[0] == loser.Name {
		winner, loser = loser, winner
	}
	f.AwaitSettled(winner)
	f.Await(loser, harness.Invalid("belongs to "+f.mark(winner.Name), "take-over-from"), harness.Not(ready, ""))
	istiod := get(f, deployment("istiod"))

	edge := f.install("edge", newer, `{profile: empty, components: {ingressGateways: [{name: edge, enabled: true}]}}`)
	f.setSpec(edge, `{profile: empty, components: {ingressGateways: [{name: rim, enabled: true}]}}`)
	f.AwaitSettled(edge)
	f.checkAbsent(deployment("edge"))
	f.remove(edge)
	f.remove(loser)
	f.checkAbsent(deployment("rim"))

	successor := f.install("successor", newer, `{profile: minimal}`, annotated(appstack.AnnotationTakeOverFrom, f.mark(winner.Name)))
	await(f, successor, f.mark(winner.Name), func(cp *v1alpha1.ControlPlane) string { return cp.Annotations[appstack.AnnotationTakenOver] })
	f.Await(winner, harness.Invalid("belongs to "+f.mark("successor")))
	f.remove(winner)
	now := get(f, deployment("istiod"))
	f.Check(harness.Diff("istiod", istiod.UID, now.UID))
	f.Check(harness.Diff("its holders", []string{"successor"}, holders(now)))
}
