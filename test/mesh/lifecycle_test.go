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

// TestLife follows one mesh from an empty cluster. Its provider never polls, so each
// repair is a watch's doing. It includes the reported cases of a fight with istiod over
// failurePolicy, unseen drift and rollouts, a gateway that starts too early, and a deletion that hangs.
func TestLife(t *testing.T) {
	t.Parallel()
	f := pristine(t)
	f.Plant(planted)
	cp := f.installInStages()
	f.repair(cp)
	f.upgrade(cp)

	f.Log("deleting, with an invalid spec and no archive")
	pods := []*corev1.Pod{f.proxy("one", "default"), f.proxy("two", "default")}
	f.proxy("another-revisions", "other")
	f.mirror.Close()
	f.restart()
	f.respecify(cp, `{profile: nonsense}`)
	f.Await(cp, harness.Ready(), harness.Not(xpv2.TypeSynced, "", "cannot use "+f.mirror.URL))
	f.Delete(cp)
	f.Await(cp, harness.Waiting("attached proxies, of which there are 2", f.Namespace+"/one"))
	get(f, injector("istio-sidecar-injector"))
	for _, pod := range pods {
		f.Delete(pod)
	}
	f.AwaitGone(cp)
	f.checkRemoved()
	f.checkOrder(f.provider.Writes(), "DELETE /deployments/"+ingress, "DELETE /istio-sidecar-injector$", "DELETE /istiod-default-validator", "DELETE /services/istiod$", "DELETE /configmaps/appstack-mesh-")
	get(f, &corev1.Secret{ObjectMeta: in("istio-ca-secret")})
	get(f, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: home}})
	f.Check(harness.Diff("CRDs left", 15, len(f.marked())))
}

func (f *fixture) installInStages() *v1alpha1.ControlPlane {
	f.Log("installing")
	mend := f.sim.BreakImage("docker.io/istio/pilot:" + older)
	cp := f.create("mesh", older, `{values: {global: {network: west}, pilot: {env: {TOKEN: `+planted+`}}}}`, func(cp *v1alpha1.ControlPlane) {
		cp.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: "mesh"}
	})
	f.Await(cp, harness.Not(ready, "", "Pilot: Deployment istio-system/istiod has 0 of 1", "is in ImagePullBackOff", "waiting for Pilot"), harness.Waiting("Pilot to be healthy"))
	f.checkAbsent(deployment(ingress), service(ingress))
	f.Check(harness.Diff("failurePolicy", admissionv1.Ignore, *get(f, defaultValidator()).Webhooks[0].FailurePolicy))
	mend()
	f.AwaitSettled(cp)

	f.Check(harness.Diff("status", v1alpha1.ControlPlaneObservation{Version: older, Revision: "default", Components: []v1alpha1.Component{
		{Name: "Base", Status: "Healthy"}, {Name: "Pilot", Status: "Healthy"}, {Name: "IngressGateways/" + ingress, Status: "Healthy"},
	}}, cp.Status.AtProvider))
	f.Check(harness.Diff("external name", "istio-system/default", cp.Annotations["crossplane.io/external-name"]))
	f.Check(harness.Diff("network", "west", get(f, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: home}}).Labels["topology.istio.io/network"]))
	f.AwaitSecret("mesh", map[string]string{"namespace": home, "revision": "default"})
	f.checkOrder(f.provider.Writes(), "POST /namespaces$", "PATCH /configmaps/appstack-mesh-", "PATCH /customresourcedefinitions/", "PATCH /deployments/istiod", "PATCH /deployments/"+ingress)
	return cp
}

