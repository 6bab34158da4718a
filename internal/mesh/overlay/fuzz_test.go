package overlay

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// FuzzApply wants any path to leave its object alone, and to change only one place in the copy.
func FuzzApply(f *testing.F) {
	for _, seed := range []string{"spec.env.[name:A].value", `spec.a\.b`, "spec.args.[-1]", "spec.args[--l[a-z]g]", "spec.env[0]", "new.[5].[0].x", "spec.[", "spec.env.[value:x]"} {
		f.Add(seed)
	}
	object := tree.Map{"spec": tree.Map{"a.b": "c", "args": []any{"run", "--log"}, "env": []any{tree.Map{"name": "A", "value": "hunter2"}, tree.Map{"name": "B"}}}}
	original := runtime.DeepCopyJSON(object)
	f.Fuzz(func(t *testing.T, path string) {
		for _, value := range []any{true, nil} {
			edited, err := new(Editor).Apply(object, path, value)
			if diff := cmp.Diff(original, object); diff != "" {
				t.Fatalf("the object changed:\n%s", diff)
			}
			if err != nil {
				if strings.Contains(err.Error(), "hunter2") && !strings.Contains(strings.ReplaceAll(path, `\`, ""), "hunter2") {
					t.Fatalf("the error quotes a value: %v", err)
				}
				continue
			}
			ok := count(edited) == 1
			if value == nil {
				ok = count(edited) == 0 && !cmp.Equal(edited, object)
			}
			if !ok {
				t.Fatalf("setting %v gives %v", value, edited)
			}
		}
	})
}

func count(node any) (trues int) {
	switch n := node.(type) {
	case tree.Map:
		for _, child := range n {
			trues += count(child)
		}
	case []any:
		for _, child := range n {
			trues += count(child)
		}
	case bool:
		return 1
	}
	return trues
}

// FuzzEscapedKey wants every key to be reachable by a path.
func FuzzEscapedKey(f *testing.F) {
	f.Add("sidecar.istio.io/inject")
	f.Add("a[0]\\, \"größe\":\n")
	escape := strings.NewReplacer(`\`, `\\`, ".", `\.`, "[", `\[`, "]", `\]`).Replace
	f.Fuzz(func(t *testing.T, key string) {
		if key == "" {
			t.Skip()
		}
		got, err := new(Editor).Apply(nil, "a."+escape(key)+".b", "c")
		if diff := cmp.Diff(tree.Map{"a": tree.Map{key: tree.Map{"b": "c"}}}, got); diff != "" {
			t.Fatalf("error %v; (-want +got):\n%s", err, diff)
		}
	})
}
