package install

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// LeftoverSelector selects the objects that Istio's charts have made, and that no ControlPlane holds.
const LeftoverSelector = "app.kubernetes.io/part-of=istio,!" + Label

// maxLeftovers limits the size of the status.
const maxLeftovers = 30

// An installation is one Helm release, or one IstioOperator that istioctl has installed.
type installation struct {
	release  HelmRelease
	operator string
}

// installationOf reports false for an object that neither Helm nor istioctl, for this revision, has installed.
func installationOf(o metav1.Object, revision string) (installation, bool) {
	if release := helmReleaseOf(o); release.Name != "" {
		return installation{release: release}, true
	}
	labels := o.GetLabels()
	// The charts write unknown where istioctl has no name to give.
	name := strings.TrimPrefix(labels["install.operator.istio.io/owning-resource"], "unknown")
	return installation{operator: name}, labels["operator.istio.io/managed"] != "" && labels[render.LabelRevision] == revision
}

// Leftovers returns a warning for each of the candidates that was installed together with an
// object of t, but that t lacks. Once the mesh is adopted, nothing updates or deletes it.
func (s *LiveState) Leftovers(t *Target, candidates map[Ref]*metav1.ObjectMeta) []string {
	p := &planner{LiveState: s, target: t, holder: Holder{Name: t.Name()}}
	adopted := map[installation]bool{}
	for _, d := range t.Objects {
		if live := s.Objects[d.Ref]; live != nil {
			from, known := installationOf(live, t.Revision)
			adopted[from] = adopted[from] || known
		}
	}
	var warnings []string
	for _, ref := range slices.SortedFunc(maps.Keys(candidates), Ref.compare) {
		from, known := installationOf(candidates[ref], t.Revision)
		// Kubernetes copies a Service's labels to its EndpointSlices.
		derived := metav1.GetControllerOf(candidates[ref]) != nil
		superseded := s.Objects[ref] != nil && p.supersedes(s.Objects[ref])
		if !known || !adopted[from] || derived || superseded || p.renders(ref) {
			continue
		}
		advice := "add it to the spec, or delete it once the mesh is managed and nothing uses it"
		if ref.isAlias() && strings.Contains(ref.Name, defaultRevision) {
			advice = "set defaultRevision to manage it"
		}
		warnings = append(warnings, fmt.Sprintf("%s was installed with this mesh, but the spec does not render it, so it stays as it is; %s", ref, advice))
	}
	if more := len(warnings) - maxLeftovers; more > 0 {
		return append(warnings[:maxLeftovers], fmt.Sprintf("%d more objects stay in the same way", more))
	}
	return warnings
}
