// Package mesh tests ControlPlanes on a real API server, with Istio's real charts.
package mesh

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/cluster"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/meshsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

const (
	older, newer = "1.29.6", "1.30.3"
	home         = "istio-system"
	ingress      = "istio-ingressgateway"
	record       = "mesh.appstack.crossplane.io/record"

	ready    = xpv2.TypeReady
	upToDate = xpv2.TypeUpToDate
)

// turn is held by the test that has the shared cluster, which has room for one mesh.
var turn sync.Mutex

func TestMain(m *testing.M) { os.Exit(harness.Main(m, grant)) }

func grant(ctx context.Context, c *sandbox.Cluster) error {
	rbac, err := sandbox.Load(cluster.RBAC)
	if err != nil {
		return err
	}
	return sandbox.Apply(ctx, c.Client, rbac...)
}

type fixture struct {
	*harness.Env

	sim      *meshsim.Cluster
	mirror   *httptest.Server
	config   *appstack.ClusterProviderConfig
	provider *harness.Provider
	options  []harness.Option
}

// shared returns a fixture on the shared cluster, which keeps Istio's CRDs between tests.
func shared(tb testing.TB, options ...harness.Option) *fixture {
	tb.Helper()
	istiotest.Path(tb, "")
	turn.Lock()
	tb.Cleanup(turn.Unlock)
	f := newFixture(harness.New(tb), options)
	tb.Cleanup(f.removeAll)
	return f
}

// pristine returns a fixture on a cluster of its own.
func pristine(tb testing.TB) *fixture {
	tb.Helper()
	istiotest.Path(tb, "")
	e := harness.NewBare(tb)
	e.Must(e.Install(e.CRDs...))
	e.Must(grant(e.Context(), e.Cluster))
	return newFixture(e, nil)
}

func newFixture(e *harness.Env, options []harness.Option) *fixture {
	e.Helper()
	f := &fixture{Env: e, options: options}
	var err error
	f.sim, err = meshsim.Start(e.Admin, 0)
	e.Must(err)
	e.Cleanup(f.sim.Stop)

	archives := map[string][]byte{older: istiotest.Archive(e, older), newer: istiotest.Archive(e, newer)}
	f.mirror = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		archive, ok := archives[path.Base(r.URL.Path)]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write(archive)
	}))
	e.Cleanup(f.mirror.Close)
	e.Must(e.Apply(`
apiVersion: appstack.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata: {name: $NS}
spec:
  ownerID: test
  trustedNamespaces: [$NS]
  kubernetes: {credentials: {source: InjectedIdentity}}
  istio: {releaseURL: "` + f.mirror.URL + `/{version}"}`))
	f.config = &appstack.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}}
	f.start()
	return f
}

func (f *fixture) start() { f.provider = f.Start(f.options...) }

func (f *fixture) restart() {
	f.provider.Stop()
	f.start()
}

// lasting lets an Env work after its test has ended.
type lasting struct{ testing.TB }

func (l lasting) Context() context.Context { return context.WithoutCancel(l.TB.Context()) }

// removeAll ends each test with a deletion, which must leave nothing but CRDs.
func (f *fixture) removeAll() {
	f.TB = lasting{f.TB}
	all := &v1alpha1.ControlPlaneList{}
	f.Must(f.Client.List(f.Context(), all, client.InNamespace(f.Namespace)))
	// Only if need be, since a deletion takes 15 seconds after a restart.
	if len(all.Items) > 0 && f.provider.Stopped {
		f.start()
	}
	defer f.provider.Stop()
	for i := range all.Items {
		cp := &all.Items[i]
		f.Must(client.IgnoreNotFound(f.TryEdit(cp, func() { cp.Spec.ForProvider.Force, cp.Spec.ManagementPolicies = true, xpv2.ManagementPolicies{"*"} })))
		f.Must(client.IgnoreNotFound(f.Client.Delete(f.Context(), cp)))
	}
	for i := range all.Items {
		f.AwaitGone(&all.Items[i])
	}
	f.checkRemoved()
}

func (f *fixture) checkRemoved() {
	f.Helper()
	for ref, o := range f.marked() {
		if ref.Kind != "CustomResourceDefinition" || len(holders(o)) > 0 {
			f.Errorf("%s is left, with the holders %v", ref, holders(o))
		}
	}
}

func operator(spec string) *v1alpha1.IstioOperator {
	encoded, err := yaml.YAMLToJSON([]byte(spec))
	if err != nil {
		panic(err)
	}
	return &v1alpha1.IstioOperator{Raw: encoded}
}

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

func (f *fixture) respecify(cp *v1alpha1.ControlPlane, spec string) {
	f.Helper()
	f.Edit(cp, func() { cp.Spec.ForProvider.IstioOperator = operator(spec) })
}

func (f *fixture) remove(cp *v1alpha1.ControlPlane) {
	f.Helper()
	f.Delete(cp)
	f.AwaitGone(cp)
}

func (f *fixture) mark(name string) string { return "test/" + f.Namespace + "/" + name }

