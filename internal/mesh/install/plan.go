package install

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// A Plan is the next step towards a Target, in the order of its fields.
type Plan struct {
	// Forget are the Helm releases whose objects are all ours now.
	Forget []HelmRelease
	// Inventory is nil if it is up to date.
	Inventory *Write
	Writes    []*Write
	// Removals are for when all the writes have succeeded.
	Removals []Removal
	// Endangered picks the pods whose istiod or ztunnel is being pruned. It is nil if neither is.
	Endangered PodTest

	// Refusal says why nothing may be written.
	Refusal error
	// Wait says what the step after this one waits for.
	Wait error
	// Drift is all that differs, whether this step mends it or not.
	Drift drift.Report

	// Found says that some rendered object exists, other than a CRD.
	Found bool
	// Completed is the last version that was applied in full and seen healthy.
	Completed string
	// Components count changes that are to come, and Live only what is there.
	Components, Live []v1alpha1.Component
}

// Idle reports whether the step changes nothing.
func (p *Plan) Idle() bool {
	return p.Inventory == nil && len(p.Writes)+len(p.Removals)+len(p.Forget) == 0
}

type planner struct {
	*World

	target     *Target
	holder     Holder
	autoscaled sets.Set[Ref]
	// pilotWorks is all that pointers wait for, so that a bad gateway cannot prevent a rollback.
	pilotWorks bool

	plan Plan
}

// Plan returns the next step.
func (w *World) Plan(t *Target) Plan {
	p := &planner{World: w, target: t, holder: Holder{Mark: w.Claim.Mark, Name: t.Name(), Version: t.Version}, autoscaled: w.Autoscaled.Clone()}
	for _, d := range t.Objects {
		if d.Kind == kindHPA {
			p.autoscaled.Insert(Scales(d.Object))
		}
	}
	items := make([]*item, len(t.Objects))
	for i, d := range t.Objects {
		items[i] = p.decide(d)
		p.plan.Refusal = cmp.Or(p.plan.Refusal, items[i].refusal)
		p.plan.Found = p.plan.Found || d.Kind != kindCRD && w.Objects[d.Ref] != nil
	}

	p.pilotWorks = !slices.ContainsFunc(items, func(it *item) bool {
		return it.Component == componentPilot && !it.isPointer() && p.pending(it)
	})
	unfinished := p.schedule(items)
	p.plan.Completed = w.Inventory().Completed
	if unfinished == nil && p.plan.Refusal == nil {
		p.plan.Completed = t.Version
	}
	p.describe(items)
	if !w.Claim.ReadOnly {
		p.prune(items, unfinished == nil)
		p.takeStock(unfinished == nil)
	}
	if p.plan.Refusal != nil {
		p.plan.Inventory, p.plan.Writes, p.plan.Removals, p.plan.Forget = nil, nil, nil, nil
	}
	return p.plan
}

// troubleOf is empty for a pointer that is still another's.
func (p *planner) troubleOf(it *item) string {
	if it.yields != "" && it.isPointer() {
		return ""
	}
	if scaledToZero(p.Objects[it.Ref]) && !scaledToZero(it.Object) {
		return it.String() + " is scaled to 0"
	}
	return p.trouble(it.Ref, p.rendersIstiod())
}

func (p *planner) pending(it *item) bool { return it.write != nil || p.troubleOf(it) != "" }

func (p *planner) rendersIstiod() bool {
	return slices.ContainsFunc(p.target.Objects, func(d Desired) bool { return runsIstiod(d.Entry) })
}

// schedule picks the writes whose turn it is, and returns the first item of the earliest
// stage that is not yet written and healthy.
func (p *planner) schedule(items []*item) (unfinished *item) {
	open := math.MaxInt
	for _, it := range items {
		if it.stage < open && p.pending(it) {
			open, unfinished = it.stage, it
		}
	}
	var components, live summary
	for _, it := range items {
		state, message := v1alpha1.ComponentHealthy, it.note
		if trouble := p.troubleOf(it); trouble != "" {
			state, message = v1alpha1.ComponentUnready, strings.TrimSuffix(trouble+" ("+it.note+")", " ()")
		}
		live.note(it.Component, state, message)
		components.note(it.Component, state, message)
		if it.write != nil {
			p.enqueue(it, unfinished, &components)
		}
	}
	p.plan.Components, p.plan.Live = components, live
	if unfinished != nil {
		p.await("%s to be healthy", unfinished.Component)
	}
	return unfinished
}

func (p *planner) enqueue(it, unfinished *item, components *summary) {
	w := it.write
	// Mending a mark, an edit or a pointer is no reason to call a component unready.
	changes := w.Body != nil && (w.Live == nil || w.Alters && !it.isPointer())
	switch closed := p.Closed[it.Namespace]; {
	case closed != "":
		p.await("namespace %q to %s", it.Namespace, closed)
		components.note(it.Component, v1alpha1.ComponentWaiting, fmt.Sprintf("waiting for namespace %q to %s", it.Namespace, closed))
	case w.Live != nil && w.Live.GetDeletionTimestamp() != nil:
		p.await("%s, which someone has deleted, to go", it.Ref)
	case w.Repair, it.stage <= unfinished.stage, it.turns && p.pilotWorks:
		p.plan.Writes = append(p.plan.Writes, w)
		if changes {
			components.note(it.Component, v1alpha1.ComponentUpdating, "its objects are being applied")
		}
	default:
		if it.reserve != nil {
			p.plan.Writes = append(p.plan.Writes, it.reserve)
		}
		if changes {
			components.note(it.Component, v1alpha1.ComponentWaiting, "waiting for "+unfinished.Component)
		}
	}
}

