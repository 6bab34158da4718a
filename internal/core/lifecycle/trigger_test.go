package lifecycle

import (
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

func TestFirstPriority(t *testing.T) {
	type binding = btpv1alpha1.ServiceBinding
	annotated := func(key, value string) func(*binding) {
		return func(b *binding) { b.Annotations = map[string]string{key: value} }
	}
	cases := map[string]struct {
		change func(*binding)
		want   int
	}{
		"AtRest":        {func(*binding) {}, priorityPoll},
		"NeverSeen":     {func(b *binding) { b.Status = btpv1alpha1.ServiceBindingStatus{} }, priorityNew},
		"NotReady":      {func(b *binding) { b.SetConditions(xpv2.Creating()) }, priorityNew},
		"Drifted":       {func(b *binding) { b.SetConditions(xpv2.UpdateRestricted()) }, priorityNew},
		"HalfEdited":    {func(b *binding) { b.SetConditions(xpv2.UpdateRequested()) }, priorityEdit},
		"Edited":        {func(b *binding) { b.Generation++ }, priorityEdit},
		"Requested":     {annotated(meta.AnnotationKeyReconcileRequestedAt, "now"), priorityEdit},
		"Leaked":        {annotated(v1alpha1.AnnotationRevoke, "2"), priorityEdit},
		"LeakedEarlier": {annotated(v1alpha1.AnnotationRevoke, "1\n"), priorityPoll},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			b := &binding{}
			b.Generation, b.Status.ObservedGeneration = 1, 1
			b.SetConditions(xpv2.Available())
			b.CredentialStatus().Rotation = &v1alpha1.RotationStatus{HandledRevoke: "1"}
			tc.change(b)
			if got := firstPriority(b); got != tc.want {
				t.Errorf("want %d, got %d", tc.want, got)
			}
		})
	}
}
