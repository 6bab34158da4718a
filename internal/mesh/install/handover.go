package install

import (
	"fmt"
	"slices"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// The default injector is the tag default, or that of an istiod with no revision. It is handed over
// so that there is always one:
//
//  1. The old revision leaves its injector on, and marks it as released. If it has no revision, it
//     first stops deploying Gateway API gateways.
//  2. The new revision turns its own injector on, and then the old one off. If both use the tag,
//     it takes that over in place instead.

// otherInjectors returns the default injectors that are on, apart from ours and from one that ours supersedes.
func (p *planner) otherInjectors(ours Ref) []*object {
	return p.sorted(func(ref Ref) bool {
		o := p.Objects[ref]
		return ref != ours && render.IsDefaultInjector(o) && !p.supersedes(o)
	})
}

// injectorWait says what must happen before our default injector is turned on, if anything.
func (p *planner) injectorWait(ours Ref) string {
	for _, o := range p.otherInjectors(ours) {
		switch r, _ := p.record(RefOf(o)); {
		case len(r.Holders) == 0:
			return fmt.Sprintf("%s, which injects the same pods and has no owner mark, to be removed", RefOf(o))
		case !r.Released:
			return fmt.Sprintf("%s to release the default revision (%s)", r.Holders[0].Mark, RefOf(o))
		case !p.pilotHealthy():
			return componentPilot + " to be healthy"
		}
	}
	return ""
}

// pilotHealthy reports whether our istiod works as it is, whatever is still to be written.
func (p *planner) pilotHealthy() bool {
	local := p.rendersIstiod()
	return !slices.ContainsFunc(p.target.Objects, func(d Desired) bool {
		// A default injector may have to be created first.
		needed := d.Component == componentPilot && !d.isAlias() && !render.IsDefaultInjector(d.Object)
		return needed && p.problem(d.Ref, local) != ""
	})
}

// hasOtherRevision reports whether another ControlPlane's revision injects pods, and so could be the default.
func (p *planner) hasOtherRevision() bool {
	injectors := p.sorted(func(ref Ref) bool { return ref.Kind == kindMutating && !ref.isAlias() })
	return slices.ContainsFunc(injectors, func(o *object) bool {
		r, _ := recordOf(o)
		return slices.ContainsFunc(r.without(p.Claim).Holders, func(h Holder) bool { return h.Name != p.holder.Name })
	})
}

// adjustForHandover edits what is to be applied, where that depends on who has the default.
func (p *planner) adjustForHandover(it *item, body *object) {
	switch {
	case it.Kind == kindService && !p.Claim.ReadOnly:
		p.untagService(body)
	case it.Kind == kindMutating && it.isAlias():
		p.seedBundle(body)
	case render.IsDefaultInjector(body):
		p.withholdOwnInjector(it, body)
	case it.Kind == "ConfigMap" && p.suspendsGateways(p.Objects[it.Ref]):
		render.SuspendGateways(body)
	}
}

// seedBundle gives a new tag the CA bundle of istiod's own injector. Without one, the API server
// refuses pods until istiod has patched the tag.
func (p *planner) seedBundle(tag *object) {
	own := p.ownInjector()
	if p.Objects[RefOf(tag)] != nil || own == nil || p.Objects[own.Ref] == nil {
		return
	}
	var bundle string
	for _, hook := range tree.Maps(p.Objects[own.Ref].Object, "webhooks") {
		bundle = tree.Get[string](hook, "clientConfig.caBundle")
	}
	for _, hook := range tree.Maps(tag.Object, "webhooks") {
		if bundle != "" && lacksBundle(hook) {
			tree.Get[tree.Map](hook, "clientConfig")["caBundle"] = bundle
		}
	}
}

// ownInjector returns the injector that is named after our revision, or nil.
func (p *planner) ownInjector() *Desired {
	at := slices.IndexFunc(p.target.Objects, func(d Desired) bool {
		return d.Kind == kindMutating && !d.isAlias() && d.Object.GetLabels()[render.LabelRevision] == p.target.Revision
	})
	if at < 0 {
		return nil
	}
	return &p.target.Objects[at]
}

// withholdOwnInjector keeps the injector of an istiod with no revision off while another is the
// default. If it is on already, it gives way only to a ControlPlane's tag. Both are on if the
// default was asked back just as that ControlPlane took it.
func (p *planner) withholdOwnInjector(it *item, body *object) {
	live := p.Objects[it.Ref]
	isOn := live != nil && render.IsDefaultInjector(live)
	taken := slices.ContainsFunc(p.otherInjectors(it.Ref), func(o *object) bool {
		r, _ := recordOf(o)
		return RefOf(o).isAlias() && len(r.without(p.Claim).Holders) > 0 && !r.Released
	})
	if isOn && !taken {
		return
	}
	it.waitsFor = p.injectorWait(it.Ref)
	if it.waitsFor != "" {
		render.Deactivate(body)
	}
}

// suspendsGateways reports whether an istiod with no revision must leave Gateway API gateways to
// another. It resumes only once nothing names that other as the default.
func (p *planner) suspendsGateways(liveConfig *object) bool {
	own := p.ownInjector()
	if p.target.Revision != defaultRevision || own == nil || !p.hasOtherRevision() {
		return false
	}
	r, _ := p.record(own.Ref)
	if !render.IsDefaultInjector(own.Object) || r.Released || len(p.otherInjectors(own.Ref)) > 0 {
		return true
	}
	stillNamed := slices.ContainsFunc(p.sorted(Ref.isAlias), func(o *object) bool {
		return p.namesOther(o) && tagOf(o) == defaultRevision && p.trustsAlias(o)
	})
	return stillNamed && render.GatewaysSuspended(liveConfig)
}

// trustsAlias is false for a Service that istiod does not read, which a tenant could have made.
func (p *planner) trustsAlias(o *object) bool {
	return o.GetNamespace() == "" || o.GetNamespace() == p.target.Namespace
}

// keepsServing reports whether our default injector stays on, although the spec has given it up.
// It does while another revision could take over, so two specs may be edited in either order.
func (p *planner) keepsServing(injector *object) bool {
	if injector == nil || !render.IsDefaultInjector(injector) || injector.GetDeletionTimestamp() != nil {
		return false
	}
	r, _ := recordOf(injector)
	onlyOurs := len(r.Holders) == 1 && r.index(p.Claim) == 0
	return onlyOurs && p.hasOtherRevision() && len(p.otherInjectors(RefOf(injector))) == 0
}

func (p *planner) awaitSuccessor(injector Ref) {
	meanwhile := ""
	if p.target.Revision == defaultRevision {
		// See suspendsGateways.
		meanwhile = "; Gateway API gateways that name no revision are not deployed meanwhile, and setting defaultRevision back to true here ends that"
	}
	p.await("another ControlPlane to take the default revision; set its defaultRevision to true, or delete %s to have no default%s", injector, meanwhile)
}

// releaseOwnInjector is the first step for an istiod with no revision.
func (p *planner) releaseOwnInjector(items []*item) {
	for _, it := range items {
		turnsOff := it.Kind == kindMutating && it.blocked == nil && !render.IsDefaultInjector(it.Object)
		if !turnsOff || !p.keepsServing(p.Objects[it.Ref]) {
			continue
		}
		it.mark.Released = !p.deploysGateways()
		p.writeOnlyMark(it)
		p.awaitSuccessor(it.Ref)
	}
}

// deploysGateways reports whether we hold an istiod that has no revision, and is not suspended.
func (s *LiveState) deploysGateways() bool {
	return slices.ContainsFunc(s.Held(), func(e Entry) bool { return s.plausible(e.Ref) && render.HasGatewayTemplates(s.Objects[e.Ref]) })
}

// releaseDefaultTag is the first step for a revision. It takes the tag's objects that no other
// revision holds out of surplus, so that they stay.
func (p *planner) releaseDefaultTag(surplus []Entry) (left []Entry, removals []Removal) {
	at := slices.IndexFunc(surplus, func(e Entry) bool { return e.isAlias() && p.keepsServing(p.Objects[e.Ref]) })
	if at < 0 || !p.rendersIstiod() {
		return surplus, nil
	}
	tag := surplus[at].Ref
	r, _ := p.record(tag)
	p.awaitSuccessor(tag)
	p.changes.remove(tag)
	left = slices.DeleteFunc(surplus, func(e Entry) bool {
		live := p.Objects[e.Ref]
		mark, _ := recordOf(live)
		return len(mark.Holders) == 1 && tagOf(live) == defaultRevision
	})
	return left, markReleased(p.Objects[tag], r)
}

func markReleased(injector *object, r Record) []Removal {
	if r.Released {
		return nil
	}
	r.Released = true
	return []Removal{{Live: injector, KeepWith: &r}}
}

// releaseToSuccessor is the first step for a ControlPlane that is being deleted. It returns what to
// do to an object that no other holds.
func (s *LiveState) releaseToSuccessor(o *object, r Record) []Removal {
	switch {
	case len(r.Holders) == 0:
		return nil
	case render.HasGatewayTemplates(o):
		suspended := o.DeepCopy()
		render.SuspendGateways(suspended)
		return []Removal{{Live: o, KeepWith: &r, Edit: tree.Map{"data": suspended.Object["data"]}}}
	case render.IsDefaultInjector(o) && !s.deploysGateways():
		return markReleased(o, r)
	case o.GetKind() == kindService && tagOf(o) == defaultRevision && !s.InjectsForSuccessor():
		// The Service would keep the gateways here, and their pods would hold up the deletion.
		return []Removal{{Live: o}}
	default:
		return nil
	}
}

// InjectsForSuccessor reports whether a default injector still calls our istiod, while another
// revision asks to be the default.
func (s *LiveState) InjectsForSuccessor() bool {
	callsUs := func(injector *object) bool {
		return render.IsDefaultInjector(injector) && slices.ContainsFunc(services(injector), func(service Ref) bool {
			r, _ := s.record(service)
			return r.index(s.Claim) >= 0
		})
	}
	return s.hasSuccessor() && slices.ContainsFunc(s.sorted(Ref.isWebhook), callsUs)
}

// injects reports whether our default injector is on once this step's writes are made.
func (p *planner) injects(items []*item) bool {
	return slices.ContainsFunc(items, func(it *item) bool {
		written := it.write == nil || slices.Contains(p.plan.Writes, it.write)
		return render.IsDefaultInjector(it.Object) && it.waitsFor == "" && written
	})
}

// retireInjectors is the second step. It turns released injectors off in the step that turns ours on.
func (p *planner) retireInjectors(items []*item) []Removal {
	if !p.injects(items) {
		return nil
	}
	var removals []Removal
	for _, o := range p.sorted(func(ref Ref) bool { return ref.Kind == kindMutating && !p.renders(ref) }) {
		r, _ := recordOf(o)
		switch {
		case !r.Released, r.index(p.Claim) >= 0, !render.IsDefaultInjector(o), o.GetDeletionTimestamp() != nil:
		case RefOf(o).isAlias():
			removals = append(removals, Removal{Live: o})
		default:
			off := o.DeepCopy()
			render.Deactivate(off)
			removals = append(removals, Removal{Live: o, KeepWith: &r, Edit: tree.Map{"webhooks": off.Object["webhooks"]}})
		}
	}
	return removals
}
