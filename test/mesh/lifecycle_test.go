package mesh

import (
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/test/harness"
)

const planted = "planted-in-values"

// TestLifecycle installs, repairs, upgrades and deletes one mesh. Its provider never polls,
// so a watch triggers each repair. It covers bugs reported against other installers: a fight
// with istiod over failurePolicy, unnoticed drift and rollouts, a gateway that starts too
// early, and a deletion that hangs.
func TestLifecycle(t *testing.T) {
	t.Parallel()
	istio := defaultIstio(t)
	testLifecycle(newFixture(newCluster(t), istio))
}

func testLifecycle(f *fixture) {
	f.start()
	f.Plant(planted)
	cp := f.installInStages()
	f.repair(cp)
	f.upgrade(cp)

	f.Log("deleting, with an invalid spec and no archive")
	pods := []*corev1.Pod{f.addProxy("one", "default"), f.addProxy("two", "default")}
	f.addProxy("another-revisions", "other")
	f.mirror.Close()
	f.restart()
	f.setSpec(cp, `{profile: nonsense}`)
	f.Await(cp, harness.Ready(), harness.Not(xpv2.TypeSynced, "", "cannot use "+f.mirror.URL))
	f.Delete(cp)
	f.Await(cp, harness.Waiting("attached proxies, of which there are 2", f.Namespace+"/one"))
	get(f, injector("istio-sidecar-injector"))
	for _, pod := range pods {
		f.Delete(pod)
	}
	f.AwaitGone(cp)
	f.checkRemoved()
	f.checkOrder("DELETE /deployments/"+ingress, "DELETE /istio-sidecar-injector$", "DELETE /istiod-default-validator", "DELETE /services/istiod$", "DELETE /configmaps/appstack-mesh-")
	get(f, &corev1.Secret{ObjectMeta: in("istio-ca-secret")})
	get(f, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: istioSystem}})
	f.Check(harness.Diff("CRDs left", f.istio.crds, len(f.meshObjects())))
}

func (f *fixture) installInStages() *v1alpha1.ControlPlane {
	f.Log("installing")
	fixImage := f.sim.BreakImage("docker.io/istio/pilot:" + older)
	cp := f.create("mesh", older, `{values: {global: {network: west}, pilot: {env: {TOKEN: `+planted+`}}}}`, func(cp *v1alpha1.ControlPlane) {
		cp.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: "mesh"}
	})
	f.Await(cp, harness.Not(ready, "", "Pilot: Deployment istio-system/istiod has 0 of 1", "is in ImagePullBackOff", "waiting for Pilot"), harness.Waiting("Pilot to be healthy"))
	f.checkAbsent(deployment(ingress), service(ingress))
	f.Check(harness.Diff("failurePolicy", admissionv1.Ignore, *get(f, defaultValidator()).Webhooks[0].FailurePolicy))
	fixImage()
	f.AwaitSettled(cp)

	f.Check(harness.Diff("status", v1alpha1.ControlPlaneObservation{Version: older, Revision: "default", Components: []v1alpha1.Component{
		{Name: "Base", Status: "Healthy"}, {Name: "Pilot", Status: "Healthy"}, {Name: "IngressGateways/" + ingress, Status: "Healthy"},
	}}, cp.Status.AtProvider))
	f.Check(harness.Diff("external name", "istio-system/default", cp.Annotations["crossplane.io/external-name"]))
	f.Check(harness.Diff("network", "west", get(f, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: istioSystem}}).Labels["topology.istio.io/network"]))
	f.AwaitSecret("mesh", map[string]string{"namespace": istioSystem, "revision": "default"})
	f.checkOrder("POST /namespaces$", "PATCH /configmaps/appstack-mesh-", "PATCH /customresourcedefinitions/", "PATCH /deployments/istiod", "PATCH /deployments/"+ingress)
	return cp
}

// checkRepair makes an edit, and waits until read returns what it returned before.
func checkRepair[T client.Object, V any](f *fixture, o T, read func(T) V, edit func(T)) {
	f.Helper()
	want := read(get(f, o))
	f.Edit(o, func() { edit(o) })
	if harness.Diff("", want, read(o)) == "" {
		f.Fatalf("the edit of %s changed nothing", o.GetName())
	}
	await(f, o, want, read)
}

