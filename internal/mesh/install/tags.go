package install

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// istiod reads its tags from webhooks and from Services, and learns from the default validator that
// it is the default. If those name different revisions, two istiods claim the same Gateway API
// gateways, and roll them out in turn. This file makes a tag's objects change hands together.

// tagOf returns the tag that an alias belongs to, or "" for any other object.
func tagOf(o *object) string {
	switch ref := RefOf(o); {
	case !ref.isAlias():
		return ""
	case ref.Kind == kindValidating:
		return defaultRevision
	default:
		return o.GetLabels()[render.LabelTag]
	}
}

// namesOther reports whether o exists, and is an alias of another revision.
func (p *planner) namesOther(o *object) bool {
	if o == nil || tagOf(o) == "" {
		return false
	}
	revision := o.GetLabels()[render.LabelRevision]
	return revision != "" && revision != p.target.Revision
}

// liveAlias returns the live object of one kind for a tag that we render, or nil.
func (p *planner) liveAlias(kind, tag string) *object {
	for _, d := range p.target.Objects {
		if d.Kind == kind && tagOf(d.Object) == tag {
			return p.Objects[d.Ref]
		}
	}
	return nil
}

// untagService removes the tag's label from a Service while the tag's webhook is another revision's.
// The Service thus leaves the old revision before the webhook, and joins the new one after it.
func (p *planner) untagService(body *object) {
	tag := tagOf(body)
	if tag != "" && p.namesOther(p.liveAlias(kindMutating, tag)) {
		delete(tree.Get[tree.Map](body.Object, "metadata.labels"), render.LabelTag)
	}
}

// keepTagsTogether withholds each of a tag's objects while another of them has to wait.
func (p *planner) keepTagsTogether(items []*item) {
	p.withheld = sets.New[Ref]()
	var defaultWait string
	for _, injector := range items {
		tag := tagOf(injector.Object)
		if injector.Kind == kindMutating && tag != "" {
			p.joinService(injector, findAlias(items, kindService, tag))
		}
		if render.IsDefaultInjector(injector.Object) {
			defaultWait = injector.waitsFor
		}
	}
	p.withhold(findAlias(items, kindValidating, defaultRevision), defaultWait)
}

func findAlias(items []*item, kind, tag string) *item {
	at := slices.IndexFunc(items, func(it *item) bool { return it.Kind == kind && tagOf(it.Object) == tag })
	if at < 0 {
		return nil
	}
	return items[at]
}

// joinService makes a tag's webhook and its Service wait for each other.
func (p *planner) joinService(injector, service *item) {
	if service == nil {
		return
	}
	wait := cmp.Or(injector.waitsFor, service.waitsFor)
	p.withhold(injector, wait)
	p.withhold(service, wait)
	if injector.waitsFor != "" && p.Objects[injector.Ref] == nil && p.writesOrLacks(service.Ref) {
		p.withheld.Insert(service.Ref)
		service.waitsFor = wait
		service.differences = nil
		service.write = nil
	}
	if p.namesOther(p.Objects[service.Ref]) {
		p.withhold(injector, service.String()+" to leave the other revision")
	}
}

func (p *planner) writesOrLacks(ref Ref) bool {
	r, _ := p.record(ref)
	return p.Objects[ref] == nil || (len(r.Holders) == 1 && p.Claim.Owns(r.Writer))
}

// withhold makes an item wait, unless the object is already ours. That one is still repaired.
func (p *planner) withhold(it *item, wait string) {
	if it == nil || wait == "" || it.waitsFor != "" || it.blocked != nil {
		return
	}
	r, _ := p.record(it.Ref)
	restores := p.Objects[it.Ref] == nil && r.index(p.Claim) >= 0
	if restores || p.Claim.Owns(r.Writer) {
		return
	}
	it.waitsFor = wait
	it.differences = nil
	p.writeOnlyMark(it)
}

// removeWithheld deletes the Services that earlier releases of the provider wrote before their webhooks.
func (p *planner) removeWithheld() []Removal {
	var removals []Removal
	for _, o := range p.sorted(p.withheld.Has) {
		if o.GetDeletionTimestamp() == nil {
			removals = append(removals, Removal{Live: o})
		}
	}
	return removals
}
