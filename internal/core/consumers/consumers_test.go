package consumers

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

func TestSummaryIsSortedAndBounded(t *testing.T) {
	all := []v1alpha1.Consumer{{Namespace: "b", Name: "a"}}
	want := &v1alpha1.Consumers{Count: v1alpha1.MaxConsumers + 1}
	for i := range v1alpha1.MaxConsumers {
		c := v1alpha1.Consumer{Namespace: "a", Name: fmt.Sprintf("n%02d", i)}
		all = append([]v1alpha1.Consumer{c}, all...)
		want.First = append(want.First, c)
	}
	if diff := cmp.Diff(want, summarize(all)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if got := summarize(nil); got != nil {
		t.Errorf("want no summary of nothing, got %v", got)
	}
}

func TestOnlyListChanged(t *testing.T) {
	one := &v1alpha1.Consumers{Count: 1}
	for name, tc := range map[string]struct {
		status btpv1alpha1.ServiceInstanceObservation
		want   bool
	}{
		"List":        {btpv1alpha1.ServiceInstanceObservation{Bindings: one}, true},
		"ListAndMore": {btpv1alpha1.ServiceInstanceObservation{Bindings: one, ID: "a"}, false},
		"Other":       {btpv1alpha1.ServiceInstanceObservation{ID: "a"}, false},
	} {
		after := &btpv1alpha1.ServiceInstance{}
		after.ResourceVersion = "2"
		after.Status.AtProvider = tc.status
		if got := OnlyListChanged(&btpv1alpha1.ServiceInstance{}, after); got != tc.want {
			t.Errorf("%s: want %t, got %t", name, tc.want, got)
		}
	}
}
