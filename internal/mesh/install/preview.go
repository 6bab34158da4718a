package install

import (
	"maps"
	"slices"

	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// DefaultTag stands for the default revision in a Preview.
const DefaultTag = defaultRevision

// A Preview is all that the steps towards a Target do together, where a Plan has only the next.
type Preview struct {
	Writes []*Write
	// Released stay without our mark, because they are CRDs or another revision holds them.
	Deleted, Released []Ref
	Created, Changed  []Ref
	// RemovedFields and ChangedFields hide the values that may be secret.
	RemovedFields, ChangedFields drift.Report
	// Restarted are the workloads whose pods are replaced.
	Restarted []Ref
	// HelmReleases are forgotten by Helm, as <namespace>/<name>.
	HelmReleases []string
	// GainedTags begin to lead to this revision, and LostTags cease to.
	GainedTags []Handover
	LostTags   []string
	// HasDependents says that an istiod or a ztunnel goes, which pods may depend on.
	HasDependents bool
	// Wait is for another revision to take the default.
	Wait error
}

// A Handover is a tag that comes to a revision.
type Handover struct {
	Tag string
	// From is the revision that has it now, and WaitsFor what must happen first. Both may be empty.
	From, WaitsFor string
}

// Empty reports whether no object is written or removed.
func (v *Preview) Empty() bool { return len(v.Writes)+len(v.Deleted)+len(v.Released) == 0 }

// Preview returns what it takes to reach t, if nothing blocks that.
func (s *LiveState) Preview(t *Target) *Preview {
	p, items := s.decideItems(t)
	slices.SortStableFunc(items, func(a, b *item) int { return a.rank() - b.rank() })
	v := &Preview{}
	for _, it := range items {
		v.addTag(p, it)
		if it.write != nil {
			v.addWrite(p, it)
		}
	}

	surplus := p.surplus()
	for _, e := range surplus {
		if tag := injectedTag(s.Objects[e.Ref]); tag != "" && !p.namesOther(s.Objects[e.Ref]) {
			v.LostTags = append(v.LostTags, tag)
		}
	}
	surplus, handover := p.releaseDefaultTag(surplus)
	for _, r := range handover {
		v.Writes = append(v.Writes, &Write{Entry: entryOf(r.Live, ""), Live: r.Live, Record: *r.KeepWith})
	}
	v.addRemovals(s, surplus, p.renders)
	for _, tag := range p.supersededTags(items) {
		v.Deleted = append(v.Deleted, RefOf(tag))
	}
	v.HasDependents = s.dependents(surplus, t.Objects) != nil
	v.Wait = p.plan.Wait
	return v
}

// PreviewTeardown returns what a deletion removes.
func (s *LiveState) PreviewTeardown() *Preview {
	v := &Preview{HasDependents: s.Dependents() != nil}
	v.addRemovals(s, s.Held(), func(Ref) bool { return false })
	return v
}

func (v *Preview) addWrite(p *planner, it *item) {
	v.Writes = append(v.Writes, it.write)
	if it.write.Live == nil {
		v.Created = append(v.Created, it.Ref)
		return
	}
	if it.write.Body == nil {
		return
	}
	p.changes = changes{}
	p.reportFields(it)
	v.Changed = append(v.Changed, it.Ref)
	v.RemovedFields = append(v.RemovedFields, p.changes.removals...)
	v.ChangedFields = slices.Concat(p.changes.identities, v.ChangedFields, p.changes.others)
	v.HelmReleases = append(v.HelmReleases, p.changes.helmReleases...)
	if len(p.changes.restarts) > 0 {
		v.Restarted = append(v.Restarted, it.Ref)
	}
}

// injectedTag returns the tag whose pods an injector serves, or "". The object may be nil.
func injectedTag(o *object) string {
	switch {
	case o == nil || o.GetKind() != kindMutating:
		return ""
	case render.IsDefaultInjector(o):
		return DefaultTag
	default:
		return tagOf(o)
	}
}

func (v *Preview) addTag(p *planner, it *item) {
	live := p.Objects[it.Ref]
	wanted, had := injectedTag(it.Object), injectedTag(live)
	switch {
	case wanted != "" && p.namesOther(live):
		v.GainedTags = append(v.GainedTags, Handover{Tag: wanted, From: live.GetLabels()[render.LabelRevision], WaitsFor: it.waitsFor})
	case wanted != "" && had == "":
		v.GainedTags = append(v.GainedTags, Handover{Tag: wanted, WaitsFor: it.waitsFor})
	case wanted == "" && had != "":
		v.LostTags = append(v.LostTags, had)
	}
}

// addRemovals goes through the steps of a removal, on a copy of the state.
func (v *Preview) addRemovals(s *LiveState, entries []Entry, wanted func(Ref) bool) {
	left := *s
	left.Objects = maps.Clone(s.Objects)
	for {
		removals, terminating := left.removals(entries, wanted)
		if len(removals)+len(terminating) == 0 {
			break
		}
		for _, o := range terminating {
			delete(left.Objects, RefOf(o))
		}
		for _, r := range removals {
			ref := RefOf(r.Live)
			delete(left.Objects, ref)
			if r.deletes() {
				v.Deleted = append(v.Deleted, ref)
			} else {
				v.Released = append(v.Released, ref)
			}
		}
	}
	slices.SortStableFunc(v.Deleted, func(a, b Ref) int { return a.rank() - b.rank() })
}

// rank orders a list that may be cut. What runs pods matters most, and the CRDs' long schemas least.
func (r Ref) rank() int {
	switch {
	case r.isWorkload():
		return 0
	case r.Kind == kindCRD:
		return 2
	default:
		return 1
	}
}