// undo makes an edit, and waits until read gives what it gave before.
func undo[T client.Object, V any](f *fixture, o T, read func(T) V, edit func(T)) {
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
	undo(f, configMap("istio"), func(c *corev1.ConfigMap) string { return c.Data["mesh"] }, func(c *corev1.ConfigMap) { c.Data["mesh"] = planted })
	undo(f, configMap("istio"), func(c *corev1.ConfigMap) []string { return holders(c) }, func(c *corev1.ConfigMap) { c.Labels, c.Annotations = nil, nil })
	inventory := configMap("appstack-mesh-" + owner.Mark(f.mark("mesh")).Digest())
	undo(f, inventory, func(c *corev1.ConfigMap) int { return len(c.Labels) + len(c.Data) }, func(c *corev1.ConfigMap) { c.Labels, c.Data = nil, nil })
	undo(f, service(ingress), func(s *corev1.Service) int { return len(s.Spec.Selector) }, func(s *corev1.Service) { s.Spec.Selector["extra"] = "x" })
	undo(f, service("istiod"), func(s *corev1.Service) int32 { return s.Spec.Ports[0].Port }, func(s *corev1.Service) { s.Spec.Ports[0].Port++ })
	undo(f, deployment("istiod"), image, func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Image = "other" })
	undo(f, deployment("istiod"), replicas, func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(0)) })
	undo(f, deployment("istiod"), func(d *appsv1.Deployment) *corev1.SecurityContext {
		return d.Spec.Template.Spec.Containers[0].SecurityContext.DeepCopy()
	}, func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.Containers[0].SecurityContext.AllowPrivilegeEscalation = nil
	})
	undo(f, deployment(ingress), func(d *appsv1.Deployment) corev1.Volume { return *d.Spec.Template.Spec.Volumes[0].DeepCopy() }, func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.Volumes[0].VolumeSource = corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}}
	})
	undo(f, &rbacv1.Role{ObjectMeta: in("istiod")}, func(r *rbacv1.Role) int { return len(r.Rules[0].ResourceNames) }, func(r *rbacv1.Role) { r.Rules[0].ResourceNames = []string{"x"} })
	undo(f, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "sidecars.networking.istio.io"}},
		func(c *apiextensionsv1.CustomResourceDefinition) bool { return c.Spec.Versions[0].Served },
		func(c *apiextensionsv1.CustomResourceDefinition) { c.Spec.Versions[0].Served = false })
	f.AwaitSettled(cp)
	f.Check(harness.Diff("renders", 1, f.provider.Spans("Render")))
	f.Eventually(func() string {
		if !slices.ContainsFunc(f.Events(), func(e corev1.Event) bool {
			return strings.Contains(e.Message, "apply Service istio-system/istiod, because of Service istio-system/istiod: want it, have none")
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
	// With no istiod to put them back, the validator's fields show what the upgrade does to them.
	mend := f.sim.BreakImage("docker.io/istio/pilot:" + newer)
	mendOld := f.sim.BreakImage("docker.io/istio/pilot:" + older)
	f.Must(f.Client.DeleteAllOf(f.Context(), &corev1.Pod{}, client.InNamespace(home), client.MatchingLabels{"app": "istiod"}))
	f.Await(cp, harness.Not(ready, xpv2.ReasonUnavailable, "pilot:"+older))
	f.Edit(cp, func() {
		cp.Spec.ForProvider.Version = newer
		cp.Spec.ForProvider.IstioOperator = operator(`{values: {gateways: {istio-ingressgateway: {autoscaleEnabled: false}}}}`)
	})
	await(f, deployment("istiod"), "docker.io/istio/pilot:"+newer, image)
	f.Await(cp, harness.Waiting("Pilot to be healthy"))
	f.Check(harness.Diff("the validator", patched, get(f, defaultValidator()).Webhooks[0]))
	mendOld()
	await(f, deployment("istiod"), 1, func(d *appsv1.Deployment) int32 { return d.Status.ReadyReplicas })
	f.Await(cp, harness.Not(ready, xpv2.ReasonUnavailable, "pilot:"+newer))

	hpa := get(f, &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: in(ingress)})
	f.Check(harness.Diff("version", older, cp.Status.AtProvider.Version))
	f.Check(harness.Diff("the gateway, before istiod is ready", "docker.io/istio/proxyv2:"+older, image(get(f, deployment(ingress)))))
	mend()
	f.AwaitSettled(cp)
	f.checkAbsent(hpa)
	f.Check(harness.Diff("version", newer, cp.Status.AtProvider.Version))
	f.Check(harness.Diff("the gateway", "docker.io/istio/proxyv2:"+newer, image(get(f, deployment(ingress)))))
	istiod := get(f, deployment("istiod"))
	f.Check(harness.Diff("another's annotation", "kept", istiod.Annotations["example.org/theirs"]))
	if slices.ContainsFunc(istiod.Spec.Template.Spec.Containers[0].Env, func(v corev1.EnvVar) bool { return v.Name == "TOKEN" }) {
		f.Error("a variable that is no longer asked for has stayed")
	}
}

// BenchmarkRepair times from the deletion of a Service until a watch sees it again.
// More than 30 repairs in a row are spaced out, so run it with -benchtime=20x.
func BenchmarkRepair(b *testing.B) {
	f := shared(b)
	cp := f.install("mesh", newer, `{}`)
	since := &client.ListOptions{Namespace: home, Raw: &metav1.ListOptions{ResourceVersion: get(f, service("istiod")).ResourceVersion}}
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
