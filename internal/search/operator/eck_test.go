package operator

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestECKClaims(t *testing.T) {
	const (
		plain   = "{operator: ECK, version: 9.1.0, nodePools: [{name: hot, count: 3}]}"
		grown   = "nodePools: [{name: hot, count: 3, storage: {size: 5Gi}}]"
		removed = "spec: {nodeSets: [{name: hot, count: 3}]}"
		earlier = "metadata: {annotations: {" + annotationFields + ": null}}, " + removed
		ownData = "overrides: {podTemplate: {spec: {volumes: [{name: elasticsearch-data, emptyDir: {}}]}}}"
	)
	for name, tc := range map[string]struct {
		theirs, edit, err string
		claims            []int
		warnings          []string
	}{
		"New":             {claims: []int{1}},
		"NewGrows":        {edit: grown, claims: []int{1}},
		"Removed":         {theirs: removed, claims: []int{1}},
		"Earlier":         {theirs: earlier, claims: []int{0}, warnings: []string{`pool "hot" cannot grow`}},
		"EarlierGrows":    {theirs: earlier, edit: grown, err: "began without storage"},
		"EarlierGetsMore": {theirs: earlier, edit: "nodePools: [{name: hot, count: 3}, {name: b, count: 1}]", claims: []int{0, 1}, warnings: []string{`"hot"`}},
		"OwnVolume":       {edit: "nodePools: [{name: hot, count: 3}, {name: b, count: 1, " + ownData + "}]", claims: []int{1, 0}},
		"ToOwnVolume":     {edit: "nodePools: [{name: hot, count: 3, " + ownData + "}]", err: "add or remove a volume claim"},
	} {
		t.Run(name, func(t *testing.T) {
			r := request(t, plain, tc.edit)
			p := r.Update(live(t, request(t, plain, ""), tc.theirs))
			checkError(t, p.Blocked, tc.err)
			if p.Blocked != nil {
				return
			}
			if diff := cmp.Diff(tc.claims, claimCounts(t, p.Object)); diff != "" {
				t.Errorf("claims of each pool (-want +got):\n%s", diff)
			}
			checkWarnings(t, read(t, r, p.Object).Warnings, tc.warnings...)
			if again := r.Update(p.Object); len(again.Drift)+len(again.Upkeep) > 0 {
				t.Errorf("it does not converge: %v %v", again.Drift, again.Upkeep)
			}
		})
	}
}

func claimCounts(t *testing.T, object *unstructured.Unstructured) []int {
	t.Helper()
	o, err := decode[eckObject](object)
	checkError(t, err, "")
	var counts []int
	for _, set := range o.Spec.NodeSets {
		counts = append(counts, len(set.Claims))
	}
	return counts
}

func TestProtectionKeepsTheVolumes(t *testing.T) {
	for _, edit := range []string{"volumePolicy: Delete", "overrides: {" + eckPolicy + ": " + eckDelete + "}"} {
		r := request(t, eckSpec, edit)
		unprotected := live(t, r, "")
		r.Protected = true
		if p := r.Update(unprotected); len(p.Drift) == 0 || KeepVolumes(p.Object) != nil {
			t.Errorf("with %s, want a write that keeps the volumes, got %v with the drift %q", edit, p.Object.Object["spec"], p.Drift)
		}
	}
}
