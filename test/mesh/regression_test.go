package mesh

import (
	"context"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	reviewv1 "k8s.io/api/admission/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/providerappstack/provider-appstack/test/harness"
)

// editAs edits an object under another field manager.
func (f *fixture) editAs(manager string, o client.Object, edit func()) {
	f.Helper()
	before := get(f, o).DeepCopyObject().(client.Object) //nolint:forcetypeassert // A copy has its original's type.
	edit()
	f.Must(f.Client.Patch(f.Context(), o, client.MergeFrom(before), client.FieldOwner(manager)))
}

// mirrorImages registers a webhook that rewrites istiod's image, as a cloud provider might.
func (f *fixture) mirrorImages() {
	f.Helper()
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response {
		return admission.Response{AdmissionResponse: reviewv1.AdmissionResponse{
			UID: r.UID, Allowed: true, PatchType: new(reviewv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "mirror.example/pilot"}]`),
		}}
	})})
	f.Cleanup(server.Close)
	hook := injector(f.Namespace)
	hook.Webhooks = []admissionv1.MutatingWebhook{{
		Name: "mirror.example.org", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
		ClientConfig:   admissionv1.WebhookClientConfig{URL: &server.URL, CABundle: caBundle(server)},
		ObjectSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "istiod"}},
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
			Rule:       admissionv1.Rule{APIGroups: []string{"apps"}, APIVersions: []string{"v1"}, Resources: []string{"deployments"}},
		}},
	}}
	f.Create(hook)
	f.Cleanup(func() { f.Must(f.Client.Delete(context.WithoutCancel(f.Context()), hook)) })
	f.Eventually(func() string {
		d := get(f, deployment("istiod"))
		_ = f.Client.Update(f.Context(), d, client.DryRunAll)
		return harness.Diff("the image that is admitted", "mirror.example/pilot", image(d))
	})
}

// TestFieldsOfOtherManagers covers the reported update loops over AKS's selectors and
// OpenShift's pull secrets, and an admission webhook that rewrites a field.
func TestFieldsOfOtherManagers(t *testing.T) {
	t.Parallel()
	testFieldsOfOtherManagers(shared(t))
}

func testFieldsOfOtherManagers(f *fixture) {
	f.start(polling())
	cp := f.install("mesh", older, `{profile: ambient, values: {global: {imagePullSecrets: [regcred]}}}`)
	aks := metav1.LabelSelectorRequirement{Key: "kubernetes.azure.com/managedby", Operator: "NotIn", Values: []string{"aks"}}
	hooks := injector("istio-sidecar-injector")
	account := &corev1.ServiceAccount{ObjectMeta: in("istio-cni")}
	f.editAs("admissionsenforcer", hooks, func() {
		for _, hook := range hooks.Webhooks {
			hook.NamespaceSelector.MatchExpressions = append(hook.NamespaceSelector.MatchExpressions, aks)
		}
	})
	f.editAs("openshift-controller-manager", account, func() {
		account.ImagePullSecrets = append(account.ImagePullSecrets, corev1.LocalObjectReference{Name: "extra-pull"})
	})
	versions := hooks.ResourceVersion + account.ResourceVersion
	f.checkNoWrites(cp)
	f.Check(harness.Diff("resourceVersions", versions, get(f, hooks).ResourceVersion+get(f, account).ResourceVersion))

	expressions := func(c *admissionv1.MutatingWebhookConfiguration) []metav1.LabelSelectorRequirement {
		return slices.Clone(c.Webhooks[0].NamespaceSelector.MatchExpressions)
	}
	secrets := func(a *corev1.ServiceAccount) []corev1.LocalObjectReference { return slices.Clone(a.ImagePullSecrets) }
	want := expressions(hooks)
	checkRepair(f, hooks, expressions, func(c *admissionv1.MutatingWebhookConfiguration) {
		c.Webhooks[0].NamespaceSelector.MatchExpressions = want[1:]
	})
	checkRepair(f, account, secrets, func(a *corev1.ServiceAccount) { a.ImagePullSecrets = a.ImagePullSecrets[1:] })

	f.Edit(cp, func() {
		cp.Spec.ForProvider.Version = newer
		cp.Spec.ForProvider.IstioOperator = operator(`{profile: ambient}`)
	})
	f.AwaitSettled(cp)
	f.Check(harness.Diff("the selector after an upgrade", want, expressions(get(f, hooks))))
	f.Check(harness.Diff("the pull secrets without ours", []corev1.LocalObjectReference{{Name: "extra-pull"}}, secrets(get(f, account))))

	f.mirrorImages()
	f.Delete(deployment("istiod"))
	await(f, deployment("istiod"), "mirror.example/pilot", image)
	f.AwaitSettled(cp)
	f.restart()
	f.checkNoWrites(cp)
	for _, e := range f.Events() {
		if strings.Contains(e.Message, "mirror.example") {
			f.Errorf("admission's image was taken for drift: %s", e.Message)
		}
	}
}

// TestGateway covers the reports of replicas lost to an HPA, of a label that breaks the
// selector, and of pods left on the image auto.
func TestGateway(t *testing.T) {
	t.Parallel()
	testGateway(shared(t))
}

func testGateway(f *fixture) {
	f.start()
	edge := func(entry, values string) string {
		return `{components: {ingressGateways: [{name: edge, enabled: true, ` + entry + `}]}, values: {gateways: {istio-ingressgateway: {` + values + `}}}}`
	}
	const labels = `label: {app: edge, istio: edge}`
	cp := f.install("mesh", newer, edge(labels+`, k8s: {replicaCount: 4}`, `autoscaleEnabled: false`))
	gateway := deployment("edge")
	f.setSpec(cp, edge(labels, `autoscaleMin: 2`))
	f.AwaitSettled(cp)
	f.Check(harness.Diff("replicas, handed to an HPA", 4, replicas(get(f, gateway))))
	f.Edit(gateway, func() { gateway.Spec.Replicas = new(int32(1)) })
	await(f, gateway, 2, replicas)
	f.setSpec(cp, edge(labels+`, k8s: {replicaCount: 1}`, `autoscaleEnabled: false`))
	f.AwaitSettled(cp)
	f.checkAbsent(&autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: in("edge")})
	f.Check(harness.Diff("replicas, with the HPA gone", 1, replicas(get(f, gateway))))

	selector := map[string]string{"app": "edge", "istio": "edge"}
	f.setSpec(cp, edge(`label: {app: edge, istio: edge, team: web}`, ``))
	f.AwaitSettled(cp)
	f.Check(harness.Diff("the pods' label", "web", get(f, gateway).Spec.Template.Labels["team"]))
	f.Check(harness.Diff("the Deployment's selector", selector, gateway.Spec.Selector.MatchLabels))
	before := get(f, service("edge"))
	f.Check(harness.Diff("the Service's selector", selector, before.Spec.Selector))

	f.setSpec(cp, edge(`label: {app: other, istio: edge}`, ``))
	f.Await(cp, harness.Invalid("selects its pods by app=edge,istio=edge, which cannot change"), harness.Ready())
	f.setSpec(cp, edge(labels+`, k8s: {imagePullPolicy: Sometimes, serviceAnnotations: {a: b}}`, ``))
	f.Await(cp, harness.Invalid("Deployment istio-system/edge", "Sometimes"), harness.Ready())
	f.Check(harness.Diff("the Service, after two refusals", before.ResourceVersion, get(f, service("edge")).ResourceVersion))
	f.Delete(service("edge"))
	await(f, service("edge"), selector, func(s *corev1.Service) map[string]string { return s.Spec.Selector })
	f.remove(cp)

	injected := f.create("injected", newer, `{profile: empty, components: {ingressGateways: [{name: auto, namespace: `+f.Namespace+`-edge}]}, values: {gateways: {istio-ingressgateway: {injectionTemplate: gateway}}}}`)
	f.Await(injected, harness.Waiting(`namespace "`+f.Namespace+`-edge" to be created`))
	f.AddNamespace(f.Namespace + "-edge")
	f.Await(injected, harness.Not(ready, "", "pod auto-", "left on the image auto"))
}

// TestOverlayWithARevision covers the reports of an overlay that misses, and of a
// deletion that hangs once the namespace is gone.
func TestOverlayWithARevision(t *testing.T) {
	t.Parallel()
	testOverlayWithARevision(shared(t))
}

func testOverlayWithARevision(f *fixture) {
	f.start()
	f.NeedGarbageCollection()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.Namespace + "-istio"}}
	cp := f.install("mesh", newer, `{profile: minimal, revision: canary, values: {global: {istioNamespace: `+namespace.Name+`}}, components: {pilot: {k8s: {overlays: [
  {kind: Deployment, name: istiod, patches: [{path: "spec.template.spec.volumes[name:cacerts]", value: {name: cacerts, emptyDir: {}}}]},
  {kind: Deployment, name: absent, patches: [{path: metadata.labels.a, value: b}]}]}}}}`)
	istiod := get(f, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "istiod-canary"}})
	if !slices.ContainsFunc(istiod.Spec.Template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == "cacerts" && v.EmptyDir != nil }) {
		f.Errorf("the overlay was not applied: %+v", istiod.Spec.Template.Spec.Volumes)
	}
	if warnings := cp.Status.AtProvider.Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "istiod-canary") {
		f.Errorf("want a warning that lists the names, got %q", warnings)
	}

	f.setSpec(cp, `{profile: minimal, revision: canary}`)
	f.Await(cp, harness.Invalid("cannot become istio-system/canary"), harness.Ready())
	f.addProxy("app", "canary")
	f.Delete(namespace)
	f.Await(cp, harness.Not(ready, ""))
	f.AwaitGone(istiod)
	f.remove(cp)
}
