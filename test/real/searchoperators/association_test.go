//go:build real

package searchoperators_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// reader is an Association that may read its namespace's indices.
const reader = `{targetRef: {name: logs}, credential: {type: User, indices: [{patterns: ["$NS.*"], privileges: [read]}]}}`

// associate creates an Association with a Secret of its own name. spec is its forProvider, in YAML.
func (f *fixture) associate(name, spec string) *v1alpha1.Association {
	f.Helper()
	a := &v1alpha1.Association{ObjectMeta: f.Meta(name)}
	a.Spec.ProviderConfigReference = f.config()
	a.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: name}
	f.Must(yaml.UnmarshalStrict([]byte(strings.ReplaceAll(spec, "$NS", f.Namespace)), &a.Spec.ForProvider))
	f.Create(a)
	return a
}

// awaitEstablished returns the data of a's Secret.
func (f *fixture) awaitEstablished(a *v1alpha1.Association) map[string]string {
	f.Helper()
	f.AwaitSettled(a)
	f.Await(a, harness.Is(xpv2.TypeReady, v1alpha1.ReasonEstablished))
	return f.secret(a.SecretName())
}

// post does what an application would with nothing but its Secret. It returns the reply's status, or an error's text.
func (f *fixture) post(secret map[string]string, path string) string {
	f.Helper()
	r, err := http.NewRequestWithContext(f.Context(), http.MethodPost, secret["url"]+path, strings.NewReader("{}"))
	f.Must(err)
	r.Header.Set("Content-Type", "application/json")
	if key := secret["api-key"]; key != "" {
		r.Header.Set("Authorization", "ApiKey "+key)
	} else {
		r.SetBasicAuth(secret["username"], secret["password"])
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(secret["ca.crt"]))
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
	reply, err := transport.RoundTrip(r)
	if err != nil {
		return err.Error()
	}
	_ = reply.Body.Close()
	return reply.Status
}

func (f *fixture) checkReadsOnlyItsIndices(secret map[string]string) {
	f.Helper()
	f.Check(harness.Diff("a search in its index", "200 OK", f.post(secret, "/"+f.Namespace+".logs/_search")))
	f.Check(harness.Diff("a search in another", "403 Forbidden", f.post(secret, "/other/_search")))
}
