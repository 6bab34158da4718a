package mesh

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/meshsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// A fixture is one test's mirror of Istio's releases, simulator, provider config and provider.
type fixture struct {
	*harness.Env

	istio    istio
	sim      *meshsim.Cluster
	mirror   *httptest.Server
	config   *appstack.ClusterProviderConfig
	provider *harness.Provider
	options  []harness.Option
	tornDown bool
}

// newFixture starts everything but the provider.
func newFixture(e *harness.Env, istio istio) *fixture {
	e.Helper()
	sim, err := meshsim.Start(e.Admin, 0)
	e.Must(err)
	e.Cleanup(sim.Stop)

	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		archive, ok := istio.archives[path.Base(r.URL.Path)]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write(archive)
	}))
	e.Cleanup(mirror.Close)
	e.Must(e.Apply(`
apiVersion: appstack.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata: {name: $NS}
spec:
  ownerID: test
  trustedNamespaces: [$NS]
  kubernetes: {credentials: {source: InjectedIdentity}}
  istio: {releaseURL: "` + mirror.URL + `/{version}"}`))
	config := &appstack.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}}
	return &fixture{Env: e, istio: istio, sim: sim, mirror: mirror, config: config}
}

// start starts a provider. Later providers of the test get the same options.
func (f *fixture) start(options ...harness.Option) {
	f.options = append(f.options, options...)
	f.provider = f.Start(f.options...)
	// Cleanups run last to first, so this one runs while the newest provider is still up.
	f.Cleanup(f.tearDown)
}

func (f *fixture) restart() {
	f.provider.Stop()
	f.start()
}

func polling() harness.Option { return harness.Poll(500 * time.Millisecond) }

// uncancelled lets an Env work during cleanups, when the test's context is already cancelled.
type uncancelled struct{ testing.TB }

func (u uncancelled) Context() context.Context { return context.WithoutCancel(u.TB.Context()) }

// tearDown deletes the test's ControlPlanes, which must leave nothing but CRDs. It then
// readies the cluster for the next test.
func (f *fixture) tearDown() {
	if f.tornDown {
		return
	}
	f.tornDown = true
	f.TB = uncancelled{f.TB}
	f.removeControlPlanes()
	f.checkRemoved()
	f.provider.Stop()
	f.removeLeftovers()
}

func (f *fixture) removeControlPlanes() {
	all := &v1alpha1.ControlPlaneList{}
	f.Must(f.Client.List(f.Context(), all, client.InNamespace(f.Namespace)))
	if len(all.Items) > 0 && f.provider.Stopped {
		f.start()
	}
	for i := range all.Items {
		cp := &all.Items[i]
		f.Must(client.IgnoreNotFound(f.TryEdit(cp, func() {
			cp.Spec.ForProvider.Force = true
			cp.Spec.ManagementPolicies = xpv2.ManagementPolicies{"*"}
		})))
		f.Must(client.IgnoreNotFound(f.Client.Delete(f.Context(), cp)))
	}
	for i := range all.Items {
		f.AwaitGone(&all.Items[i])
	}
}

// removeLeftovers deletes what the next test's provider would act on. A provider's selector
// limits only its managed resources, so it would release this test's usages and Secrets,
// update this test's config, and count this test's pods as attached proxies.
func (f *fixture) removeLeftovers() {
	leftovers := []runtime.Object{f.config}
	for _, list := range []client.ObjectList{&appstack.ProviderConfigUsageList{}, &corev1.SecretList{}, &corev1.PodList{}} {
		f.Must(f.Client.List(f.Context(), list, client.InNamespace(f.Namespace)))
		items, err := apimeta.ExtractList(list)
		f.Must(err)
		leftovers = append(leftovers, items...)
	}
	noFinalizers := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))
	for _, item := range leftovers {
		o := item.(client.Object) //nolint:forcetypeassert // Each of these kinds has metadata.
		f.Must(client.IgnoreNotFound(f.Client.Patch(f.Context(), o, noFinalizers)))
		f.Must(client.IgnoreNotFound(f.Client.Delete(f.Context(), o)))
	}
	// The simulator deletes the pods of the mesh's workloads.
	f.Eventually(func() string { return harness.Diff("pods left", nil, f.pods()) })
}

func operator(spec string) *v1alpha1.IstioOperator {
	encoded, err := yaml.YAMLToJSON([]byte(spec))
	if err != nil {
		panic(err)
	}
	return &v1alpha1.IstioOperator{Raw: encoded}
}

// A change edits a ControlPlane before it is created.
type change = func(*v1alpha1.ControlPlane)

func asDefault(is bool) change {
	return func(cp *v1alpha1.ControlPlane) { cp.Spec.ForProvider.DefaultRevision = &is }
}

func annotated(key, value string) change {
	return func(cp *v1alpha1.ControlPlane) { metav1.SetMetaDataAnnotation(&cp.ObjectMeta, key, value) }
}

func (f *fixture) controlPlane(name, version, spec string, changes ...change) *v1alpha1.ControlPlane {
	cp := &v1alpha1.ControlPlane{ObjectMeta: f.Meta(name)}
	cp.Spec.ProviderConfigReference = &xpv2.ProviderConfigReference{Kind: appstack.ClusterProviderConfigKind, Name: f.config.Name}
	cp.Spec.ForProvider = v1alpha1.ControlPlaneParameters{Version: version, IstioOperator: operator(spec)}
	for _, c := range changes {
		c(cp)
	}
	return cp
}

func (f *fixture) create(name, version, spec string, changes ...change) *v1alpha1.ControlPlane {
	f.Helper()
	cp := f.controlPlane(name, version, spec, changes...)
	f.Create(cp)
	return cp
}

func (f *fixture) install(name, version, spec string, changes ...change) *v1alpha1.ControlPlane {
	f.Helper()
	cp := f.create(name, version, spec, changes...)
	f.AwaitSettled(cp)
	return cp
}

func (f *fixture) setSpec(cp *v1alpha1.ControlPlane, spec string) {
	f.Helper()
	f.Edit(cp, func() { cp.Spec.ForProvider.IstioOperator = operator(spec) })
}

func (f *fixture) remove(cp *v1alpha1.ControlPlane) {
	f.Helper()
	f.Delete(cp)
	f.AwaitGone(cp)
}

// mark returns the owner mark of one of the test's ControlPlanes.
func (f *fixture) mark(name string) string { return "test/" + f.Namespace + "/" + name }

// addProxy creates a pod that a revision has injected.
func (f *fixture) addProxy(name, revision string) *corev1.Pod {
	f.Helper()
	pod := &corev1.Pod{ObjectMeta: f.Meta(name), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "istio-proxy", Image: "proxyv2"}}}}
	pod.Annotations = map[string]string{"istio.io/rev": revision}
	f.Create(pod)
	return pod
}
