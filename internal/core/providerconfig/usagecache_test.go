package providerconfig

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

func TestDeduplicateSharesOnlyWhatIsEqual(t *testing.T) {
	usageOf := func(name, label string, finalizers ...string) *v1alpha1.ProviderConfigUsage {
		usage := &v1alpha1.ProviderConfigUsage{}
		usage.Labels = map[string]string{"config": label}
		usage.Finalizers = finalizers
		usage.OwnerReferences = []metav1.OwnerReference{{Kind: "Other", Name: name}}
		usage.ResourceReference.Kind = "ServiceBinding"
		usage.ResourceReference.Name = name
		return usage
	}
	first, alike, edited := usageOf("a", "default", "in-use"), usageOf("b", "default", "in-use"), usageOf("c", "edited")

	d := NewDeduplicator()
	for _, usage := range []*v1alpha1.ProviderConfigUsage{first, alike, edited} {
		want := usage.DeepCopy()
		d.Deduplicate(usage)
		if diff := cmp.Diff(want, usage); diff != "" {
			t.Errorf("a value has changed (-want +got):\n%s", diff)
		}
	}
	if reflect.ValueOf(first.Labels).Pointer() != reflect.ValueOf(alike.Labels).Pointer() {
		t.Error("want equal labels to share one map")
	}
}
