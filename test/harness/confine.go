package harness

import (
	"encoding/pem"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// clusterWidePath matches a collection outside any namespace, and captures its group, version and resource.
var clusterWidePath = regexp.MustCompile(`^/(?:api|apis/([^/]+))/([^/]+)/([^/]+)$`)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// confine adds a field selector to each cluster-wide list and watch of a confined test.
func (e *Env) confine(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		selector := e.fieldSelector(r)
		if selector == "" {
			return next.RoundTrip(r)
		}
		query := r.URL.Query()
		query.Set("fieldSelector", strings.Join(append(query["fieldSelector"], selector), ","))
		r = r.Clone(r.Context())
		r.URL.RawQuery = query.Encode()
		return next.RoundTrip(r)
	})
}

// fieldSelector returns the selector for the test's own objects, or "" if r needs none.
func (e *Env) fieldSelector(r *http.Request) string {
	parts := clusterWidePath.FindStringSubmatch(r.URL.Path)
	if !e.confined || r.Method != http.MethodGet || parts == nil {
		return ""
	}
	mapper := e.Client.RESTMapper()
	kind, err := mapper.KindFor(schema.GroupVersionResource{Group: parts[1], Version: parts[2], Resource: parts[3]})
	if err != nil {
		return ""
	}
	if kind.Kind == v1alpha1.ClusterProviderConfigKind {
		return "metadata.name=" + e.Namespace
	}
	mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil || mapping.Scope.Name() != apimeta.RESTScopeNameNamespace {
		return ""
	}
	return "metadata.namespace=" + e.Namespace
}

// confiningProxy returns the provider's identity at a proxy that applies confine, for a
// provider in another process.
func (e *Env) confiningProxy() *rest.Config {
	e.Helper()
	upstream, err := url.Parse(e.Provider.Host)
	e.Must(err)
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(e.Provider))
	e.Must(err)
	// A provider that is killed leaves broken connections, which are no error here.
	discard := slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server := httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(upstream) },
		Transport: e.confine(transport),
		ErrorLog:  discard,
	})
	server.Config.ErrorLog = discard
	server.EnableHTTP2 = true
	server.StartTLS()
	e.Cleanup(server.Close)

	cfg := rest.CopyConfig(e.Provider)
	cfg.Host = server.URL
	cfg.CAData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return cfg
}
