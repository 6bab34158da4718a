package render

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

func TestCRDsReadBackAsFromYAML(t *testing.T) {
	const source = "kind: CustomResourceDefinition\nspec: {maximum: 4294967295, share: 0.5, rule: \"a < b\\n\", word: 'no'}\n"
	want, err := parseObject([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	last := &lastDocument{}
	last.parse(source)["spec"] = tree.Map{"changed": "by the chart"}
	got, err := parseObject([]byte("\n# A comment.\n" + printCRDAsJSON(last.parse(source)) + "\n"))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff("kind: Service", printCRDAsJSON(tree.Map{"kind": "Service"})); diff != "" {
		t.Error(diff)
	}
}