func (f *fixture) repair(cp *v1alpha1.ControlPlane) {
	f.Log("repairing")
	f.Delete(service("istiod"))
	await(f, service("istiod"), []string{"mesh"}, func(s *corev1.Service) []string { return holders(s) })
	checkRepair(f, configMap("istio"), func(c *corev1.ConfigMap) string { return c.Data["mesh"] }, func(c *corev1.ConfigMap) { c.Data["mesh"] = planted })
	checkRepair(f, configMap("istio"), func(c *corev1.ConfigMap) []string { return holders(c) }, func(c *corev1.ConfigMap) { c.Labels, c.Annotations = nil, nil })
	inventory := configMap("appstack-mesh-" + owner.Mark(f.mark("mesh")).Digest())
	checkRepair(f, inventory, func(c *corev1.ConfigMap) int { return len(c.Labels) + len(c.Data) }, func(c *corev1.ConfigMap) { c.Labels, c.Data = nil, nil })
	checkRepair(f, service(ingress), func(s *corev1.Service) int { return len(s.Spec.Selector) }, func(s *corev1.Service) { s.Spec.Selector["extra"] = "x" })
	checkRepair(f, service("istiod"), func(s *corev1.Service) int32 { return s.Spec.Ports[0].Port }, func(s *corev1.Service) { s.Spec.Ports[0].Port++ })
	checkRepair(f, deployment("istiod"), image, func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Image = "other" })
	checkRepair(f, deployment("istiod"), replicas, func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(0)) })
	checkRepair(f, deployment("istiod"), func(d *appsv1.Deployment) *corev1.SecurityContext {
		return d.Spec.Template.Spec.Containers[0].SecurityContext.DeepCopy()
	}, func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.Containers[0].SecurityContext.AllowPrivilegeEscalation = nil
	})
	checkRepair(f, deployment(ingress), func(d *appsv1.Deployment) corev1.Volume { return *d.Spec.Template.Spec.Volumes[0].DeepCopy() }, func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.Volumes[0].VolumeSource = corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}}
	})
	checkRepair(f, &rbacv1.Role{ObjectMeta: in("istiod")}, func(r *rbacv1.Role) int { return len(r.Rules[0].ResourceNames) }, func(r *rbacv1.Role) { r.Rules[0].ResourceNames = []string{"x"} })
	checkRepair(f, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "sidecars.networking.istio.io"}},
		func(c *apiextensionsv1.CustomResourceDefinition) bool { return c.Spec.Versions[0].Served },
		func(c *apiextensionsv1.CustomResourceDefinition) { c.Spec.Versions[0].Served = false })
	f.AwaitSettled(cp)
	f.Check(harness.Diff("renders", 1, f.provider.Spans("Render")))
	f.Eventually(func() string {
		if !slices.ContainsFunc(f.Events(), func(e corev1.Event) bool {
			return strings.Contains(e.Message, "apply Service istio-system/istiod, because the spec differs in Service istio-system/istiod: want it, have none")
		}) {
			return "no event names the repair"
		}
		return ""
	})
}

func (f *fixture) upgrade(cp *v1alpha1.ControlPlane) {
	f.Log("upgrading, and pruning the gateway's HPA")
	patched := get(f, defaultValidator()).Webhooks[0]
	f.Check(harness.Diff("istiod's failurePolicy", admissionv1.Fail, *patched.FailurePolicy))
	f.Annotate(deployment("istiod"), "example.org/theirs", "kept")
	// No istiod runs for now, so nothing would restore the validator's fields if the upgrade reset them.
	fixImage := f.sim.BreakImage("docker.io/istio/pilot:" + newer)
	fixOldImage := f.sim.BreakImage("docker.io/istio/pilot:" + older)
	f.Must(f.Client.DeleteAllOf(f.Context(), &corev1.Pod{}, client.InNamespace(istioSystem), client.MatchingLabels{"app": "istiod"}))
	f.Await(cp, harness.Not(ready, xpv2.ReasonUnavailable, "pilot:"+older))
	f.Edit(cp, func() {
		cp.Spec.ForProvider.Version = newer
		cp.Spec.ForProvider.IstioOperator = operator(`{values: {gateways: {istio-ingressgateway: {autoscaleEnabled: false}}}}`)
	})
	await(f, deployment("istiod"), "docker.io/istio/pilot:"+newer, image)
	f.Await(cp, harness.Waiting("Pilot to be healthy"))
	f.Check(harness.Diff("the validator", patched, get(f, defaultValidator()).Webhooks[0]))
	fixOldImage()
	await(f, deployment("istiod"), 1, func(d *appsv1.Deployment) int32 { return d.Status.ReadyReplicas })
	f.Await(cp, harness.Not(ready, xpv2.ReasonUnavailable, "pilot:"+newer))

	hpa := get(f, &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: in(ingress)})
	f.Check(harness.Diff("version", older, cp.Status.AtProvider.Version))
	f.Check(harness.Diff("the gateway, before istiod is ready", "docker.io/istio/proxyv2:"+older, image(get(f, deployment(ingress)))))
	fixImage()
	f.AwaitSettled(cp)
	f.checkAbsent(hpa)
	f.Check(harness.Diff("version", newer, cp.Status.AtProvider.Version))
	f.Check(harness.Diff("the gateway", "docker.io/istio/proxyv2:"+newer, image(get(f, deployment(ingress)))))
	istiod := get(f, deployment("istiod"))
	f.Check(harness.Diff("another manager's annotation", "kept", istiod.Annotations["example.org/theirs"]))
	if slices.ContainsFunc(istiod.Spec.Template.Spec.Containers[0].Env, func(v corev1.EnvVar) bool { return v.Name == "TOKEN" }) {
		f.Error("a variable that is no longer asked for has stayed")
	}
}

// BenchmarkRepair measures the time from the deletion of a Service until a watch sees it again.
// Repairs are rate limited after the first 30, so run it with -benchtime=20x.
func BenchmarkRepair(b *testing.B) {
	f := shared(b)
	f.start()
	cp := f.install("mesh", newer, `{}`)
	since := &client.ListOptions{Namespace: istioSystem, Raw: &metav1.ListOptions{ResourceVersion: get(f, service("istiod")).ResourceVersion}}
	events, err := f.Client.Watch(b.Context(), &corev1.ServiceList{}, since, client.MatchingFields{"metadata.name": "istiod"})
	f.Must(err)
	defer events.Stop()
	for b.Loop() {
		f.Delete(service("istiod"))
		for _, want := range []watch.EventType{watch.Deleted, watch.Added} {
			if event := <-events.ResultChan(); event.Type != want {
				b.Fatalf("want the event %s, got %+v", want, event)
			}
		}
		b.StopTimer()
		f.AwaitSettled(cp)
		b.StartTimer()
	}
}
