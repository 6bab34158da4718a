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

// lastStage follows all of a render's own.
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
	// Alters says that a live object gets another render than it last had.
	Alters bool

	fields tree.Map
}

// Excuse stands for the ways in which stored differs from Body. If a write leaves
// those as they were, they are the work of admission, and no drift.
func (w *Write) Excuse(stored *object) string {
	return owner.Digest(w.Record.Digest, encode(Compare(w.fields, stored.Object)))
}

// An item is what is decided about one rendered object, whatever its turn.
type item struct {
	Desired

	// write is nil if nothing is to be done.
	write       *Write
	differences []Difference
	// reserve keeps a shared object from going until it is this stage's turn.
	reserve *Write
	refusal error
	// yields says who must let go of a pointer. That holds up nothing else.
	yields string
	// turns says that a live pointer is not yet ours.
	turns bool
	// note says who else writes the object.
	note string
}

func (p *planner) decide(d Desired) *item {
	it, live := &item{Desired: d}, p.Objects[d.Ref]
	before, marked := p.record(d.Ref)
	if it.refusal = p.admit(d.Ref, before, marked); it.refusal != nil {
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
	case d.isPointer() && live != nil && !p.Claim.Owns(before.Writer):
		// It may only be turned towards an istiod that works.
		it.stage, it.turns = lastStage, true
	case marked && !held && len(before.Holders) > 0:
		it.reserve = &Write{Entry: d.Entry, Live: live, Record: before.with(p.Claim, Holder{Mark: p.holder.Mark, Name: p.holder.Name})}
	}

	if !p.defers(it, after) {
		p.compare(it, before, after, held)
	}
	if it.write == nil && live != nil && !p.Claim.ReadOnly && !after.IsOn(live) && it.note+it.yields != "" {
		it.write = &Write{Entry: d.Entry, Live: live, Record: after}
	}
	return it
}

// admit refuses an object that is another's, or nobody's.
func (p *planner) admit(ref Ref, r Record, marked bool) error {
	name, own := p.holder.Name, r.index(p.Claim)
	rival := slices.IndexFunc(r.Holders, func(h Holder) bool { return h.Name == name && !p.Claim.Owns(h.Mark) })
	switch {
	case r.Format > format:
		return errNewerFormat(ref)
	case rival >= 0 && (own < 0 || rival < own):
		// Revisions share objects. Within one, two specs would undo each other.
		mark := r.Holders[rival].Mark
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

// defers reports whether the object is another's to write, and notes whose.
func (p *planner) defers(it *item, r Record) bool {
	live := p.Objects[it.Ref]
	switch writer := r.writer(it.Ref); {
	case writer.Mark != p.holder.Mark && it.isPointer():
		it.yields = fmt.Sprintf("%s to release %s", writer.Mark, it.Ref)
	case writer.Mark != p.holder.Mark:
		it.note = fmt.Sprintf("shared with %s, which writes it at %s", writer.Mark, writer.Version)
	case it.Kind == kindCRD && newer(r.Version, p.holder.Version):
		// An older schema would drop fields from users' config.
		it.note = "the CRDs stay at " + r.Version
	case it.isPointer() && live == nil && render.IsDefaultInjector(it.Object):
		it.yields = p.rivalInjector(it.Ref)
	}
	return it.note+it.yields != ""
}

// compare decides the write of an object that is ours to write.
func (p *planner) compare(it *item, before, after Record, held bool) {
	live, body := p.Objects[it.Ref], p.tailor(it.Desired, before.Items)
	if !it.isPointer() && render.IsDefaultInjector(body) && (live == nil || !render.IsDefaultInjector(live)) {
		if it.yields = p.rivalInjector(it.Ref); it.yields != "" {
			render.Deactivate(body)
		}
	}
	it.refusal = checkSelector(it.Desired, live)
	after.Writer, after.Version, after.Digest, after.Items = p.holder.Mark, p.holder.Version, it.digest, items(it.Object)
	w := &Write{
		Entry: it.Entry, Live: live, Record: after, fields: body.Object,
		Body:   &object{Object: tree.Merge(body.Object, after.Patch())},
		Repair: held && (before.Digest == "" || before.Digest == it.digest),
		Alters: live != nil && before.Digest != it.digest,
	}
	if live != nil {
		if it.differences = Compare(body.Object, live.Object); len(it.differences) > 0 && p.Excused[it.Ref] == w.Excuse(live) {
			it.differences = nil
		}
	}
	switch {
	case live == nil, len(it.differences) > 0:
		it.write = w
	case p.Claim.ReadOnly:
	case w.Alters:
		it.write = w
	case !after.IsOn(live):
		it.write = &Write{Entry: it.Entry, Live: live, Record: after}
	}
}

// rivalInjector says who else injects the pods that name no revision, if anyone does.
func (p *planner) rivalInjector(ours Ref) string {
	for _, o := range p.sorted(func(ref Ref) bool { return ref.Kind == kindMutating && ref != ours }) {
		r, _ := p.record(RefOf(o))
		switch {
		case !render.IsDefaultInjector(o), p.supersedes(o):
		case len(r.Holders) > 0:
			return fmt.Sprintf("%s to release the default revision (%s)", r.Holders[0].Mark, RefOf(o))
		default:
			return fmt.Sprintf("%s, which injects the same pods and has no owner mark, to be removed", RefOf(o))
		}
	}
	return ""
}

// supersedes holds for the tag default that istioctl leaves beside an istiod with no
// revision, when that is adopted. Our own injector takes its place.
func (p *planner) supersedes(o *object) bool {
	_, marked := recordOf(o)
	labels := o.GetLabels()
	return !marked && p.Claim.Adopt == p.holder.Name && p.target.Revision == defaultRevision &&
		labels[render.LabelTag] == defaultRevision && labels[render.LabelRevision] == defaultRevision &&
		slices.ContainsFunc(append(services(o), RefOf(o)), func(r Ref) bool { return r.Namespace == p.target.Namespace })
}
