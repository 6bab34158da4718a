package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

const (
	operator     = "apiVersion: install.istio.io/v1alpha1\nkind: IstioOperator\nspec:\n"
	controlPlane = "apiVersion: mesh.appstack.crossplane.io/v1alpha1\nkind: ControlPlane\nspec:\n  forProvider:\n"
	demo         = operator + "  profile: demo\n"
)

func find(name, file string) ([]*Install, error) {
	resources, err := input.Read(name, strings.NewReader(file), Limits())
	if err != nil {
		return nil, err
	}
	return Find(name, resources)
}

func read(t *testing.T, name, file string) []*Install {
	t.Helper()
	installs, err := find(name, file)
	if err != nil {
		t.Fatal(err)
	}
	return installs
}

func TestRead(t *testing.T) {
	const want = `{"profile":"demo"}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(demo)
	cases := map[string]struct{ file, want string }{
		"Plain":          {demo, want},
		"Windows":        {"\ufeff" + strings.ReplaceAll(demo, "\n", "\r\n"), want},
		"UTF16":          {utf16, want},
		"NoFinalNewline": {strings.TrimSpace(demo), want},
		"JSON":           {"{\n\t\"kind\": \"IstioOperator\",\n\t\"spec\": {\"profile\": \"demo\"}\n}", want},
		"AmongOthers":    {"---\n# none\n---\nkind: Namespace\n---\napiVersion: other.io/v1\nkind: ControlPlane\n---\n" + demo + "---\n", want},
		"Two":            {demo + "---\n" + operator, want + " null"},
		"FromKubectl":    {"kind: List\nitems:\n- {kind: IstioOperator, spec: {tag: 1.20}, status: {status: HEALTHY}}", `{"tag":"1.20"}`},
		"OnlyASpec":      {"spec: {profile: demo}", want},
		"OldBooleans":    {operator + "  values: {a: yes, b: Off, c: 'no', on: 1}", `{"values":{"a":true,"b":false,"c":"no","on":1}}`},
		"Scalars":        {operator + "  values: {date: 2026-01-02, mode: 0644, 80: 1.50}", `{"values":{"80":1.5,"date":"2026-01-02","mode":420}}`},
		"Anchors":        {operator + "  values: {a: &a {p: 1, q: 1}, b: {q: 2, <<: *a}}", `{"values":{"a":{"p":1,"q":1},"b":{"p":1,"q":2}}}`},
		"TagsAsWritten":  {operator + "  revision: 010\n  values: {global: {tag: 1.20}}", `{"revision":"010","values":{"global":{"tag":"1.20"}}}`},
		"TagAsStored":    {controlPlane + "    version: 1.30.3\n    istioOperator: {tag: 1.20}", `{"tag":1.2}`},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, install := range read(t, "f", tc.file) {
				spec, err := install.Spec()
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, string(spec.Operator))
			}
			if diff := cmp.Diff(tc.want, strings.Join(got, " ")); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}

func TestReadFails(t *testing.T) {
	aliases := []string{"a0: &a0 " + strings.Repeat("x", 1000)}
	for i := range 9 {
		aliases = append(aliases, fmt.Sprintf("a%d: &a%[1]d [%s]", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 10)))
	}
	cases := map[string]struct{ file, want string }{
		"Empty":         {"", "f: the file has no resource of kind ControlPlane or IstioOperator"},
		"BareFields":    {"profile: demo", "fields go under spec"},
		"Prose":         {"hello", "f:1: this is not a Kubernetes resource"},
		"Tab":           {operator + "\tprofile: demo", "f:4: not valid YAML"},
		"Fenced":        {"```yaml\n" + demo, "f:1: not valid YAML"},
		"Latin1":        {"# caf\xe9\n" + demo, "save it as plain text in UTF-8"},
		"Binary":        {"a\x01b", "f:1: not valid YAML"},
		"Placeholder":   {operator + "  hub: {{ hub }}", "f:4: a key must be plain text"},
		"Infinity":      {operator + "  tag2: .inf", "f:4: Kubernetes has no number .inf"},
		"LaterDocument": {demo + "---\n" + operator + "values: {}", "f:9: values: unknown field"},
		"Kind":          {strings.Replace(demo, "IstioOperator", "Istiooperator", 1), "f:2: kind: must be ControlPlane or IstioOperator"},
		"SpecIsAList":   {operator + "- a", "f:3: spec: must be a map"},
		"NoVersion":     {controlPlane + "    force: true", "f:4: spec.forProvider.version: is required"},
		"ShortVersion":  {controlPlane + "    version: '1.30'", "f:5: spec.forProvider.version: the version \"1.30\" is not an Istio release"},
		"OldVersion":    {controlPlane + "    version: 1.23.6", "use 1.24 or later"},
		"Digest":        {controlPlane + "    version: 1.30.3\n    releaseSHA256: abc", "f:6: spec.forProvider.releaseSHA256:"},
		"Misplaced":     {controlPlane + "    version: 1.30.3\n    profile: demo", "f:6: spec.forProvider.profile: unknown field"},
		"TooLarge":      {strings.Repeat("#", Limits().Bytes+1), "limit of 4 MiB"},
		"TooDeep":       {strings.Repeat("[", 200) + strings.Repeat("]", 200), "f:1: the spec is nested deeper than the limit of 100"},
		"Cycle":         {"a: &a [*a]", "limit of 100"},
		"Aliases":       {strings.Join(aliases, "\n"), "with its aliases expanded: the spec is larger than the limit of 1 MiB"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if _, err := find("f", tc.file); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("want %q, got %v", tc.want, err)
			}
		})
	}
}

func TestLayers(t *testing.T) {
	digest := strings.Repeat("0a", 32)
	install := read(t, "first", controlPlane+`    version: 1.30.3
    releaseSHA256: `+digest+`
    defaultRevision: false
    force: true
    istioOperator:
      hub: a
      components:
        ingressGateways:
        - name: g
`)[0]
	install.Merge(read(t, "second", operator+"  hub: b\n  hub: c\n")[0])

	want := render.Spec{Operator: []byte(`{"components":{"ingressGateways":[{"name":"g"}]},"hub":"c"}`), DefaultRevision: new(false), Force: true}
	if got, err := install.Spec(); err != nil || !cmp.Equal(want, got) {
		t.Errorf("%v: -want, +got:\n%s", err, cmp.Diff(want, got))
	}
	if got := install.Pin(); got != (release.Pin{Version: "1.30.3", SHA256: digest}) {
		t.Errorf("the pin is %v", got)
	}
	if diff := cmp.Diff([]string{"second:5: spec.hub: is given twice, and only this one counts"}, install.Warnings); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
	for path, want := range map[string]string{"hub": "second:5", "components.ingressGateways[0].k8s.env": "first:13", "tag": "first:9", "": "first:9"} {
		if got := install.Locate(path); got != want {
			t.Errorf("%q: want %s, got %s", path, want, got)
		}
	}
}
