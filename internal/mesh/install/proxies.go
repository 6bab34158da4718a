package install

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// A PodFilter selects pods by their metadata.
type PodFilter func(pod *metav1.ObjectMeta) bool

// Dependents returns a filter for the pods that would lose their control plane or their ztunnel
// if this ControlPlane were deleted. It returns nil if no pod could.
func (s *LiveState) Dependents() PodFilter { return s.dependents(s.Held(), nil) }

// dependents returns the filter for removing the objects in going, while those in staying remain.
func (s *LiveState) dependents(going []Entry, staying []Desired) PodFilter {
	var ambient bool
	revisions := sets.New[string]()
	own := map[string][]labels.Selector{}
	for _, e := range going {
		live := s.Objects[e.Ref]
		r, _ := s.record(e.Ref)
		// A workload that another holds stays, and its pods need an istiod like any others.
		if live == nil || !e.isWorkload() || !s.plausible(e.Ref) || len(r.without(s.Claim).Holders) > 0 {
			continue
		}
		own[e.Namespace] = append(own[e.Namespace], Selector(live).AsSelector())
		ambient = ambient || runsZtunnel(e)
		if runsIstiod(e) {
			revisions.Insert(s.revisionOf(r))
		}
	}
	for _, d := range staying {
		if runsZtunnel(d.Entry) {
			ambient = false
		}
		if runsIstiod(d.Entry) {
			revisions.Delete(s.Revision)
		}
	}
	revisions.Delete("")
	if len(revisions) == 0 && !ambient {
		return nil
	}
	return func(pod *metav1.ObjectMeta) bool {
		usesIstiod := revisions.Has(pod.Annotations[render.LabelRevision])
		usesZtunnel := ambient && pod.Annotations["ambient.istio.io/redirection"] == "enabled"
		if (!usesIstiod && !usesZtunnel) || pod.DeletionTimestamp != nil {
			return false
		}
		return !slices.ContainsFunc(own[pod.Namespace], func(selector labels.Selector) bool { return selector.Matches(labels.Set(pod.Labels)) })
	}
}

// revisionOf returns the revision in our external name, or in that of the owner that we take over from.
func (s *LiveState) revisionOf(r Record) string {
	if at := r.index(s.Claim); at >= 0 && (r.Holders[at].Mark != s.Claim.Mark || s.Revision == "") {
		return r.Holders[at].revision()
	}
	return s.Revision
}

func runsZtunnel(e Entry) bool { return e.Component == componentZtunnel && e.isWorkload() }

func (r Removal) deletes() bool { return r.KeepWith == nil }
