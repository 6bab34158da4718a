package mesh

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// rendered returns a spec's objects without the CRDs, which the shared cluster keeps.
func (f *fixture) rendered(spec string, force bool) []*unstructured.Unstructured {
	f.Helper()
	rel, err := release.Read(bytes.NewReader(f.istio.archives[newer]))
	f.Must(err)
	mesh, err := render.Render(f.Context(), render.Spec{Operator: operator(spec).Raw, Force: force}, rel, render.Cluster{})
	f.Must(err)
	f.Must(client.IgnoreAlreadyExists(f.Client.Create(f.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: istioSystem}})))
	var all []*unstructured.Unstructured
	for _, c := range mesh.Components {
		all = append(all, c.Objects...)
	}
	return slices.DeleteFunc(all, func(o *unstructured.Unstructured) bool { return o.GetKind() == "CustomResourceDefinition" })
}

// awaitRunning waits until each workload has one ready pod, and there is no other pod.
func (f *fixture) awaitRunning(names ...string) {
	f.Helper()
	for _, name := range names {
		if name == "istio-cni-node" || name == "ztunnel" {
			await(f, &appsv1.DaemonSet{ObjectMeta: in(name)}, 1, func(d *appsv1.DaemonSet) int32 { return d.Status.NumberReady })
		} else {
			await(f, deployment(name), 1, func(d *appsv1.Deployment) int32 { return d.Status.ReadyReplicas })
		}
	}
	f.Eventually(func() string { return harness.Diff("pods", len(names), len(f.pods())) })
}

// applyAsIstioctl makes a forced apply with istioctl's label.
func (f *fixture) applyAsIstioctl(o *unstructured.Unstructured) {
	f.Helper()
	meta.AddLabels(o, map[string]string{"operator.istio.io/managed": "Reconcile"})
	f.Must(f.Client.Apply(f.Context(), client.ApplyConfigurationFromUnstructured(o), client.FieldOwner("istio-operator"), client.ForceOwnership))
}

func (f *fixture) installAsIstioctl(spec string) {
	f.Helper()
	for _, o := range f.rendered(spec, false) {
		f.applyAsIstioctl(o)
	}
}

// tagAsIstioctl does what istioctl does after it has installed anything without a revision. It
// puts the tag default in place of istiod's own injector.
func (f *fixture) tagAsIstioctl() {
	f.Helper()
	own := injector("istio-sidecar-injector")
	f.Edit(own, func() {
		never := &metav1.LabelSelector{MatchLabels: map[string]string{"istio.io/deactivated": "never-match"}}
		for i := range own.Webhooks {
			own.Webhooks[i].NamespaceSelector = never
			own.Webhooks[i].ObjectSelector = never
		}
	})
	f.applyTag(`{values: {revisionTags: [default]}}`)
}

// applyTag applies, as istioctl does, the webhook and the Service of each tag of a spec.
func (f *fixture) applyTag(spec string) {
	f.Helper()
	for _, o := range f.rendered(spec, true) {
		if strings.Contains(o.GetName(), "-revision-tag-") {
			f.applyAsIstioctl(o)
		}
	}
}

func TestAdoptFromIstioctl(t *testing.T) {
	t.Parallel()
	testAdoptFromIstioctl(shared(t))
}

