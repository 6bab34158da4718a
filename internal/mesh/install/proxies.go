package install

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// A PodTest picks pods by their metadata.
type PodTest func(pod *metav1.ObjectMeta) bool

// Dependents returns a test for the pods that would lose their control plane, or their
// ztunnel, with this ControlPlane. It returns nil if none could.
func (w *World) Dependents() PodTest { return w.dependents(w.Held(), nil) }

// dependents is Dependents for some of the objects, when those of staying replace them.
func (w *World) dependents(going []Entry, staying []Desired) PodTest {
	var ambient bool
	revisions := sets.New[string]()
	own := map[string][]labels.Selector{}
	for _, e := range going {
		live := w.Objects[e.Ref]
		r, _ := w.record(e.Ref)
		// A workload that another holds stays, and its pods need an istiod like any others.
		if live == nil || !e.isWorkload() || !w.credible(e.Ref) || len(r.without(w.Claim).Holders) > 0 {
			continue
		}
		own[e.Namespace] = append(own[e.Namespace], Selector(live).AsSelector())
		ambient = ambient || runsZtunnel(e)
		if runsIstiod(e) {
			revisions.Insert(w.revisionOf(r))
		}
	}
	for _, d := range staying {
		if ambient = ambient && !runsZtunnel(d.Entry); runsIstiod(d.Entry) {
			revisions.Delete(w.Revision)
		}
	}
	if revisions.Delete(""); len(revisions) == 0 && !ambient {
		return nil
	}
	return func(pod *metav1.ObjectMeta) bool {
		attached := revisions.Has(pod.Annotations[render.LabelRevision]) || ambient && pod.Annotations["ambient.istio.io/redirection"] == "enabled"
		return attached && pod.DeletionTimestamp == nil &&
			!slices.ContainsFunc(own[pod.Namespace], func(s labels.Selector) bool { return s.Matches(labels.Set(pod.Labels)) })
	}
}

// revisionOf goes by the external name: our own, or that of an owner that is taken over from.
func (w *World) revisionOf(r Record) string {
	if at := r.index(w.Claim); at >= 0 && (r.Holders[at].Mark != w.Claim.Mark || w.Revision == "") {
		return r.Holders[at].revision()
	}
	return w.Revision
}

func runsZtunnel(e Entry) bool { return e.Component == componentZtunnel && e.isWorkload() }

// Spare takes the deletions out of the step, since pods still depend on what they would remove.
func (p *Plan) Spare(wait error) {
	p.Removals = slices.DeleteFunc(p.Removals, Removal.deletes)
	p.Wait = wait
}

func (r Removal) deletes() bool { return r.Leave == nil }
