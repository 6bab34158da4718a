package importer

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

func TestSecretPaths(t *testing.T) {
	for source, want := range map[string]string{
		`lightstep: {address: "a:1", accessToken: x}`:                      "spec.lightstep.accessToken",
		`env: {DB_PASSWORD: x, REQUIRE_3P_TOKEN: "true", API_KEY: ""}`:     "spec.env.DB_PASSWORD",
		`env: [{name: A, value: x}, {name: DD_API_KEY, value: x}]`:         "spec.env[1].value",
		`http: {headers: [{name: tenant, value: x}]}`:                      "spec.http.headers[0].value",
		`includeAdditionalHeadersInCheck: {tenant: x}`:                     "spec.includeAdditionalHeadersInCheck.tenant",
		`{a: "http://user:x@example.org", b: "http://example.org:80/a@b"}`: "spec.a",
		`{imagePullSecrets: [a], secretName: a, privateKey: /etc/key.pem}`: "",
		`{sds: {token: {aud: a}}, tolerations: [{key: a, value: b}]}`:      "",
		`includeRequestHeadersInCheck: [authorization]`:                    "",
	} {
		var spec tree.Map
		if err := yaml.Unmarshal([]byte(source), &spec); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(secretPaths("spec", "", spec), " "); got != want {
			t.Errorf("%s: want %q, got %q", source, want, got)
		}
	}
}

func TestHelmWarnsOfSecrets(t *testing.T) {
	checkAll(t, map[string]conversion{
		"Token": {file: stored("istiod", "{env: {API_TOKEN: x}}"), warnings: list("spec.values.pilot.env.API_TOKEN: looks secret")},
	})
}
