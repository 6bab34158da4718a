package mesh

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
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

func authority(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

// A front is the fixture's API server as another cluster, behind a kubeconfig.
type front struct {
	// writesLeft counts down. The write that makes it zero loses its reply, and later ones are lost.
	writesLeft atomic.Int64
	noTokens   atomic.Bool
}

func (f *fixture) useFront() *front {
	f.Helper()
	upstream, err := url.Parse(f.Provider.Host)
	f.Must(err)
	fr, proxy := &front{}, httputil.NewSingleHostReverseProxy(upstream)
	fr.writesLeft.Store(1 << 30)
	proxy.Transport, err = rest.TransportFor(f.Provider)
	f.Must(err)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		if r.URL.Path == "/api/v1" && fr.noTokens.Load() {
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
		switch left := fr.writesLeft.Add(-1); {
		case left > 0:
			proxy.ServeHTTP(w, r)
			return
		case left == 0:
			proxy.ServeHTTP(reply, r)
		}
		w.WriteHeader(http.StatusBadGateway)
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, proxy.ErrorLog
	server.StartTLS()
	f.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	f.Secret("kubeconfig", map[string]string{"config": fmt.Sprintf(`{"clusters": [{"name": "c", "cluster": {"server": %q, "certificate-authority-data": %q}}], "contexts": [{"name": "c", "context": {"cluster": "c"}}]}`,
		server.URL, base64.StdEncoding.EncodeToString(authority(server)))})
	f.Must(f.Client.Patch(f.Context(), f.config, client.RawPatch(types.MergePatchType,
		fmt.Appendf(nil, `{"spec": {"kubernetes": {"credentials": {"source": "Secret", "secretRef": {"namespace": %q, "name": "kubeconfig", "key": "config"}}}}}`, f.Namespace))))
	return fr
}

// crashUntil stops the provider after every few writes, the last with its reply lost.
func (f *fixture) crashUntil(fr *front, writes int64, done func() bool) (crashes int) {
	f.Helper()
	for ; !done(); crashes++ {
		f.provider.Stop()
		f.checkInventory()
		fr.writesLeft.Store(writes)
		f.start()
		f.Eventually(func() string {
			if fr.writesLeft.Load() > 0 && !done() {
				return "the provider neither writes nor finishes"
			}
			return ""
		})
	}
	fr.writesLeft.Store(1 << 30)
	return crashes
}

// checkInventory expects each object that is held to be listed.
func (f *fixture) checkInventory() {
	f.Helper()
	list := &corev1.ConfigMapList{}
	f.Must(f.Client.List(f.Context(), list, client.MatchingLabels{install.Label: "inventory"}))
	var listed strings.Builder
	for _, c := range list.Items {
		listed.WriteString(c.Data["inventory.json"])
	}
	for ref, o := range f.marked() {
		entry, err := json.Marshal(ref)
		if f.Must(err); len(holders(o)) > 0 && !strings.Contains(listed.String(), strings.TrimSuffix(string(entry), "}")) {
			f.Errorf("%s is not in the inventory", ref)
		}
	}
}

// TestCrashes works on another cluster than the provider's, and covers the preflight too.
func TestCrashes(t *testing.T) {
	t.Parallel()
	f := shared(t)
	fr := f.useFront()
	fr.noTokens.Store(true)
	fr.writesLeft.Store(0)
	cp := f.create("mesh", newer, `{}`)
	f.Await(cp, harness.Invalid("no projected ServiceAccount tokens"))
	f.Check(harness.Diff("writes", 0, -fr.writesLeft.Load()))
	fr.noTokens.Store(false)

	if n := f.crashUntil(fr, 11, func() bool {
		return get(f, cp).GetCondition(upToDate).Status == "True" && cp.Status.AtProvider.Version != ""
	}); n < 4 {
		t.Errorf("the install had only %d crashes", n)
	}
	f.AwaitSettled(cp)
	before := f.marked()

	f.Log("restoring a backup that has no status and no annotations, with the inventory lost")
	f.provider.Stop()
	f.Edit(cp, func() { cp.Finalizers = nil })
	f.remove(cp)
	f.Must(f.Client.DeleteAllOf(f.Context(), &corev1.ConfigMap{}, client.InNamespace(home), client.MatchingLabels{install.Label: "inventory"}))
	f.start()
	cp = f.install("mesh", newer, `{profile: minimal}`)
	f.checkInventory()
	f.checkAbsent(deployment(ingress))
	for ref, o := range f.marked() {
		if len(holders(o)) > 0 {
			f.Check(harness.Diff(ref.String(), before[ref].GetUID(), o.GetUID()))
		}
	}

	f.provider.Stop()
	f.Delete(cp)
	if n := f.crashUntil(fr, 11, func() bool { return f.Reload(cp) != nil }); n < 3 {
		t.Errorf("the deletion had only %d crashes", n)
	}
}

// TestWritesAreConditional shows that of two ControlPlanes that read the same, one writes.
func TestWritesAreConditional(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	httpClient, err := rest.HTTPClientFor(e.Provider)
	e.Must(err)
	clusters, err := kube.NewClusters(t.Context(), e.Provider, httpClient, nil, nil)
	e.Must(err)
	ns, resource := kube.Namespace{Cluster: clusters.Local, Name: e.Namespace}, corev1.SchemeGroupVersion.WithResource("configmaps")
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
		cp.Spec.ForProvider.Version, cp.Spec.ForProvider.ReleaseSHA256 = newer, strings.Repeat("0", 64)
	})
	f.Await(cp, harness.Invalid("but releaseSHA256 is"))
	f.Edit(cp, func() { cp.Spec.ForProvider.ReleaseSHA256 = "" })
	f.Await(cp, harness.Invalid("logLevl", "did you mean logLevel"))
	f.Edit(cp, func() { cp.Spec.ForProvider.Force = true })
	f.AwaitSettled(cp)
	f.Check(harness.Diff("warnings", 1, len(cp.Status.AtProvider.Warnings)))
	f.Check(harness.Diff("revision", "130", cp.Status.AtProvider.Revision))
}
