//go:build real

// Package istiod_test runs real istiods beside the provider, on a real API server that calls
// their webhooks. One binary serves every revision, whichever version's charts made it. The
// workload controllers are simulated, and no proxy runs.
package istiod_test

import (
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/controlplane"
	"github.com/providerappstack/provider-appstack/internal/sandbox/meshsim"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/needs"
)

const (
	older, newer = "1.29.6", "1.30.3"

	istioSystem   = "istio-system"
	labelRevision = "istio.io/rev"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m, nil)) }

// A fixture is a cluster with a provider, in which each pod of istiod is a real process.
type fixture struct {
	*harness.Env

	kubelet  *kubelet
	provider *harness.Provider
}

// newFixture starts a cluster that has no mesh yet, or skips the test.
func newFixture(t *testing.T) *fixture {
	t.Helper()
	binary := needs.Path(t, "ISTIOD", "Istio's pilot-discovery")
	gatewayAPI := needs.Path(t, "GATEWAY_API_CRDS", "the Gateway API's folder config/crd/standard")
	archives := map[string][]byte{older: istiotest.Archive(t, older), newer: istiotest.Archive(t, newer)}
	needWebhookPort(t)

	// Each cluster has its own range of addresses, so that several can run at once.
	services := controlplane.LoopbackServices(1+rand.N[byte](254), rand.N[byte](255))
	f := &fixture{Env: harness.NewBare(t, services)}
	f.Must(f.Install(slices.Concat(f.CRDs, f.gatewayCRDs(gatewayAPI))...))
	f.Must(harness.ApplyRBAC(f.Context(), f.Cluster))

	workloads, err := meshsim.Start(f.Admin, 0, meshsim.WithoutIstiod())
	f.Must(err)
	f.Cleanup(workloads.Stop)
	f.kubelet = startKubelet(f.Env, binary)
	f.serveReleases(archives)
	f.provider = f.Start()
	return f
}

// gatewayCRDs returns the few CRDs that a Gateway needs, since each is slow to install.
func (f *fixture) gatewayCRDs(folder string) []*apiextensionsv1.CustomResourceDefinition {
	f.Helper()
	all, err := sandbox.LoadCRDs(os.DirFS(folder))
	f.Must(err)
	return slices.DeleteFunc(all, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return !slices.Contains([]string{"Gateway", "GatewayClass"}, crd.Spec.Names.Kind)
	})
}

// serveReleases starts a mirror of Istio's releases, and creates a provider config that names it.
func (f *fixture) serveReleases(archives map[string][]byte) {
	f.Helper()
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(archives[path.Base(r.URL.Path)])
	}))
	f.Cleanup(mirror.Close)
	f.Must(f.Apply(`
apiVersion: appstack.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata: {name: $NS}
spec:
  ownerID: test
  trustedNamespaces: [$NS]
  kubernetes: {credentials: {source: InjectedIdentity}}
  istio: {releaseURL: "` + mirror.URL + `/{version}"}`))
}

// controlPlane returns a ControlPlane that is not yet created. spec is an IstioOperator's, in YAML.
func (f *fixture) controlPlane(name, version, spec string) *v1alpha1.ControlPlane {
	f.Helper()
	cp := &v1alpha1.ControlPlane{ObjectMeta: f.Meta(name)}
	cp.Spec.ProviderConfigReference = &xpv2.ProviderConfigReference{Kind: appstack.ClusterProviderConfigKind, Name: f.Namespace}
	cp.Spec.ForProvider = v1alpha1.ControlPlaneParameters{Version: version, IstioOperator: f.operator(spec)}
	return cp
}

func (f *fixture) operator(spec string) *v1alpha1.IstioOperator {
	f.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(spec))
	f.Must(err)
	return &v1alpha1.IstioOperator{Raw: encoded}
}

func (f *fixture) setSpec(cp *v1alpha1.ControlPlane, spec string) {
	f.Helper()
	f.Edit(cp, func() { cp.Spec.ForProvider.IstioOperator = f.operator(spec) })
}

// injected returns the labels of a namespace whose pods the default revision injects.
func injected() map[string]string { return map[string]string{"istio-injection": "enabled"} }

// addNamespace creates a namespace with labels.
func (f *fixture) addNamespace(name string, labels map[string]string) *corev1.Namespace {
	f.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
	f.Create(namespace)
	return namespace
}
