package operator

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

const sampleGrants = `
- namespaces: ["team-*"]
  indices:
  - {patterns: ["catalogue*"], privileges: [read]}
  - {patterns: ["logs-{namespace}-*"], privileges: [write]}
- namespaces: [team-a]
  indices:
  - {patterns: ["catalogue-drafts*"], privileges: [manage]}
- namespaces: [observability]
  presets: [Jaeger]
`

func sampleAllowance(t *testing.T, namespace string) Allowance {
	t.Helper()
	var grants []v1alpha1.Grant
	if err := yaml.UnmarshalStrict([]byte(sampleGrants), &grants); err != nil {
		t.Fatal(err)
	}
	return AllowanceOf(namespace, grants)
}

func TestExcess(t *testing.T) {
	on := func(pattern, privileges string) string {
		return "indices: [{patterns: ['" + pattern + "'], privileges: [" + privileges + "]}]"
	}
	for name, tc := range map[string]struct{ namespace, credential, want string }{
		"Lent":                 {"team-a", on("catalogue-2026*", "read"), ""},
		"OwnIndicesStay":       {"team-a", on("team-a.*", "all"), ""},
		"WiderPattern":         {"team-a", on("cat*", "read"), `read on "cat*"`},
		"WiderPrivilege":       {"team-a", on("catalogue", "read, write"), `write on "catalogue"`},
		"NarrowerPrivilege":    {"team-a", on("logs-team-a-*", "createDoc"), ""},
		"FromTwoGrants":        {"team-a", on("catalogue-drafts", "read, createIndex"), ""},
		"NotFromOthersGrants":  {"team-b", on("catalogue-drafts", "read, createIndex"), `createIndex on "catalogue-drafts"`},
		"AnothersNamespace":    {"team-b", on("logs-team-a-*", "write"), `write on "logs-team-a-*"`},
		"UnlistedNamespace":    {"other", on("catalogue", "read"), `read on "catalogue"`},
		"Restricted":           {"team-a", "indices: [{patterns: [catalogue], privileges: [read], allowRestrictedIndices: true}]", `read on "catalogue" with allowRestrictedIndices`},
		"PresetOnLentIndices":  {"team-a", "preset: FluentBit, indexPrefix: logs-team-a-", `autoConfigure on "logs-team-a-*"`},
		"LentPreset":           {"observability", "preset: Jaeger", ""},
		"LentPresetOwnPrefix":  {"observability", "preset: Jaeger, indexPrefix: observability.traces", ""},
		"LentPresetAnyPrefix":  {"observability", "preset: Jaeger, indexPrefix: team-a.x", `createIndex and write and read on "team-a.x-jaeger-*"`},
		"PresetThatIsNotLent":  {"team-a", "preset: Jaeger, indexPrefix: team-a.x", `the cluster privilege "manage_index_templates"`},
		"RolesAreNeverLent":    {"observability", "roles: [viewer]", `the role "viewer"`},
		"TokensAreNeverLent":   {"observability", "type: ServiceToken", "the type ServiceToken"},
		"PresetAndMoreIndices": {"observability", "preset: Jaeger, " + on("*", "read"), `read on "*"`},
	} {
		if got := sampleAllowance(t, tc.namespace).Excess(credential(t, tc.credential)); got != tc.want {
			t.Errorf("%s: want %q, got %q", name, tc.want, got)
		}
	}
}

func TestAGrantOfAPresetAllowsThatPreset(t *testing.T) {
	for name := range presets {
		c := v1alpha1.Credential{Type: v1alpha1.CredentialUser, Preset: name}
		grants := []v1alpha1.Grant{{Namespaces: []appstack.NamespacePattern{"*"}, Presets: []v1alpha1.Preset{name}}}
		if excess := AllowanceOf("team-a", grants).Excess(c); excess != "" || !Privileged(c, "team-a") {
			t.Errorf("%s must need its grant, and nothing more; it also needs %q", name, excess)
		}
	}
}

func TestAllowanceNamesWhatIsAllowed(t *testing.T) {
	const want = `monitor on the cluster, all on "team-b.*" and "team-b_*", read on "catalogue*", write on "logs-team-b-*"`
	if got := sampleAllowance(t, "team-b").String(); got != want {
		t.Errorf("want %s\n got %s", want, got)
	}
}
