package kube

import (
	"net/http"
	"strings"
	"testing"
	"unicode"

	"k8s.io/client-go/rest"
)

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// FuzzParseKubeconfig puts a secret anywhere in any file. Nothing is dialled.
func FuzzParseKubeconfig(f *testing.F) {
	const head = "clusters: [{name: c, cluster: {server: 'https://a.test'}}]\ncontexts: [{name: x, context: {cluster: c, user: u}}]\nusers:\n- name: u\n  user:\n    "
	f.Add(head+"token: ", "\n    as: me\n    as-groups: [a]\n    as-user-extra: {a: [b]}")
	f.Add(head+"username: a\n    password: \"", "\\n\"\n    client-key-data: YQ==")
	f.Add(head+"exec: {command: ", "}\n    tokenFile: a")
	f.Fuzz(func(t *testing.T, before, after string) {
		cfg, err := ParseKubeconfig([]byte(before + "hunter2" + after))
		if err != nil {
			if strings.Contains(err.Error(), "hunter") {
				t.Fatalf("the error quotes the file: %v", err)
			}
			return
		}
		if cfg.ExecProvider != nil || cfg.AuthProvider != nil || cfg.Proxy != nil || cfg.BearerTokenFile+cfg.CAFile+cfg.CertFile+cfg.KeyFile != "" ||
			!strings.HasPrefix(strings.ToLower(cfg.Host), "https://") {
			t.Fatalf("accepted %#v", cfg)
		}
		signing, err := rest.HTTPWrappersForConfig(cfg, roundTripFunc(func(r *http.Request) (*http.Response, error) {
			for name, values := range r.Header {
				if strings.ContainsFunc(name+strings.Join(values, ""), unicode.IsControl) {
					t.Fatalf("accepted what makes the header %q: %q", name, values)
				}
			}
			return &http.Response{Body: http.NoBody}, nil
		}))
		if err != nil {
			return
		}
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, cfg.Host, nil)
		if err != nil {
			t.Fatal(err)
		}
		reply, err := signing.RoundTrip(request)
		if err != nil || reply.Body.Close() != nil {
			t.Fatal(err)
		}
	})
}
