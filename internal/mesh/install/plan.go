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
)

// A Plan is the next step towards a Target. The controller carries out its fields in order.
type Plan struct {
	// AdoptedReleases are the Helm releases whose Secrets are to be deleted, since we now own their objects.
	AdoptedReleases []HelmRelease
	// Inventory is nil if it is up to date.
	Inventory *Write
	Writes    []*Write
	// Removals follow once all the writes have succeeded.
	Removals []Removal
	// Dependents selects the pods whose istiod or ztunnel is being pruned. It is nil if neither is.
	Dependents PodFilter

	// Blocked says why nothing may be written.
	Blocked error
	// Wait says what the step after this one waits for.
	Wait error
	// Drift lists all differences, whether or not this step fixes them.
	Drift drift.Report

	// Found says that some rendered object exists, other than a CRD.
	Found bool
	// Completed is the last version that was applied in full and seen healthy.
	Completed string
	// Components includes pending changes. Live describes only what exists.
	Components, Live []v1alpha1.Component
}

// Empty reports whether the step changes nothing.
func (p *Plan) Empty() bool {
	return p.Inventory == nil && len(p.Writes)+len(p.Removals)+len(p.AdoptedReleases) == 0
}

// block drops all changes, if there is a reason to.
func (p *Plan) block(reason error) {
	if reason == nil {
		return
	}
	p.Blocked = reason
	p.Inventory, p.Writes, p.Removals, p.AdoptedReleases, p.Dependents = nil, nil, nil, nil, nil
}

type planner struct {
	*LiveState

	target     *Target
	holder     Holder
	autoscaled sets.Set[Ref]
	// pilotWorks is all that aliases wait for, so that a broken gateway cannot prevent a rollback.
	pilotWorks bool
	// withheld has the tags' Services that must not exist, because their webhooks may not yet.
	withheld sets.Set[Ref]

	plan    Plan
	changes changes
}

// decideItems returns a planner, and its decision about each rendered object.
func (s *LiveState) decideItems(t *Target) (*planner, []*item) {
	p := &planner{LiveState: s, target: t, holder: Holder{Mark: s.Claim.Mark, Name: t.Name(), Version: t.Version}, autoscaled: s.Autoscaled.Clone()}
	for _, d := range t.Objects {
		if d.Kind == kindHPA {
			p.autoscaled.Insert(ScaleTarget(d.Object))
		}
	}
	items := make([]*item, len(t.Objects))
	for i, d := range t.Objects {
		items[i] = p.decide(d)
		p.plan.Blocked = cmp.Or(p.plan.Blocked, items[i].blocked)
		if d.Kind != kindCRD && s.Objects[d.Ref] != nil {
			p.plan.Found = true
		}
	}

	if !s.Claim.ReadOnly {
		p.keepTagsTogether(items)
		p.releaseOwnInjector(items)
	}
	return p, items
}

// Plan returns the next step.
func (s *LiveState) Plan(t *Target) Plan {
	p, items := s.decideItems(t)
	p.pilotWorks = !slices.ContainsFunc(items, func(it *item) bool {
		return it.Component == componentPilot && !it.isAlias() && p.pending(it)
	})
	unfinished := p.schedule(items)
	p.plan.Completed = s.Inventory().Completed
	if unfinished == nil && p.plan.Blocked == nil {
		p.plan.Completed = t.Version
	}
	p.reportDrift(items)
	if s.Claim.ReadOnly {
		p.reportRemovals(items)
	} else {
		p.prune(items, unfinished == nil)
	}
	p.plan.Drift = p.changes.report(p.plan.Drift)
	if !s.Claim.ReadOnly {
		p.planInventory(unfinished == nil)
	}
	p.plan.block(p.plan.Blocked)
	return p.plan
}

// problemOf says why an item is not healthy. It is empty for an alias that another still holds.
func (p *planner) problemOf(it *item) string {
	if it.waitsFor != "" && it.isAlias() {
		return ""
	}
	if scaledToZero(p.Objects[it.Ref]) && !scaledToZero(it.Object) {
		return it.String() + " is scaled to 0"
	}
	return p.problem(it.Ref, p.rendersIstiod())
}

