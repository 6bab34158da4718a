//go:build real

package istiod_test

import (
	"bytes"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/needs"
)

const (
	// images replaces the placeholders in the charts of the test data.
	images = "hub: docker.io/istio, tag: " + newer

	gatewayValues = `
service: {annotations: {example.com/internal: "true"}, loadBalancerSourceRanges: [192.0.2.0/24], externalTrafficPolicy: Local}
serviceAccount: {annotations: {example.com/role: edge}}
nodeSelector: {pool: edge}
labels: {team: edge}
env: {ISTIO_META_ROUTER_MODE: standard}
autoscaling: {minReplicas: 2}
podDisruptionBudget: {maxUnavailable: 1}`
)

// importMesh runs appstack import, and returns the one ControlPlane that it prints.
func (f *fixture) importMesh(input string, flags ...string) *v1alpha1.ControlPlane {
	f.Helper()
	cmd := f.Command("appstack", append([]string{"import", "--namespace", f.Namespace, "--provider-config", f.Namespace, "--istio-version", newer}, flags...)...)
	var notes bytes.Buffer
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &notes
	manifest, err := cmd.Output()
	warnings, _, _ := strings.Cut(notes.String(), "\nTake over in this order")
	f.Logf("appstack import:\n%s%s", manifest, warnings)
	f.Must(err)
	cp := &v1alpha1.ControlPlane{}
	f.Must(yaml.UnmarshalStrict(manifest, cp))
	cp.Labels = f.Meta(cp.Name).Labels
	return cp
}

func (f *fixture) importReleases() *v1alpha1.ControlPlane {
	f.Helper()
	return f.importMesh("", "--kubeconfig", f.Kubeconfig, "--all-namespaces")
}

// checkGateway expects the gateway to have the identity and the target ports of Helm's chart.
func (f *fixture) checkGateway(namespace, name string) {
	f.Helper()
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	service := &corev1.Service{ObjectMeta: deployment.ObjectMeta}
	f.Must(f.Reload(deployment))
	f.Must(f.Reload(service))
	var targets []int
	for _, port := range service.Spec.Ports {
		targets = append(targets, port.TargetPort.IntValue())
	}
	f.Check(harness.Diff("the gateway's ServiceAccount", name, deployment.Spec.Template.Spec.ServiceAccountName))
	f.Check(harness.Diff("the gateway's target ports", []int{15021, 80, 443}, targets))
}

func TestAdoptFromHelm(t *testing.T) {
	helm := needs.Path(t, "HELM", "Helm 4")
	f := newFixture(t)
	f.addNamespace("shop", injected())
	f.helmInstall(helm, "base", istioSystem, "istio-base", "{}")
	f.helmInstall(helm, "istio-control/istio-discovery", istioSystem, "istiod",
		`{global: {`+images+`}, autoscaleMax: 3, env: {PILOT_PUSH_THROTTLE: "50"}, meshConfig: {outboundTrafficPolicy: {mode: REGISTRY_ONLY}}}`)
	f.helmInstall(helm, "gateway", "edge", "ingress", gatewayValues)

	cp := f.importReleases()
	f.Create(cp)
	f.Check(harness.Diff("restarts", nil, f.manage(cp, "default")))
	f.checkGateway("edge", "ingress")
	f.Check(harness.Diff("Helm's releases", "", strings.TrimSpace(f.runInstaller(helm, "", "list", "--all-namespaces", "--short"))))
}

