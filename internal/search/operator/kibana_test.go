package operator

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestKibanasBasePath(t *testing.T) {
	env := func(container, variables string) string {
		return "podTemplate: {spec: {containers: [{name: " + container + ", env: [" + variables + "]}]}}"
	}
	const (
		path    = "{name: SERVER_BASEPATH, value: /logs}, "
		rewrite = `{name: SERVER_REWRITEBASEPATH, value: "true"}, `
		config  = "config: {server.basePath: /config/, server: {rewriteBasePath: true}}, "
	)
	for name, tc := range map[string]struct{ spec, want string }{
		"Environment":         {env("kibana", path+rewrite), "/logs"},
		"AnotherSpelling":     {env("kibana", path+`{name: SERVER_REWRITEBASEPATH, value: "True"}`), "/logs"},
		"Config":              {config, "/config"},
		"EnvironmentWins":     {config + env("kibana", path+rewrite), "/logs"},
		"HalfInEach":          {"config: {server.rewriteBasePath: true}, " + env("kibana", path), ""},
		"StrippedByAProxy":    {env("kibana", path), ""},
		"OfAnotherContainer":  {env("sidecar", path+rewrite), ""},
		"LastOfANameCounts":   {env("kibana", path+rewrite+"{name: SERVER_BASEPATH, value: /last}"), "/last"},
		"FromAConfigMap":      {env("kibana", rewrite+"{name: SERVER_BASEPATH, valueFrom: {configMapKeyRef: {name: a, key: b}}}"), ""},
		"CannotChangeTheHost": {env("kibana", rewrite+"{name: SERVER_BASEPATH, value: '@example.com'}"), ""},
	} {
		u := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{metadata: {name: ui, namespace: default}, spec: {"+tc.spec+"}}"), &u.Object); err != nil {
			t.Fatal(err)
		}
		kibana, err := ReadKibana(u)
		if want := "https://ui-kb-http.default.svc:5601" + tc.want; err != nil || kibana.Service.URL() != want {
			t.Errorf("%s: want %s, got %s and %v", name, want, kibana.Service.URL(), err)
		}
	}
}
