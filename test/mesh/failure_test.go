package mesh

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func caBundle(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

// A faultyProxy stands before the fixture's API server, so that the provider takes it for
// another cluster.
type faultyProxy struct {
	// writesLeft counts down. The write that makes it zero loses its reply, and later ones are dropped.
	writesLeft atomic.Int64
	// noTokens hides serviceaccounts/token from discovery.
	noTokens atomic.Bool
}

// useFaultyProxy points the provider config at a new faultyProxy.
func (f *fixture) useFaultyProxy() *faultyProxy {
	f.Helper()
	upstream, err := url.Parse(f.Provider.Host)
	f.Must(err)
	faults := &faultyProxy{}
	faults.writesLeft.Store(math.MaxInt64)
	proxy := httputil.NewSingleHostReverseProxy(upstream)
	proxy.Transport, err = rest.TransportFor(f.Provider)
	f.Must(err)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		if r.URL.Path == "/api/v1" && faults.noTokens.Load() {
			r.Header.Del("Accept-Encoding")
			proxy.ServeHTTP(reply, r)
			w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
			_, _ = w.Write(bytes.ReplaceAll(reply.Body.Bytes(), []byte("serviceaccounts/token"), []byte("serviceaccounts/other")))
			return
		}
		if r.Method == http.MethodGet {
			proxy.ServeHTTP(w, r)
			return
		}
		left := faults.writesLeft.Add(-1)
		switch {
		case left > 0:
			proxy.ServeHTTP(w, r)
			return
		case left == 0:
			proxy.ServeHTTP(reply, r)
		}
		w.WriteHeader(http.StatusBadGateway)
	}))
	server.EnableHTTP2 = true
	server.Config.ErrorLog = proxy.ErrorLog
	server.StartTLS()
	f.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	f.Secret("kubeconfig", map[string]string{"config": fmt.Sprintf(`{"clusters": [{"name": "c", "cluster": {"server": %q, "certificate-authority-data": %q}}], "contexts": [{"name": "c", "context": {"cluster": "c"}}]}`,
		server.URL, base64.StdEncoding.EncodeToString(caBundle(server)))})
	f.Must(f.Client.Patch(f.Context(), f.config, client.RawPatch(types.MergePatchType,
		fmt.Appendf(nil, `{"spec": {"kubernetes": {"credentials": {"source": "Secret", "secretRef": {"namespace": %q, "name": "kubeconfig", "key": "config"}}}}}`, f.Namespace))))
	return faults
}

// crashUntil restarts the provider after every few writes, of which the last loses its reply.
func (f *fixture) crashUntil(faults *faultyProxy, done func() bool) (crashes int) {
	f.Helper()
	const writes = 5
	for ; !done(); crashes++ {
		f.provider.Stop()
		f.checkInventory()
		faults.writesLeft.Store(writes)
		f.start()
		f.Eventually(func() string {
			if faults.writesLeft.Load() > 0 && !done() {
				return "the provider neither writes nor finishes"
			}
			return ""
		})
	}
	faults.writesLeft.Store(math.MaxInt64)
	return crashes
}

// checkInventory expects an inventory to list each object that has a holder.
func (f *fixture) checkInventory() {
	f.Helper()
	list := &corev1.ConfigMapList{}
	f.Must(f.Client.List(f.Context(), list, client.MatchingLabels{install.Label: "inventory"}))
	var listed strings.Builder
	for _, c := range list.Items {
		listed.WriteString(c.Data["inventory.json"])
	}
	for ref, o := range f.meshObjects() {
		entry, err := json.Marshal(ref)
		f.Must(err)
		if len(holders(o)) > 0 && !strings.Contains(listed.String(), strings.TrimSuffix(string(entry), "}")) {
			f.Errorf("%s is not in the inventory", ref)
		}
	}
}

