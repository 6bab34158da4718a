package reference

import (
	"fmt"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// shared returns Subnets s0, s1 and so on, of the tier "shared" and with these IDs.
func shared(ids ...string) []client.Object {
	var all []client.Object
	for i, id := range ids {
		all = append(all, subnet("team-a", fmt.Sprint("s", i), id, "shared"))
	}
	return all
}

func TestSeveralMatches(t *testing.T) {
	const (
		both = `cannot resolve subnet: the selector matches more than one Subnet: "s0", "s1"; ` +
			"change the selector or their labels so that only one matches, or set subnet"
		edited = `{"subnet":"old"}`
	)
	cases := map[string]struct {
		matches []client.Object
		policy  *xpv2.Policy
		// current is the field's value, and resolved the annotation.
		current, resolved string
		want              result
	}{
		"Empty":            {matches: shared("x", "y"), want: invalid(both)},
		"EmptyOptional":    {matches: shared("x", "y"), policy: optional, want: invalid(both)},
		"EmptyOneNotReady": {matches: shared("x", ""), want: invalid(both)},
		"AllAreNamed":      {matches: shared("1", "2", "3", "4", "5"), want: invalid(`"s3", "s4"; change`)},
		"TooManyToName":    {matches: shared("1", "2", "3", "4", "5", "6", "7"), want: invalid(`"s4" and 2 more; change`)},

		"Filled": {matches: shared("x", "y"), current: "z", want: filled("z")},

		"AlwaysAmongThem":     {matches: shared("x", "y"), policy: always, current: "y", want: filled("y")},
		"AlwaysOtherNotReady": {matches: shared("", "y"), policy: always, current: "y", want: filled("y")},
		"AlwaysOwnNotReady":   {matches: shared("x", ""), policy: always, current: "y", want: filled("y")},
		"AlwaysNotAmongThem":  {matches: shared("x", "y"), policy: always, current: "z", want: result{"z", fault.Invalid, both}},
		"AlwaysOneLeft":       {matches: shared("x"), policy: always, current: "z", want: filled("x")},

		"EditedAmongThem":    {matches: shared("x", "y"), resolved: edited, current: "y", want: filled("y")},
		"EditedNotAmongThem": {matches: shared("x", "y"), resolved: edited, current: "z", want: result{"z", fault.Invalid, both}},
		"EditedOneNotReady":  {matches: shared("x", ""), resolved: edited, current: "z", want: result{"z", fault.Waiting, `"s1" to have an ID`}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := newResolver(t, tc.matches...)
			from := &unstructured.Unstructured{Object: map[string]any{
				"spec": map[string]any{"forProvider": map[string]any{"subnet": tc.current}},
			}}
			from.SetNamespace("team-a")
			from.SetAnnotations(map[string]string{v1alpha1.AnnotationResolvedReferences: tc.resolved})
			c := &consumer{subnets: []string{tc.current}}
			f := Field{Name: "subnet", Target: subnets, Selector: tier("shared"), Filled: tc.current != ""}
			f.Selector.Policy = tc.policy
			f.Fill = func(values []string) { c.subnets = values }

			// A failure must not be recorded as resolved, so a repeat gives the same result.
			for range 2 {
				c.check(t, r.Resolve(t.Context(), from, []Field{f}), tc.want)
			}
		})
	}
}
