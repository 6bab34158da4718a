package install

import (
	"slices"
	"testing"
)

func namesOf(refs []Ref) (names []string) {
	for _, ref := range refs {
		names = append(names, ref.String())
	}
	return names
}

// TestPreview also checks that an assumed mesh gives the same answers as one that was installed.
func TestPreview(t *testing.T) {
	baseOnly := small("a", "1.0.0")
	baseOnly.Objects = slices.DeleteFunc(baseOnly.Objects, func(d Desired) bool { return d.Kind != kindCRD })
	for name, tc := range map[string]struct {
		target           *Target
		changed, deleted []string
	}{
		"Same": {target: small("a", "1.0.0")},
		"EveryStage": {
			target:  small("a", "1.1.0"),
			changed: []string{"Deployment ns/istiod-a", "Service ns/istiod-a", "Service ns/edge", "CustomResourceDefinition crd"},
		},
		"EveryStepOfARemoval": {
			target: baseOnly,
			deleted: []string{
				"Deployment ns/istiod-a", "Service ns/edge", "MutatingWebhookConfiguration istiod-a",
				"ValidatingWebhookConfiguration " + defaultValidator, "Service ns/istiod-a",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster()
			c.converge("a", small("a", "1.0.0"))
			installed := c.state("a")
			assumed, err := Assume(installed.Claim, small("a", "1.0.0"))
			if err != nil {
				t.Fatal(err)
			}
			for what, s := range map[string]*LiveState{"installed": installed, "assumed": assumed} {
				v := s.Preview(tc.target)
				check(t, what+", changed", tc.changed, namesOf(v.Changed))
				check(t, what+", deleted", tc.deleted, namesOf(v.Deleted))
				check(t, what+", empty", len(tc.changed)+len(tc.deleted) == 0, v.Empty())
			}
		})
	}
}

func TestPreviewOfATeardownLeavesWhatIsShared(t *testing.T) {
	c := newCluster()
	c.converge("a", small("a", "1.0.0"))
	c.converge("b", small("b", "1.0.0"))
	v := c.state("b").PreviewTeardown()
	check(t, "deleted", []string{"Deployment ns/istiod-b", "MutatingWebhookConfiguration istiod-b", "Service ns/istiod-b"}, namesOf(v.Deleted))
	check(t, "the gateway stays", true, slices.Contains(namesOf(v.Released), "Service ns/edge"))
}
