package tree

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
)

// FuzzParse wants what is read to be a tree that JSON can carry, and no larger than its limits.
func FuzzParse(f *testing.F) {
	f.Add("a: &a {b: [1, 1.5, no, '010', 2030-01-01, ~]}\nc: {<<: *a, d: !!binary YQ==}\n---\n- |\n  x\n")
	f.Add("a: &a [*a]")
	f.Add("{0: !!binary 0000}")
	f.Fuzz(func(t *testing.T, source string) {
		documents, err := Parser{}.Parse(source)
		if err != nil {
			return
		}
		for _, d := range documents {
			// The copy panics on a type that an unstructured object may not hold.
			encoded, err := json.Marshal(runtime.DeepCopyJSONValue(d.Value()))
			if err != nil || len(encoded) > 100*len(source) {
				t.Fatalf("%d bytes of JSON, %v", len(encoded), err)
			}
			var again any
			if err := Convert(d.Value(), &again); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(texts(d.Value()), texts(again)); diff != "" {
				t.Fatalf("JSON changes its text:\n%s", diff)
			}
		}
	})
}

func texts(value any) string {
	var all strings.Builder
	switch v := value.(type) {
	case string:
		return v
	case []any:
		for _, item := range v {
			all.WriteString(texts(item))
		}
	case Map:
		for _, key := range Keys(v) {
			all.WriteString(key + texts(v[key]))
		}
	}
	return all.String()
}

func TestNoBreakSpacesAreNamed(t *testing.T) {
	if _, err := (Parser{}).Parse("a:\u00a0b\nc: d\n"); err == nil || !strings.Contains(err.Error(), "no-break spaces") {
		t.Errorf("got %v", err)
	}
}
