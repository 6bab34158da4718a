package install

import (
	"fmt"
	"math"
	"slices"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// lastStage comes after every stage of a render.
const lastStage = math.MaxInt - 1

// A Write brings one object up to date.
type Write struct {
	Entry

	// Live is nil for an object that does not exist.
	Live *object
	// Body is what to apply. If it is nil, only Record is put on the object.
	Body   *object
	Record Record
	// Repair says that the write only restores what was there, so it waits for nothing.
	Repair bool
	// NewRender says that a live object gets a different render from its last one.
	NewRender bool

	fields tree.Map
}

// DifferenceDigest identifies the ways in which stored differs from Body. If a write does not
// change the digest, admission causes the differences, and they are not drift.
func (w *Write) DifferenceDigest(stored *object) string {
	return owner.Digest(w.Record.Digest, encode(Compare(w.fields, stored.Object)))
}

// OnlyUndoesEdit reports whether the object is marked with this render already, and differs from it.
func (w *Write) OnlyUndoesEdit() bool {
	return w.Repair && !w.NewRender && w.Live != nil && w.Record.IsOn(w.Live)
}

// An item is the decision about one rendered object, before stages are considered.
type item struct {
	Desired

	// write is nil if nothing is to be done.
	write       *Write
	differences []Difference
	// reserve marks a shared object, so that it is not deleted before its stage is reached.
	reserve *Write
	blocked error
	// waitsFor says who must release an alias. That wait blocks no other object.
	waitsFor string
	// takesAlias says that the write takes over a live alias.
	takesAlias bool
	// remark says why someone else writes the object.
	remark string
	// mark is the object's mark with us among its holders, and with its last writer.
	mark Record
}

func (p *planner) decide(d Desired) *item {
	live := p.Objects[d.Ref]
	before, marked := p.record(d.Ref)
	it := &item{Desired: keepWideValidator(d, before)}
	it.blocked = p.checkOwner(d.Ref, before, marked)
	if it.blocked != nil {
		return it
	}
	held := before.index(p.Claim) >= 0
	after := before.with(p.Claim, p.holder)
	after.Component = d.Component
	if p.Claim.ReadOnly && !held {
		// An observer compares the object with its own render, whoever writes it.
		after.Holders = []Holder{p.holder}
	}
	if live != nil && !marked {
		after.Version = live.GetLabels()["app.kubernetes.io/version"]
	}
	switch {
	case d.isAlias() && live != nil && !p.Claim.Owns(before.Writer):
		// An alias may only be switched to an istiod that works.
		it.stage = lastStage
		it.takesAlias = true
	case marked && !held && len(before.Holders) > 0:
		it.reserve = &Write{Entry: d.Entry, Live: live, Record: before.with(p.Claim, Holder{Mark: p.holder.Mark, Name: p.holder.Name})}
	}

	it.mark = after
	if !p.writtenByOther(it, after) {
		p.compare(it, before, after, held)
	}
	if it.write == nil && it.leftToOther() {
		p.writeOnlyMark(it)
	}
	return it
}

// writeOnlyMark leaves an object's content as it is.
func (p *planner) writeOnlyMark(it *item) {
	live := p.Objects[it.Ref]
	it.write = nil
	if live != nil && !p.Claim.ReadOnly && !it.mark.IsOn(live) {
		it.write = &Write{Entry: it.Entry, Live: live, Record: it.mark}
	}
}

// keepWideValidator returns the default validator without its object selector, if that is how an
// earlier release of the provider wrote it. An upgrade of the provider then changes nothing. The
// selector is added with the validator's next change, or when a canary asks for the default.
func keepWideValidator(d Desired, before Record) Desired {
	if d.Name != defaultValidator || before.Digest == d.digest || len(before.Holders) != 1 {
		return d
	}
	wide := d
	wide.Object = d.Object.DeepCopy()
	render.WidenDefaultValidator(wide.Object)
	wide.digest = digestOf(wide.Object)
	if wide.digest != before.Digest {
		return d
	}
	return wide
}

func (it *item) leftToOther() bool { return it.remark != "" || it.waitsFor != "" }

// checkOwner returns an error for an object that belongs to another ControlPlane, or has no owner.
func (p *planner) checkOwner(ref Ref, r Record, marked bool) error {
	name := p.holder.Name
	own := r.index(p.Claim)
	other := slices.IndexFunc(r.Holders, func(h Holder) bool { return h.Name == name && !p.Claim.Owns(h.Mark) })
	switch {
	case r.Format > format:
		return errNewerFormat(ref)
	case other >= 0 && (own < 0 || other < own):
		// Different revisions may share an object, but two specs of one revision would undo each other.
		mark := r.Holders[other].Mark
		if p.Claim.Admit("", name, mark) == nil {
			return nil
		}
		return fault.Invalidf("%s belongs to %s, which is also %s; give this ControlPlane another revision, turn that component off, or take it over with the annotation %s: %s",
			ref, mark, name, v1alpha1.AnnotationTakeOverFrom, mark)
	case !marked && len(r.Holders) == 0 && p.Objects[ref] != nil:
		return p.Claim.Admit(ref.String()+" of the mesh", name, "")
	default:
		return nil
	}
}

// writtenByOther reports whether someone else writes the object, and records who in the item.
func (p *planner) writtenByOther(it *item, r Record) bool {
	live := p.Objects[it.Ref]
	switch writer := r.writer(it.Ref); {
	case writer.Mark != p.holder.Mark && it.isAlias():
		it.waitsFor = fmt.Sprintf("%s to release %s", writer.Mark, it.Ref)
	case writer.Mark != p.holder.Mark:
		it.remark = fmt.Sprintf("shared with %s, which writes it at %s", writer.Mark, writer.Version)
	case it.Kind == kindCRD && newer(r.Version, p.holder.Version):
		// An older schema would drop fields from users' config.
		it.remark = "the CRDs stay at " + r.Version
	case it.isAlias() && live == nil && render.IsDefaultInjector(it.Object):
		it.waitsFor = p.injectorWait(it.Ref)
	}
	return it.leftToOther()
}

// compare decides the write of an object that this ControlPlane writes.
func (p *planner) compare(it *item, before, after Record, held bool) {
	live := p.Objects[it.Ref]
	body := p.mergeLive(it.Desired, before.Items)
	p.adjustForHandover(it, body)
	it.blocked = checkSelector(it.Desired, live)
	after.Writer = p.holder.Mark
	after.Version = p.holder.Version
	after.Digest = it.digest
	after.Items = sharedListKeys(it.Object)
	after.Released = false
	w := &Write{
		Entry: it.Entry, Live: live, Record: after, fields: body.Object,
		Body:      &object{Object: tree.Merge(body.Object, after.Patch())},
		Repair:    held && (before.Digest == "" || before.Digest == it.digest),
		NewRender: live != nil && before.Digest != it.digest,
	}
	if live != nil {
		it.differences = slices.DeleteFunc(Compare(body.Object, live.Object), p.target.onlySpelling)
	}
	if len(it.differences) > 0 && p.IgnoredDifferences[it.Ref] == w.DifferenceDigest(live) {
		it.differences = nil
	}
	switch {
	case live == nil, len(it.differences) > 0:
		it.write = w
	case p.Claim.ReadOnly:
	case w.NewRender:
		it.write = w
	case !after.IsOn(live):
		it.write = &Write{Entry: it.Entry, Live: live, Record: after}
	}
}

// supersedes reports whether o is the tag default that istioctl leaves beside an istiod with no
// revision, and that istiod is ours or is being adopted. Our own injector replaces the tag.
func (p *planner) supersedes(o *object) bool {
	_, marked := recordOf(o)
	labels := o.GetLabels()
	// istioctl makes the tag again whenever it installs anything without a revision, such as a gateway.
	ourIstiod := p.Claim.Adopt == p.holder.Name || p.Inventory().Completed != ""
	isDefaultTag := labels[render.LabelTag] == defaultRevision && labels[render.LabelRevision] == defaultRevision
	inOurNamespace := slices.ContainsFunc(append(services(o), RefOf(o)), func(r Ref) bool { return r.Namespace == p.target.Namespace })
	return !marked && ourIstiod && p.target.Revision == defaultRevision && isDefaultTag && inOurNamespace
}