// marked returns all that has the provider's label.
func (f *fixture) marked() map[install.Ref]*unstructured.Unstructured {
	f.Helper()
	all := map[install.Ref]*unstructured.Unstructured{}
	for _, kind := range install.Kinds() {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind)
		if err := f.Client.List(f.Context(), list, client.HasLabels{install.Label}); !apimeta.IsNoMatchError(err) {
			f.Must(err)
		}
		for _, item := range list.Items {
			u := &unstructured.Unstructured{}
			u.SetGroupVersionKind(kind)
			u.SetNamespace(item.Namespace)
			u.SetName(item.Name)
			u.SetUID(item.UID)
			u.SetAnnotations(item.Annotations)
			all[install.RefOf(u)] = u
		}
	}
	return all
}

// holders returns the names of the ControlPlanes that hold o.
func holders(o metav1.Object) []string {
	var r struct{ Holders []struct{ Mark string } }
	_ = json.Unmarshal([]byte(o.GetAnnotations()[record]), &r)
	var names []string
	for _, h := range r.Holders {
		names = append(names, path.Base(h.Mark))
	}
	return names
}

func in(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: home, Name: name} }

func deployment(name string) *appsv1.Deployment { return &appsv1.Deployment{ObjectMeta: in(name)} }
func service(name string) *corev1.Service       { return &corev1.Service{ObjectMeta: in(name)} }
func configMap(name string) *corev1.ConfigMap   { return &corev1.ConfigMap{ObjectMeta: in(name)} }

func injector(name string) *admissionv1.MutatingWebhookConfiguration {
	return &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func defaultValidator() *admissionv1.ValidatingWebhookConfiguration {
	return &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "istiod-default-validator"}}
}

// get reads an object that must exist.
func get[T client.Object](f *fixture, o T) T {
	f.Helper()
	f.Must(f.Reload(o))
	return o
}

// await waits until o exists, and read gives want.
func await[T client.Object, V any](f *fixture, o T, want V, read func(T) V) {
	f.Helper()
	f.Eventually(func() string {
		if err := f.Reload(o); err != nil {
			return err.Error()
		}
		return harness.Diff(fmt.Sprintf("%T %s", o, o.GetName()), want, read(o))
	})
}

func (f *fixture) checkAbsent(objects ...client.Object) {
	f.Helper()
	for _, o := range objects {
		if err := f.Reload(o); err == nil || client.IgnoreNotFound(err) != nil {
			f.Errorf("want no %T %s, got the error %v", o, o.GetName(), err)
		}
	}
}

func image(d *appsv1.Deployment) string { return d.Spec.Template.Spec.Containers[0].Image }

// awaitUserCounts waits until the configs no longer count deleted ControlPlanes, since
// that write follows a deletion by as long as garbage collection takes.
func (f *fixture) awaitUserCounts() {
	f.Helper()
	if !f.Collects {
		return
	}
	f.Eventually(func() string {
		planes, configs := &v1alpha1.ControlPlaneList{}, &appstack.ClusterProviderConfigList{}
		f.Must(f.Client.List(f.Context(), planes))
		f.Must(f.Client.List(f.Context(), configs))
		var users int
		for _, c := range configs.Items {
			users += int(c.Status.Users)
		}
		return harness.Diff("users that are gone", 0, max(0, users-len(planes.Items)))
	})
}

// checkSilent watches a provider that polls, over several passes.
func (f *fixture) checkSilent(all ...*v1alpha1.ControlPlane) {
	f.Helper()
	var names []string
	for _, cp := range all {
		names = append(names, cp.Name)
	}
	f.provider.AwaitReconciles(2, names...)
	for _, cp := range all {
		f.AwaitSettled(cp)
	}
	f.awaitUserCounts()
	writes, renders := len(f.provider.Writes()), f.provider.Spans("Render")
	f.provider.AwaitReconciles(2, names...)
	f.Check(harness.Diff("writes at rest", nil, f.provider.Writes()[writes:]))
	f.Check(harness.Diff("renders at rest", renders, f.provider.Spans("Render")))
}

func polling() harness.Option { return harness.Poll(time.Second) }

// proxy adds a pod as a revision's injector leaves it.
func (f *fixture) proxy(name, revision string) *corev1.Pod {
	f.Helper()
	pod := &corev1.Pod{ObjectMeta: f.Meta(name), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "istio-proxy", Image: "proxyv2"}}}}
	pod.Annotations = map[string]string{"istio.io/rev": revision}
	f.Create(pod)
	return pod
}

// pods returns the names of those in Istio's namespace.
func (f *fixture) pods() []string {
	f.Helper()
	list := &corev1.PodList{}
	f.Must(f.Client.List(f.Context(), list, client.InNamespace(home)))
	var names []string
	for _, pod := range list.Items {
		names = append(names, pod.Name)
	}
	return names
}

// checkOrder expects requests in this order. Each is a method and part of a path, whose end is $.
func (f *fixture) checkOrder(requests []string, ends ...string) {
	f.Helper()
	last := -1
	for _, end := range ends {
		method, suffix, _ := strings.Cut(end, " ")
		at := slices.IndexFunc(requests, func(r string) bool { return strings.HasPrefix(r, method) && strings.Contains(r+"$", suffix) })
		if at <= last {
			f.Errorf("%q is missing or early in:\n%s", end, strings.Join(requests, "\n"))
		}
		last = at
	}
}