// TestAdoptAmbientFromHelm installs without server-side apply, as Helm 3 does. The spec's gateway
// has only a name and labels, so it loses its settings.
func TestAdoptAmbientFromHelm(t *testing.T) {
	helm := needs.Path(t, "HELM", "Helm 4")
	f := newFixture(t)
	f.addNamespace("shop", injected())
	const asHelm3 = "--server-side=false"
	f.helmInstall(helm, "base", istioSystem, "istio-base", "{defaultRevision: stable}", asHelm3)
	f.helmInstall(helm, "istio-control/istio-discovery", istioSystem, "istiod", `{global: {`+images+`}, profile: ambient, revision: stable, revisionTags: [default]}`, asHelm3)
	f.helmInstall(helm, "istio-cni", istioSystem, "istio-cni", `{global: {`+images+`}, profile: ambient}`, asHelm3)
	f.helmInstall(helm, "ztunnel", istioSystem, "ztunnel", `{`+images+`, revision: stable}`, asHelm3)
	f.helmInstall(helm, "gateway", "edge", "ingress", `{service: {loadBalancerSourceRanges: [192.0.2.0/24]}}`, asHelm3)

	cp := f.importReleases()
	spec, err := tree.FromJSON(cp.Spec.ForProvider.IstioOperator.Raw)
	f.Must(err)
	gateway := tree.Maps(spec, "components.ingressGateways")[0]
	delete(gateway, "k8s")
	edited, err := yaml.Marshal(spec)
	f.Must(err)
	cp.Spec.ForProvider.IstioOperator = f.operator(string(edited))
	f.Create(cp)
	f.Check(harness.Diff("restarts", []string{"Deployment edge/ingress"}, f.manage(cp, "stable")))
	f.checkGateway("edge", "ingress")
}

// TestAdoptFromIstioctl goes on to install a gateway with istioctl, beside the adopted mesh.
func TestAdoptFromIstioctl(t *testing.T) {
	istioctl := needs.Path(t, "ISTIOCTL", "the binary of istioctl "+newer)
	f := newFixture(t)
	f.addNamespace("shop", injected())
	const header = "apiVersion: install.istio.io/v1alpha1\nkind: IstioOperator\n"
	const operator = header + "spec: {" + images + ", meshConfig: {accessLogFile: /dev/stdout}}"
	f.istioctlInstall(istioctl, operator)

	cp := f.importMesh(operator)
	f.Create(cp)
	f.Check(harness.Diff("restarts", nil, f.manage(cp, "default")))

	const gateway = header + "metadata: {name: eastwest}\n" +
		"spec: {" + images + ", profile: empty, components: {ingressGateways: [{name: eastwest, enabled: true, label: {istio: eastwest}}]}"
	pods := f.createPods()
	f.istioctlInstall(istioctl, gateway+", values: {global: {operatorManageWebhooks: true}}}")
	pods.await("default")
	pods.finish()

	// Without that value, istioctl deactivates our injector some time before it makes its tag.
	f.istioctlInstall(istioctl, gateway+"}")
	f.AwaitGone(tagInjector())
	f.AwaitGone(tagService())
	f.AwaitSettled(cp)
	pods = f.createPods()
	pods.await("default")
	pods.finish()
	f.Must(f.Reload(&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: istioSystem, Name: "eastwest"}}))
}

// TestAdoptRevisionFromIstioctl adopts with a spec that lacks three settings, and then deletes the mesh.
func TestAdoptRevisionFromIstioctl(t *testing.T) {
	istioctl := needs.Path(t, "ISTIOCTL", "the binary of istioctl "+newer)
	f := newFixture(t)
	f.addNamespace("shop", injected())
	const bare = "apiVersion: install.istio.io/v1alpha1\nkind: IstioOperator\nspec: {revision: stable, " + images
	f.istioctlInstall(istioctl, bare+`, components: {pilot: {k8s: {nodeSelector: {pool: sys}}}, ingressGateways: [{name: istio-ingressgateway, enabled: true,
  k8s: {serviceAnnotations: {example.com/internal: "true"}, service: {loadBalancerSourceRanges: [192.0.2.0/24]}}}]}}`)

	cp := f.importMesh(bare + "}")
	f.Create(cp)
	f.Check(harness.Diff("restarts", []string{"Deployment istio-system/istiod-stable"}, f.manage(cp, "stable")))

	f.Must(f.Reload(tagService()))
	f.Delete(cp)
	f.AwaitGone(cp)
	f.AwaitGone(tagInjector())
	f.AwaitGone(tagService())
}

func tagInjector() *admissionv1.MutatingWebhookConfiguration {
	return &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "istio-revision-tag-default"}}
}

func tagService() *corev1.Service {
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: istioSystem, Name: "istiod-revision-tag-default"}}
}
