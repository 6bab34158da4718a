package input

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var limits = Limits{Bytes: 1 << 20}

// describe returns each resource's kind, and the file and line of its spec.
func describe(all []Resource) []string {
	var lines []string
	for _, r := range all {
		lines = append(lines, strings.Join(append([]string{r.Kind(), r.At("spec.absent")}, r.Repeated()...), " "))
	}
	return lines
}

func TestRead(t *testing.T) {
	cases := map[string]struct {
		file string
		want []string
	}{
		"Documents":      {"kind: A\nspec: {}\n---\n---\n# none\nkind: B\n", []string{"A f:2", "B f:6"}},
		"List":           {"kind: List\nitems:\n- kind: A\n  spec: {a: 1, a: 2}\n- kind: List\n  items:\n  - kind: B\n", []string{"A f:4 spec.a", "B f:7"}},
		"EmptyList":      {"kind: List\nitems: []\n", nil},
		"NullList":       {"kind: List\nitems:\n", nil},
		"NoDash":         {"kind: List\nitems:\n  kind: A\n  spec: {}\n", []string{"A f:4"}},
		"TypedList":      {"apiVersion: g/v1\nkind: AList\nitems:\n- spec: {}\n", []string{"A f:4"}},
		"NoList":         {"kind: AllowList\nspec: {}\n", []string{"AllowList f:2"}},
		"JSONArray":      {"[\n{\"kind\": \"A\"},\n{\"kind\": \"B\"}\n]", []string{"A f:2", "B f:3"}},
		"JSONStream":     {"{\"kind\": \"A\"}{\"kind\": \"B\"}\n\t{\n\t\"kind\": \"C\",\n\t\"spec\": {}\n}\n", []string{"A f:1", "B f:1", "C f:4"}},
		"Escapes":        {`{"kind": "\ud83d\ude00 \\ud83d\\ude00 \/"}`, []string{"\U0001F600 \\ud83d\\ude00 / f:1"}},
		"NotValidInYAML": {"{\"kind\"\n: \"a\x7f\u0085b\"}", []string{"a\x7f\u0085b f:1"}},
		"JSONLines":      {"\ufeff\r\n{\"kind\": \"List\", \"items\": [\r\n\r\n{\"kind\": \"A\", \"a\": {\r\n},\r\n\"spec\": {\"b\": 1, \"b\": 2}}]}\r\n", []string{"A f:6 spec.b"}},
		"FlowYAML":       {"{kind: A}\n---\n{kind: B}\n", []string{"A f:1", "B f:3"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			all, err := Read("f", strings.NewReader(tc.file), limits)
			if diff := cmp.Diff(tc.want, describe(all)); err != nil || diff != "" {
				t.Errorf("%v; -want, +got:\n%s", err, diff)
			}
		})
	}
}

func TestJSONValues(t *testing.T) {
	const file = `{"spec": {"tag": 1.20, "int": 3, "float": 1.5, "exp": 1e3, "bool": true, "null": null, "<<": ["no", "1", "", "null", "2026-01-01", {}]}}`
	want := map[string]any{
		"tag": "1.20", "int": int64(3), "float": 1.5, "exp": 1000.0, "bool": true, "null": nil,
		"<<": []any{"no", "1", "", "null", "2026-01-01", map[string]any{}},
	}
	all, err := Read("f", strings.NewReader(file), limits)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, all[0].Get("spec").Value()); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestJSONErrors(t *testing.T) {
	for name, tc := range map[string]struct{ file, want string }{
		"Latin1":    {"{\n\"a\": \"caf\xe9\"}", "f:2: not valid YAML"},
		"Truncated": {`{"a": [1`, "f:1: not valid YAML"},
		"TooDeep":   {"{}\n" + strings.Repeat("[", 200) + strings.Repeat("]", 200), "f:2: the spec is nested deeper than the limit of 100"},
		"LongPath":  {`{"` + strings.Repeat("a", 2000) + `": 1}`, "f:1: the path of a field is longer than the limit"},
	} {
		if _, err := Read("f", strings.NewReader(tc.file), limits); err == nil || !strings.HasPrefix(err.Error(), tc.want) {
			t.Errorf("%s: want %q, got %v", name, tc.want, err)
		}
	}
}

func TestErrorsHaveALineAndNoValue(t *testing.T) {
	for _, value := range []string{"*hunter2", "hunter2\xe9", "hunter2\x01", `"hunter2\q"`, "!!int hunter2"} {
		_, err := Read("f", strings.NewReader("kind: Secret\nstringData:\n  password: "+value+"\n"), limits)
		if err == nil || !strings.HasPrefix(err.Error(), "f:3: ") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", value, err)
		}
	}
}

func TestFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, kind := range map[string]string{"a.yaml": "A", "sub/b.YML": "B", "sub/c.json": "C", "README.md": "No", ".git/d.yaml": "No", "._a.yaml": "No"} {
		path := filepath.Join("real", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(`{"kind": "`+kind+`"}`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("real", "link"); err != nil {
		t.Fatal(err)
	}
	all, err := Path("link", nil, limits)
	if diff := cmp.Diff([]string{"A link/a.yaml:1", "B link/sub/b.YML:1", "C link/sub/c.json:1"}, describe(all)); err != nil || diff != "" {
		t.Errorf("%v; -want, +got:\n%s", err, diff)
	}
}
