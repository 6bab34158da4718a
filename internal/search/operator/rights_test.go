package operator

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
)

func credential(t *testing.T, fields string) v1alpha1.Credential {
	t.Helper()
	var c v1alpha1.Credential
	if err := yaml.UnmarshalStrict(patched(t, "{type: User}", fields), &c); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestPrivileged(t *testing.T) {
	on := func(pattern string) string {
		return "indices: [{patterns: [team-a.x, '" + pattern + "'], privileges: [manage]}]"
	}
	for fields, want := range map[string]bool{
		"":                                       false,
		"type: None":                             false,
		"type: APIKey, cluster: [monitor]":       false,
		on("team-a.*"):                           false,
		on("team-a_größe"):                       false,
		on("team-a*"):                            true,
		on("team-a-b.*"):                         true,
		on("*"):                                  true,
		on("/team-a.*|.*/"):                      true,
		on("team-a.x,*"):                         true,
		on("team-a.*:secret"):                    true,
		on("team-a.${user.name}"):                true,
		"cluster: [read_pipeline]":               true,
		"preset: Unknown":                        true,
		"preset: Filebeat":                       true,
		"preset: Filebeat, indexPrefix: team-a.": false,
		"preset: Filebeat, indexPrefix: team-a":  true,
		"preset: Jaeger, indexPrefix: team-a.x":  true,
		"indices: [{patterns: [team-a.x], privileges: [all, createDoc]}]":                     false,
		"indices: [{patterns: [team-a.x], privileges: [unknown]}]":                            true,
		"indices: [{patterns: [team-a.x], privileges: [read], allowRestrictedIndices: true}]": true,
		"cluster: [all]":                       true,
		"roles: [viewer]":                      true,
		"applications: [{privileges: [read]}]": true,
		"type: ServiceToken":                   true,
		"type: ClientCertificate":              true,
		"type: PassThrough":                    true,
	} {
		if got := Privileged(credential(t, fields), "team-a"); got != want {
			t.Errorf("%s: want %t, got %t", fields, want, got)
		}
	}
}

// An API key's stamp has a digest of these texts, so a change to one would rotate every key.
func TestAsked(t *testing.T) {
	const all = "cluster: [monitor], indices: [{patterns: [b, a], privileges: [write, read, createIndex, manage]}]"
	for name, tc := range map[string]struct {
		engine       Engine
		fields, want string
	}{
		"Elasticsearch": {Elasticsearch, all, `["create_index" "manage" "read" "write"] on ["a" "b"] and ["monitor"] on the cluster`},
		"OpenSearch":    {OpenSearch, all, `["cluster_composite_ops" "cluster_composite_ops_ro" "cluster_monitor" "indices:data/read/scroll/clear"] on the cluster and ["create_index" "manage" "read" "write"] on ["a" "b"]`},
		"Nothing":       {Elasticsearch, "type: APIKey", `["monitor"] on the cluster`},
		"Filebeat":      {Elasticsearch, "preset: Filebeat", `["auto_configure" "create_doc"] on ["filebeat-*"] and ["cluster:admin/ingest/pipeline/get" "monitor" "read_ilm"] on the cluster`},
		"WithoutILM":    {Serverless, "preset: Metricbeat, indexPrefix: a.b", `["auto_configure" "create_doc"] on ["a.b*"] and ["monitor"] on the cluster`},
		"JaegersPrefix": {OpenSearch, "preset: Jaeger, indexPrefix: a.b", `["cluster_composite_ops" "cluster_composite_ops_ro" "cluster_manage_index_templates" "cluster_monitor" "indices:data/read/scroll/clear"] on the cluster and ["create_index" "read" "write"] on ["a.b-jaeger-*"]`},
		"OnlyRoles":     {Elasticsearch, "roles: [viewer]", "no rights"},
		"Kibana":        {Elasticsearch, "applications: [{privileges: [read]}]", `["read"] on ["*"] of "kibana-.kibana"`},
	} {
		if got := Asked(credential(t, tc.fields), tc.engine).String(); got != tc.want {
			t.Errorf("%s:\nwant %s\n got %s", name, tc.want, got)
		}
	}
}

func TestEveryCredentialMayReadTheVersion(t *testing.T) {
	for fields, want := range map[string]string{
		"roles: [viewer]":    `["cluster:monitor/main"] on the cluster`,
		"cluster: [monitor]": `["monitor"] on the cluster`,
	} {
		if got := Translate(credential(t, fields), Elasticsearch).String(); got != want {
			t.Errorf("%s: want %s, got %s", fields, want, got)
		}
	}
}

func TestReached(t *testing.T) {
	for versions, want := range map[[2]string]bool{
		{"9.1.0", "9.1"}: true, {"9.10.0", "9.2"}: true, {"9.0.9", "9.1"}: false, {"3.5.0-SNAPSHOT", "3.5.0"}: true,
		{"9.1.0", "9"}: true, {"9.1.0", "10"}: false, {"", "1"}: false,
	} {
		if got := Reached(versions[0], versions[1]); got != want {
			t.Errorf("%q: want %t, got %t", versions, want, got)
		}
	}
}
