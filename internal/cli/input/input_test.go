package input

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// describe gives each resource's kind, and the place of its spec.
func describe(all []Resource) []string {
	var lines []string
	for _, r := range all {
		lines = append(lines, strings.Join(append([]string{r.Kind(), r.At("spec.absent")}, r.Repeated...), " "))
	}
	return lines
}

func TestRead(t *testing.T) {
	cases := map[string]struct {
		file string
		want []string
	}{
		"Documents":  {"kind: A\nspec: {}\n---\n---\n# none\nkind: B\n", []string{"A f:2", "B f:6"}},
		"List":       {"kind: List\nitems:\n- kind: A\n  spec: {a: 1, a: 2}\n- kind: List\n  items:\n  - kind: B\n", []string{"A f:4 spec.a", "B f:7"}},
		"EmptyList":  {"kind: List\nitems: []\n", nil},
		"NullList":   {"kind: List\nitems:\n", nil},
		"NoDash":     {"kind: List\nitems:\n  kind: A\n  spec: {}\n", []string{"A f:4"}},
		"TypedList":  {"apiVersion: g/v1\nkind: AList\nitems:\n- spec: {}\n", []string{"A f:4"}},
		"NoList":     {"kind: AllowList\nspec: {}\n", []string{"AllowList f:2"}},
		"JSONArray":  {"[\n{\"kind\": \"A\"},\n{\"kind\": \"B\"}\n]", []string{"A f:2", "B f:3"}},
		"JSONStream": {"{\"kind\": \"A\"}{\"kind\": \"B\"}\n\t{\n\t\"kind\": \"C\",\n\t\"spec\": {}\n}\n", []string{"A f:1", "B f:1", "C f:4"}},
		"Escapes":    {`{"kind": "\ud83d\ude00 \\ud83d\\ude00 \/"}`, []string{"\U0001F600 \\ud83d\\ude00 / f:1"}},
		"FlowYAML":   {"{kind: A}\n---\n{kind: B}\n", []string{"A f:1", "B f:3"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			all, err := Read("f", strings.NewReader(tc.file), 1<<20)
			if diff := cmp.Diff(tc.want, describe(all)); err != nil || diff != "" {
				t.Errorf("%v; -want, +got:\n%s", err, diff)
			}
		})
	}
}

func TestFaultsHaveALineAndNoValue(t *testing.T) {
	for _, value := range []string{"*hunter2", "hunter2\xe9", "hunter2\x01", `"hunter2\q"`, "!!int hunter2"} {
		_, err := Read("f", strings.NewReader("kind: Secret\nstringData:\n  password: "+value+"\n"), 1<<20)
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
	all, err := Path("link", nil, 1<<20)
	if diff := cmp.Diff([]string{"A link/a.yaml:1", "B link/sub/b.YML:1", "C link/sub/c.json:1"}, describe(all)); err != nil || diff != "" {
		t.Errorf("%v; -want, +got:\n%s", err, diff)
	}
}