func (p *planner) pending(it *item) bool { return it.write != nil || p.problemOf(it) != "" }

func (p *planner) rendersIstiod() bool {
	return slices.ContainsFunc(p.target.Objects, func(d Desired) bool { return runsIstiod(d.Entry) })
}

// schedule plans the writes whose stage has been reached. It returns the first item of the
// earliest stage that is not yet written and healthy.
func (p *planner) schedule(items []*item) (unfinished *item) {
	open := math.MaxInt
	for _, it := range items {
		if it.stage < open && p.pending(it) {
			open = it.stage
			unfinished = it
		}
	}
	var components, live summary
	for _, it := range items {
		state := v1alpha1.ComponentHealthy
		message := it.remark
		if problem := p.problemOf(it); problem != "" {
			state = v1alpha1.ComponentUnready
			message = strings.TrimSuffix(problem+" ("+it.remark+")", " ()")
		}
		live.add(it.Component, state, message)
		components.add(it.Component, state, message)
		if it.write != nil {
			p.enqueue(it, unfinished, &components)
		}
	}
	p.plan.Components = components
	p.plan.Live = live
	if unfinished != nil {
		p.await("%s to be healthy", unfinished.Component)
	}
	return unfinished
}

func (p *planner) enqueue(it, unfinished *item, components *summary) {
	w := it.write
	// Repairing a mark or an edit, or switching an alias, does not make a component unready.
	updates := w.NewRender && !it.isAlias()
	changes := w.Body != nil && (w.Live == nil || updates)
	switch needed := p.UnusableNamespaces[it.Namespace]; {
	case needed != "":
		p.await("namespace %q to %s", it.Namespace, needed)
		components.add(it.Component, v1alpha1.ComponentWaiting, fmt.Sprintf("waiting for namespace %q to %s", it.Namespace, needed))
	case w.Live != nil && w.Live.GetDeletionTimestamp() != nil:
		p.await("%s, which someone has deleted, to go", it.Ref)
	case w.Repair, it.stage <= unfinished.stage, it.takesAlias && p.pilotWorks:
		p.plan.Writes = append(p.plan.Writes, w)
		if changes {
			components.add(it.Component, v1alpha1.ComponentUpdating, "its objects are being applied")
		}
	default:
		if it.reserve != nil {
			p.plan.Writes = append(p.plan.Writes, it.reserve)
		}
		if changes {
			components.add(it.Component, v1alpha1.ComponentWaiting, "waiting for "+unfinished.Component)
		}
	}
}

// await records the first reason to wait. A watch reports the end of each wait.
func (p *planner) await(format string, args ...any) {
	if p.plan.Wait == nil {
		p.plan.Wait = fault.Queuedf("waiting for "+format, args...)
	}
}

// reportDrift lists changed fields first, because a long report is truncated.
func (p *planner) reportDrift(items []*item) {
	var rest drift.Report
	for _, it := range items {
		p.reportFields(it)
		switch w := it.write; {
		case it.waitsFor != "":
			p.await("%s", it.waitsFor)
			rest.Add(it.String(), "this revision", "another")
		case len(it.differences) > 0:
		case p.Objects[it.Ref] == nil:
			rest.Add(it.String(), "it", drift.None)
		case w == nil:
		case w.NewRender && w.Repair, w.Body == nil, !Marked(w.Live):
			rest.Add(it.String()+" owner mark", "an up-to-date one", "another or none")
		default:
			rest.Add(it.String(), "only the fields that are rendered", "an earlier render's")
		}
	}
	p.plan.Drift = append(p.plan.Drift, rest...)
}

// surplus returns what is held, and no longer rendered.
func (p *planner) surplus() []Entry {
	return slices.DeleteFunc(p.Held(), func(e Entry) bool { return p.renders(e.Ref) })
}

