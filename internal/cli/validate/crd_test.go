package validate

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestCreate(t *testing.T) {
	cluster := func(fields string) string {
		return `{apiVersion: search.appstack.crossplane.io/v1alpha1, kind: SearchCluster, metadata: {name: a}, spec: {forProvider: {operator: ECK, ` + fields + `}}}`
	}
	const pool = `nodePools: [{name: a, count: 1}]`
	for name, tc := range map[string]struct{ object, want string }{
		"Valid":         {cluster(`version: 9.1.0, ` + pool), ""},
		"NullIsDropped": {cluster(`version: 9.1.0, volumePolicy: null, ` + pool), ""},
		"OtherKind":     {`{apiVersion: v1, kind: Secret, data: 1}`, ""},
		"WrongType":     {cluster(`version: 9.1.0, nodePools: [{name: a, count: many}]`), "spec.forProvider.nodePools[0].count: Invalid value"},
		"Required":      {cluster(`version: 9.1.0`), "spec.forProvider.nodePools: Required value"},
		"DuplicateKey":  {cluster(`version: 9.1.0, nodePools: [{name: a, count: 1}, {name: a, count: 2}]`), "spec.forProvider.nodePools[1]: Duplicate value"},
		"CELRule":       {cluster(`version: "9.1", ` + pool), "must have three parts"},
	} {
		t.Run(name, func(t *testing.T) {
			u := &unstructured.Unstructured{}
			if err := yaml.Unmarshal([]byte(tc.object), &u.Object); err != nil {
				t.Fatal(err)
			}
			before := u.DeepCopy()
			errs, err := Create(t.Context(), u)
			if err != nil {
				t.Fatal(err)
			}
			var got string
			if len(errs) > 0 {
				got = errs.ToAggregate().Error()
			}
			if !strings.Contains(got, tc.want) || (tc.want == "" && got != "") {
				t.Errorf("want %q, got %q", tc.want, got)
			}
			if diff := cmp.Diff(before, u); diff != "" {
				t.Errorf("the defaults changed the input:\n%s", diff)
			}
		})
	}
}