// TestCrashes installs, restores and deletes a mesh through a kubeconfig, while the provider
// keeps crashing. It also covers the check for projected tokens.
func TestCrashes(t *testing.T) {
	t.Parallel()
	f := shared(t)
	faults := f.useFaultyProxy()
	faults.noTokens.Store(true)
	faults.writesLeft.Store(0)
	f.start()
	cp := f.create("mesh", newer, `{}`)
	f.Await(cp, harness.Invalid("no projected ServiceAccount tokens"))
	f.Check(harness.Diff("writes", 0, -faults.writesLeft.Load()))
	faults.noTokens.Store(false)

	crashes := f.crashUntil(faults, func() bool {
		return get(f, cp).GetCondition(upToDate).Status == "True" && cp.Status.AtProvider.Version != ""
	})
	if crashes < 4 {
		t.Errorf("the install had only %d crashes", crashes)
	}
	f.AwaitSettled(cp)
	before := f.meshObjects()

	f.Log("restoring a backup that has no status and no annotations, with the inventory lost")
	f.provider.Stop()
	f.Edit(cp, func() { cp.Finalizers = nil })
	f.remove(cp)
	f.Must(f.Client.DeleteAllOf(f.Context(), &corev1.ConfigMap{}, client.InNamespace(istioSystem), client.MatchingLabels{install.Label: "inventory"}))
	f.start()
	cp = f.install("mesh", newer, `{profile: minimal}`)
	f.checkInventory()
	f.checkAbsent(deployment(ingress))
	for ref, o := range f.meshObjects() {
		if len(holders(o)) > 0 {
			f.Check(harness.Diff(ref.String(), before[ref].GetUID(), o.GetUID()))
		}
	}

	f.provider.Stop()
	f.Delete(cp)
	crashes = f.crashUntil(faults, func() bool { return f.Reload(cp) != nil })
	if crashes < 3 {
		t.Errorf("the deletion had only %d crashes", crashes)
	}
}

// TestWritesAreConditional shows that when two ControlPlanes have read the same version of an
// object, only one can write it.
func TestWritesAreConditional(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	httpClient, err := rest.HTTPClientFor(e.Provider)
	e.Must(err)
	clusters, err := kube.NewClusters(t.Context(), e.Provider, httpClient, nil, nil)
	e.Must(err)
	ns := kube.Namespace{Cluster: clusters.Local, Name: e.Namespace}
	resource := corev1.SchemeGroupVersion.WithResource("configmaps")
	apply := func(value string, read *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return ns.Apply(t.Context(), resource, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "shared"}, "data": map[string]any{"by": value},
		}}, read)
	}
	first, err := apply("first", nil)
	e.Must(err)
	_, err = apply("second", nil)
	e.Check(harness.Diff("a second creation", fault.Waiting, fault.Of(err).Class))
	_, err = apply("second", first)
	e.Must(err)
	_, err = apply("third", first)
	e.Check(harness.Diff("a stale apply", fault.Waiting, fault.Of(err).Class))
	e.Check(harness.Diff("a stale deletion", fault.Waiting, fault.Of(ns.DeleteUnchanged(t.Context(), resource, first)).Class))
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	f := shared(t)
	f.start()
	for says, cp := range map[string]*v1alpha1.ControlPlane{
		"no v":        f.controlPlane("x", "v1.30.3", `{}`),
		"too old":     f.controlPlane("x", "1.23.9", `{}`),
		"hexadecimal": f.controlPlane("x", newer, `{}`, func(cp *v1alpha1.ControlPlane) { cp.Spec.ForProvider.ReleaseSHA256 = "abc" }),
	} {
		if err := f.Client.Create(f.Context(), cp); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("want a refusal that says %q, got %v", says, err)
		}
	}
	const misspelt = `{profile: empty, revision: 130, values: {global: {proxy: {logLevl: debug}}}}`
	cp := f.create("mesh", "1.99.0", misspelt)
	f.Await(cp, harness.Invalid("no such archive"))
	for _, spec := range []string{`{revision: other}`, `{}`} {
		if err := f.TryEdit(cp, func() { cp.Spec.ForProvider.IstioOperator = operator(spec) }); err == nil || !strings.Contains(err.Error(), "revision is immutable") {
			t.Errorf("want %s refused, got %v", spec, err)
		}
	}
	f.Edit(cp, func() {
		cp.Spec.ForProvider.Version = newer
		cp.Spec.ForProvider.ReleaseSHA256 = strings.Repeat("0", 64)
	})
	f.Await(cp, harness.Invalid("but releaseSHA256 is"))
	f.Edit(cp, func() { cp.Spec.ForProvider.ReleaseSHA256 = "" })
	f.Await(cp, harness.Invalid("logLevl", "did you mean logLevel"))
	f.Edit(cp, func() { cp.Spec.ForProvider.Force = true })
	f.AwaitSettled(cp)
	f.Check(harness.Diff("warnings", 1, len(cp.Status.AtProvider.Warnings)))
	f.Check(harness.Diff("revision", "130", cp.Status.AtProvider.Revision))
}