func testAdoptFromIstioctl(f *fixture) {
	f.start()
	f.installAsIstioctl(`{}`)
	f.tagAsIstioctl()
	f.awaitRunning("istiod", ingress)
	pods := f.pods()
	balancer := get(f, service(ingress))

	cp := f.create("mesh", newer, `{}`)
	f.Await(cp, harness.Invalid("has no owner mark", "crossplane.io/external-name: istio-system/default"))
	f.Edit(cp, func() {
		cp.Spec.ManagementPolicies = xpv2.ManagementPolicies{xpv2.ManagementActionObserve}
		cp.Spec.ForProvider.IstioOperator = operator(`{values: {pilot: {autoscaleMax: 9}}}`)
		meta.SetExternalName(cp, "istio-system/default")
	})
	f.Await(cp, harness.Not(upToDate, "", "HorizontalPodAutoscaler istio-system/istiod spec.maxReplicas: want 9, have 5"))
	f.Await(cp, harness.Not(upToDate, "", defaultTag+": want none, have it", "istiod-revision-tag-default: want none, have it", "want an active injector"))
	says := strings.Replace(cp.GetCondition(upToDate).Message, "Service istio-system/istiod-revision-tag-default", "", 1)
	if strings.Contains(says, "Deployment") || strings.Contains(says, "Service ") {
		f.Errorf("false drift: %s", says)
	}
	for _, write := range f.provider.Writes() {
		// The test's namespace is also the name of its config.
		if !strings.Contains(write, f.Namespace) {
			f.Errorf("before it may adopt, the provider sent %s", write)
		}
	}

	f.Edit(cp, func() {
		cp.Spec.ManagementPolicies = xpv2.ManagementPolicies{"*"}
		cp.Spec.ForProvider.IstioOperator = nil
	})
	f.AwaitSettled(cp)
	f.Check(harness.Diff("pods", pods, f.pods()))
	now := get(f, service(ingress))
	f.Check(harness.Diff("the gateway's Service", balancer.Spec, now.Spec))
	f.Check(harness.Diff("istioctl's label", "", now.Labels["operator.istio.io/managed"]))
	f.checkAbsent(injector(defaultTag), service("istiod-revision-tag-default"))
	f.Check(harness.Diff("the injector's selector", nil, get(f, injector("istio-sidecar-injector")).Webhooks[0].ObjectSelector.MatchLabels))
}

// TestAdoptFromHelm installs as Helm 3 does: by creating, with its annotations and its Secrets.
func TestAdoptFromHelm(t *testing.T) {
	t.Parallel()
	testAdoptFromHelm(shared(t))
}

func testAdoptFromHelm(f *fixture) {
	f.start()
	const instance = "app.kubernetes.io/instance"
	for _, o := range f.rendered(`{profile: ambient, components: {pilot: {k8s: {serviceAnnotations: {old: setting}}}}}`, false) {
		name := "istiod"
		if chart := o.GetLabels()["app.kubernetes.io/name"]; chart == "istio-cni" || chart == "ztunnel" {
			name = chart
		}
		meta.AddAnnotations(o, map[string]string{"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": istioSystem})
		for _, path := range []string{"metadata.labels", "spec.template.metadata.labels"} {
			if labels := tree.Get[tree.Map](o.Object, path); labels[instance] != nil {
				labels[instance] = name
			}
		}
		sent := o.DeepCopy()
		f.Must(f.Client.Create(f.Context(), o, client.FieldOwner("helm")))
		f.Check(harness.Diff("false drift in "+install.RefOf(o).String(), nil, install.Compare(sent.Object, o.Object)))
	}
	releaseSecret := func(name string) *corev1.Secret {
		s := &corev1.Secret{ObjectMeta: in("sh.helm.release.v1." + name + ".v1"), Type: "helm.sh/release.v1"}
		s.Labels = map[string]string{"owner": "helm", "name": name}
		f.Create(s)
		return s
	}
	adopted := []client.Object{releaseSecret("istiod"), releaseSecret("istio-cni"), releaseSecret("ztunnel")}
	unrelated := releaseSecret(f.Namespace)
	f.awaitRunning("istiod", "istio-cni-node", "ztunnel")
	pods := f.pods()

	f.install("mesh", newer, `{profile: ambient}`, func(cp *v1alpha1.ControlPlane) { meta.SetExternalName(cp, "istio-system/default") })
	f.Check(harness.Diff("pods", pods, f.pods()))
	f.Check(harness.Diff("the Service's annotations, of which only the owner mark should be left", 1, len(get(f, service("istiod")).Annotations)))
	f.checkAbsent(adopted...)
	get(f, unrelated)
}
