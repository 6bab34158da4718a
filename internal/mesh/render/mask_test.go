package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// FuzzMask prints text in each of the charts' ways. It needs no chart, and so tries far more than FuzzValuesStayText.
func FuzzMask(f *testing.F) {
	for _, seed := range []string{"a\"b\\\n", "- a: b #c ", "?", "a: #", "\ue041\\ue041", "größe\u0085", "---", "010", "<<"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text[:min(len(text), 60)], "ä")
		if text == "" || strings.EqualFold(text, "null") {
			t.Skip()
		}
		objects, err := parseObjects(fmt.Sprintf(`
apiVersion: v1
kind: ConfigMap
metadata:
  name: a
  finalizers:
  - %[1]s
  annotations:
    bare: %[1]s
    within: "<%[1]s>"
    quote: %[1]q
data:
  plain: %[1]q
  document: |
    quote: %[1]q
`, mask(text, syntax)))
		if err != nil || len(objects) != 1 {
			t.Fatalf("%d objects, %v", len(objects), err)
		}
		o := objects[0]
		var inner struct{ Quote string }
		err = yaml.Unmarshal([]byte(tree.Get[string](o.Object, "data.document")), &inner)
		a := o.GetAnnotations()
		got := append(o.GetFinalizers(), a["bare"], a["within"], a["quote"], tree.Get[string](o.Object, "data.plain"), inner.Quote)
		if diff := cmp.Diff([]string{text, text, "<" + text + ">", text, text, text}, got); diff != "" || err != nil {
			t.Fatalf("error %v; -want, +got:\n%s", err, diff)
		}
	})
}