// await keeps the first reason. Watches see the end of each.
func (p *planner) await(format string, args ...any) {
	p.plan.Wait = cmp.Or(p.plan.Wait, fault.Queuedf("waiting for "+format, args...))
}

// describe puts changed fields first, since a long report is cut.
func (p *planner) describe(items []*item) {
	var rest drift.Report
	for _, it := range items {
		for _, d := range it.differences {
			d.report(&p.plan.Drift, it.Ref)
		}
		switch w := it.write; {
		case it.yields != "":
			p.await("%s", it.yields)
			rest.Add(it.String(), "this revision", "another")
		case len(it.differences) > 0:
		case p.Objects[it.Ref] == nil:
			rest.Add(it.String(), "it", drift.None)
		case w == nil:
		case w.Alters && w.Repair, w.Body == nil, !Marked(w.Live):
			rest.Add(it.String()+" owner mark", "an up-to-date one", "another or none")
		default:
			rest.Add(it.String(), "only the fields that are rendered", "an earlier render's")
		}
	}
	p.plan.Drift = append(p.plan.Drift, rest...)
}

// prune plans the removal of what is no longer rendered, if all else is complete.
func (p *planner) prune(items []*item, complete bool) {
	surplus := slices.DeleteFunc(p.Held(), func(e Entry) bool { return p.renders(e.Ref) })
	removals, _ := p.removals(surplus, p.renders)
	for _, o := range p.ownInventories() {
		if RefOf(o) != p.InventoryRef(p.target.Namespace) {
			removals = append(removals, Removal{Live: o})
		}
	}
	for _, r := range removals {
		p.plan.Drift.Add(RefOf(r.Live).String(), drift.None, "it")
	}
	p.plan.Removals = slices.DeleteFunc(removals, func(r Removal) bool { return !complete && !p.letsGo(r, surplus) })
	if slices.ContainsFunc(p.plan.Removals, Removal.deletes) {
		p.plan.Endangered = p.dependents(surplus, p.target.Objects)
	}
	p.supersede(items)
}

// letsGo holds for a pointer of ours that goes before all else is complete. A revision
// that is broken must still be able to hand over to one that waits for it.
func (p *planner) letsGo(r Removal, surplus []Entry) bool {
	ref := RefOf(r.Live)
	return ref.isPointer() && slices.ContainsFunc(surplus, func(e Entry) bool { return e.Ref == ref }) &&
		(!r.deletes() || p.pilotWorks && p.rendersIstiod() || p.hasSuccessor())
}

// supersede removes istioctl's tag in the step that turns our injector on, so that pods always have one.
func (p *planner) supersede(items []*item) {
	if !slices.ContainsFunc(items, func(it *item) bool {
		return render.IsDefaultInjector(it.Object) && it.yields == "" && (it.write == nil || slices.Contains(p.plan.Writes, it.write))
	}) {
		return
	}
	for _, tag := range p.sorted(func(ref Ref) bool { return ref.isPointer() && !p.renders(ref) }) {
		if p.supersedes(tag) {
			p.plan.Drift.Add(RefOf(tag).String(), drift.None, "it")
			p.plan.Removals = append(p.plan.Removals, Removal{Live: tag})
		}
	}
}

func (p *planner) renders(ref Ref) bool {
	return slices.ContainsFunc(p.target.Objects, func(d Desired) bool { return d.Ref == ref })
}

// stocks leaves out what is only reserved, or it would be restored before its turn, and a
// pointer that another writes, or the wrong holder might restore it.
func (p *planner) stocks(ref Ref, r Record) bool {
	return !r.reservedBy(p.Claim) && (!ref.isPointer() || p.Claim.Owns(r.Writer))
}

// takeStock plans the inventory: what is held, and what this step will write.
func (p *planner) takeStock(complete bool) {
	next := Inventory{Holder: p.holder, Completed: p.plan.Completed, HelmReleases: p.Inventory().HelmReleases}
	entries := map[Ref]Entry{}
	for _, e := range p.Held() {
		// A mark alone, which may be forged, does not get an object in.
		belongs := p.renders(e.Ref) || p.Objects[e.Ref] != nil && (p.vouched(e.Ref) || e.Namespace == p.home)
		if r, marked := recordOf(p.Objects[e.Ref]); belongs && (!marked || p.stocks(e.Ref, r)) {
			entries[e.Ref] = e
		}
	}
	for _, w := range p.plan.Writes {
		if p.stocks(w.Ref, w.Record) {
			entries[w.Ref] = w.Entry
		}
		// The apply removes Helm's annotations, so they are noted first.
		if release, ok := p.adoptedRelease(w.Ref); ok && !slices.Contains(next.HelmReleases, release) {
			next.HelmReleases = append(next.HelmReleases, release)
		}
	}
	next.Objects = slices.Collect(maps.Values(entries))
	if complete {
		p.plan.Forget, next.HelmReleases = next.HelmReleases, nil
	}

	body := next.configMap(p.target.Namespace)
	if live := p.Objects[RefOf(body)]; live == nil || len(Compare(body.Object, live.Object)) > 0 {
		p.plan.Inventory = &Write{Entry: entryOf(body, ""), Live: live, Body: body}
		if len(p.plan.Drift) == 0 {
			p.plan.Drift.Add(RefOf(body).String(), "the current inventory", "another or none")
		}
	}
	if closed := p.Closed[p.target.Namespace]; closed != "" {
		p.plan.Refusal = cmp.Or(p.plan.Refusal, fault.Queuedf("waiting for namespace %q to %s", p.target.Namespace, closed))
	}
}
