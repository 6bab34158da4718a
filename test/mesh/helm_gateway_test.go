package mesh

import (
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// installHelmGateway creates, as Helm 3 does, the gist of its chart gateway, and a ConfigMap that no spec renders.
func (f *fixture) installHelmGateway(name string) {
	f.Helper()
	selector := map[string]string{"app": name, "istio": name}
	pod := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: selector},
		Spec:       corev1.PodSpec{ServiceAccountName: name, Containers: []corev1.Container{{Name: "istio-proxy", Image: "proxyv2"}}},
	}
	for _, o := range []client.Object{
		configMap(name),
		&corev1.ServiceAccount{ObjectMeta: in(name)},
		&corev1.Service{ObjectMeta: in(name), Spec: corev1.ServiceSpec{Selector: selector, Ports: []corev1.ServicePort{{Name: "http2", Port: 80}}}},
		&appsv1.Deployment{ObjectMeta: in(name), Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: selector}, Template: pod}},
	} {
		meta.AddLabels(o, map[string]string{"helm.sh/chart": "gateway-" + newer, "app.kubernetes.io/name": name, "app.kubernetes.io/part-of": "istio"})
		meta.AddAnnotations(o, map[string]string{"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": istioSystem})
		f.Must(f.Client.Create(f.Context(), o, client.FieldOwner("helm")))
	}
}

func TestHelmGatewayKeepsItsIdentityAndPorts(t *testing.T) {
	t.Parallel()
	f := shared(t)
	f.start()
	const spec = `{components: {ingressGateways: [{name: edge, label: {app: edge, istio: edge}}]}}`
	f.rendered(spec, false)
	f.installHelmGateway("edge")

	cp := f.create("mesh", newer, spec, observing("istio-system/default"))
	f.Await(cp, harness.Not(upToDate, "", "Deployment istio-system/edge: its pods restart", "Helm forgets its releases istio-system/edge"))
	f.Check(harness.Diff("the warnings", []string{
		"ConfigMap istio-system/edge was installed with this mesh, but the spec does not render it, so it stays as it is; " +
			"add it to the spec, or delete it once the mesh is managed and nothing uses it",
	}, cp.Status.AtProvider.Warnings))
	f.Delete(configMap("edge"))

	checkKept := func() {
		f.Helper()
		await(f, deployment("edge"), "edge", func(d *appsv1.Deployment) string { return d.Spec.Template.Spec.ServiceAccountName })
		await(f, &corev1.ServiceAccount{ObjectMeta: in("edge")}, []string{"mesh"}, func(a *corev1.ServiceAccount) []string { return holders(a) })
		await(f, service("edge"), intstr.FromInt32(80), func(s *corev1.Service) (target intstr.IntOrString) {
			for _, port := range s.Spec.Ports {
				if port.Port == 80 {
					target = port.TargetPort
				}
			}
			return target
		})
		f.AwaitSettled(cp)
	}
	f.manage(cp)
	checkKept()

	// The Deployment remembers for the inventory, and the inventory for the Deployment.
	inventory := configMap("appstack-mesh-" + owner.Mark(f.mark("mesh")).Digest())
	f.Delete(inventory)
	await(f, inventory, 1, func(c *corev1.ConfigMap) int { return len(c.Data) })
	checkKept()
	f.provider.Stop()
	f.Delete(deployment("edge"))
	f.Delete(service("edge"))
	f.start()
	checkKept()
}