// prune plans the removal of what is no longer rendered, if all else is complete.
func (p *planner) prune(items []*item, complete bool) {
	surplus, handover := p.releaseDefaultTag(p.surplus())
	removals, _ := p.removals(surplus, p.renders)
	for _, o := range p.ownInventories() {
		if RefOf(o) != p.InventoryRef(p.target.Namespace) {
			removals = append(removals, Removal{Live: o})
		}
	}
	for _, r := range removals {
		p.changes.remove(RefOf(r.Live))
	}
	p.plan.Removals = slices.DeleteFunc(removals, func(r Removal) bool { return !complete && !p.releasesEarly(r, surplus) })
	if slices.ContainsFunc(p.plan.Removals, Removal.deletes) {
		p.plan.Dependents = p.dependents(surplus, p.target.Objects)
	}
	p.plan.Removals = slices.Concat(p.plan.Removals, handover, p.retireInjectors(items), p.removeWithheld())
	p.supersede(items)
}

// releasesEarly reports whether r removes an alias without waiting for the other objects. A
// broken revision must still be able to hand its aliases to a revision that waits for them.
func (p *planner) releasesEarly(r Removal, surplus []Entry) bool {
	ref := RefOf(r.Live)
	if !ref.isAlias() || !slices.ContainsFunc(surplus, func(e Entry) bool { return e.Ref == ref }) {
		return false
	}
	istiodWorks := p.pilotWorks && p.rendersIstiod()
	return !r.deletes() || istiodWorks || p.hasSuccessor()
}

// supersede removes istioctl's tag in the step that enables our injector, so that pods always have an injector.
func (p *planner) supersede(items []*item) {
	if !p.injects(items) {
		return
	}
	for _, tag := range p.sorted(func(ref Ref) bool { return ref.isAlias() && !p.renders(ref) }) {
		if p.supersedes(tag) {
			p.changes.remove(RefOf(tag))
			p.plan.Removals = append(p.plan.Removals, Removal{Live: tag})
		}
	}
}

func (p *planner) renders(ref Ref) bool {
	return slices.ContainsFunc(p.target.Objects, func(d Desired) bool { return d.Ref == ref })
}

// belongsInInventory is false for an object that is only reserved, which would be restored before
// its stage. It is also false for an alias that another writes, which the wrong holder might restore.
func (p *planner) belongsInInventory(ref Ref, r Record) bool {
	at := r.index(p.Claim)
	reserved := at >= 0 && r.Holders[at].Version == ""
	return !reserved && (!ref.isAlias() || p.Claim.Owns(r.Writer))
}

// planInventory plans an inventory of what is held, and of what this step will write.
func (p *planner) planInventory(complete bool) {
	next := Inventory{Holder: p.holder, Completed: p.plan.Completed, HelmReleases: p.Inventory().HelmReleases, HelmGateways: p.target.helmGateways}
	entries := map[Ref]Entry{}
	for _, e := range p.Held() {
		// A mark alone is not enough, because a tenant can forge one.
		live := p.Objects[e.Ref]
		trusted := live != nil && (p.verified(e.Ref) || e.Namespace == p.istioNamespace)
		forgeable := !p.renders(e.Ref) && !trusted
		if forgeable || p.withheld.Has(e.Ref) {
			continue
		}
		if r, marked := recordOf(live); !marked || p.belongsInInventory(e.Ref, r) {
			entries[e.Ref] = e
		}
	}
	for _, w := range p.plan.Writes {
		if p.belongsInInventory(w.Ref, w.Record) {
			entries[w.Ref] = w.Entry
		}
		// The apply removes Helm's annotations, so the release is recorded first.
		if release, ok := p.adoptedRelease(w.Ref); ok && !slices.Contains(next.HelmReleases, release) {
			next.HelmReleases = append(next.HelmReleases, release)
		}
	}
	next.Objects = slices.Collect(maps.Values(entries))
	if complete {
		p.plan.AdoptedReleases = next.HelmReleases
		next.HelmReleases = nil
	}

	body := next.configMap(p.target.Namespace)
	if live := p.Objects[RefOf(body)]; live == nil || len(Compare(body.Object, live.Object)) > 0 {
		p.plan.Inventory = &Write{Entry: entryOf(body, ""), Live: live, Body: body}
		if len(p.plan.Drift) == 0 {
			p.plan.Drift.Add(RefOf(body).String(), "the current inventory", "another or none")
		}
	}
	if needed := p.UnusableNamespaces[p.target.Namespace]; needed != "" && p.plan.Blocked == nil {
		p.plan.Blocked = fault.Queuedf("waiting for namespace %q to %s", p.target.Namespace, needed)
	}
}
