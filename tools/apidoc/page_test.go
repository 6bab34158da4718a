package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

func TestRows(t *testing.T) {
	const crd = `
spec:
  names: {kind: Thing}
  versions:
  - schema:
      openAPIV3Schema:
        required: [a]
        properties:
          metadata: {type: object}
          a:
            type: array
            maxItems: 2
            description: "Up to\n<two>."
            items: {type: object, properties: {x: {type: string, pattern: "^(a*|b)$", default: a}}}
          b:
            type: object
            properties: {x: {type: string, pattern: "^(a*|b)$", default: a}}
            x-kubernetes-validations: [{rule: "true", fieldPath: .x, message: is fixed}]
          c: {type: object, additionalProperties: {type: string, enum: [p, q]}}
`
	definitions := make([]apiextensionsv1.CustomResourceDefinition, 1)
	if err := yaml.Unmarshal([]byte(crd), &definitions[0]); err != nil {
		t.Fatal(err)
	}
	_, rows, _ := strings.Cut(reference(definitions), "|---|---|---|---|\n")
	want := []string{
		"| `a` | list of object | Up to &lt;two>. | Required. Items at most 2. |",
		"| `a[].x` | string |  | Default `\"a\"`. Matches `^(a*\\|b)$`. |",
		"| `b` | object | Its fields are those of `a[]` in [Thing](#thing). | Checked on `x`: \"is fixed\". |",
		"| `c` | map of string |  | For each: One of `p`, `q`. |",
	}
	if diff := cmp.Diff(want, strings.Split(strings.TrimSpace(rows), "\n")); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}
