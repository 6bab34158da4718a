package provider

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
)

func TestTransformFor(t *testing.T) {
	in := func(shard string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: "team-a", Name: "app", ResourceVersion: "7", DeletionTimestamp: &metav1.Time{}, Labels: map[string]string{"shard": shard}}
	}
	binding := func(shard, secretKey string) client.Object {
		b := &btpv1alpha1.ServiceBinding{ObjectMeta: in(shard)}
		b.Spec.ForProvider.ServiceInstanceRef = &btpv1alpha1.InstanceReference{Name: "db"}
		b.Spec.ForProvider.SecretKey = btpv1alpha1.SecretKey(secretKey)
		b.Status.AtProvider.ID = "id"
		return b
	}
	instance := &btpv1alpha1.ServiceInstance{ObjectMeta: in("b")}
	instance.Spec.ForProvider.ServicePlanName = "small"
	cases := map[string]struct {
		reason      string
		given, want client.Object
	}{
		"Here":      {"A shard's own resource stays whole.", binding("a", "all"), binding("a", "all")},
		"Elsewhere": {"Of another shard's binding, only what its instance reads stays.", binding("b", "all"), binding("b", "")},
		"Target":    {"A target stays whole, since its consumers may be here.", instance.DeepCopy(), instance},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			got, err := transformFor(labels.SelectorFromSet(labels.Set{"shard": "a"}))(c.given)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("%s\n%s", c.reason, diff)
			}
		})
	}
}
