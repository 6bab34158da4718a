package servicebinding

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/credential"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

func (i *issuer) List(ctx context.Context, query credential.Query) ([]rotation.Credential, error) {
	fresh := sm.Freshness{Poll: i.maxAge, MaxAge: query.MaxAge}
	i.published = query.Published
	if err := i.findBindings(ctx, query.Published.Record.IDs(), fresh); err != nil {
		return nil, err
	}
	if query.Final && len(i.listed)+len(i.unmarked) == 0 {
		return nil, i.bindings.AwaitRecentCreate()
	}
	var all []rotation.Credential
	for _, o := range i.sorted() {
		c := asCredential(o, i.knowsParameters)
		c.Observed = i.claim.ReadOnly && !i.claim.Owns(o.Mark(i.claim))
		all = append(all, c)
	}
	// These stay on record, and keep a revocation or a deletion from counting as done.
	for _, id := range slices.Sorted(maps.Keys(i.unmarked)) {
		all = append(all, rotation.Credential{ID: id, State: rotation.Lost, Stamp: rotation.ParseStamp("")})
	}
	return all, nil
}

func (i *issuer) Revoke(ctx context.Context, id string) error {
	if err := i.unmarked[id]; err != nil {
		return err
	}
	o := i.listed[id]
	return i.bindings.Delete(ctx, o, i.knowsParameters(o))
}

// findBindings finds the resource's bindings by its mark, by the IDs in the Secret's record,
// and by its external name.
func (i *issuer) findBindings(ctx context.Context, recorded []string, fresh sm.Freshness) error {
	owned, err := i.bindings.List(ctx, fresh)
	if err != nil {
		return err
	}
	i.listed = map[string]*sm.Object{}
	i.unmarked = map[string]error{}
	for _, o := range owned {
		i.listed[o.ID] = o
	}
	externalName := meta.GetExternalName(i.mg)
	for _, id := range slices.Concat(recorded, []string{externalName}, i.retiredIDs()) {
		if i.listed[id] != nil {
			continue
		}
		o, err := i.bindings.Get(ctx, id, fresh)
		if err != nil {
			return err
		}
		if o == nil {
			continue
		}
		if i.hasLostMark(o) {
			i.reclaim(o)
			continue
		}
		// A record is only a hint, since whoever can edit the Secret can write one.
		c := candidate{binding: o, hasOtherBindings: len(owned) > 0 && !slices.Contains(recorded, id)}
		if i.checkOwnership(c) == nil {
			i.listed[id] = o
		}
		if id == externalName {
			i.named = &c
		}
	}
	return nil
}

// retiredIDs returns those in the status, which a user who can only edit the Secret cannot forge.
func (i *issuer) retiredIDs() []string {
	var ids []string
	for _, retired := range cmp.Or(i.mg.Status.AtProvider.Rotation, &v1alpha1.RotationStatus{}).Retired {
		ids = append(ids, retired.ID)
	}
	return ids
}

// hasLostMark reports whether o has no mark, though it is known to have been the resource's. That
// it was published is not enough, since the resource may only have observed it.
func (i *issuer) hasLostMark(o *sm.Object) bool {
	serial := i.published.Record.Serial
	namedAsSuccessor := serial > 1 && strings.HasSuffix(o.Name, payload.BindingName("", i.claim.Mark, serial))
	known := o.ID == i.claim.Assigned || slices.Contains(i.retiredIDs(), o.ID) || namedAsSuccessor || i.hasDefaultName(o)
	return known && o.Mark(i.claim) == "" && o.ID != i.claim.Adopt && !i.claim.ReadOnly
}

func (i *issuer) hasDefaultName(o *sm.Object) bool {
	return strings.HasPrefix(o.Name, payload.DefaultName(i.mg.Namespace, i.mg.Name))
}

// reclaim lists a binding that has lost its mark, if the resource may take it back. Repair then marks it.
func (i *issuer) reclaim(o *sm.Object) {
	if err := i.claim.Reclaim(noun, o.ID, i.hasDefaultName(o)); err != nil {
		i.unmarked[o.ID] = err
		return
	}
	i.listed[o.ID] = o
}

// sorted returns the listed bindings in the order of their IDs.
func (i *issuer) sorted() []*sm.Object {
	return slices.SortedFunc(maps.Values(i.listed), func(a, b *sm.Object) int { return cmp.Compare(a.ID, b.ID) })
}

// A candidate is a binding that was found by its ID, and not by the resource's mark.
type candidate struct {
	binding *sm.Object
	// hasOtherBindings says that the resource has created others, and has no record of this one.
	hasOtherBindings bool
}

// checkOwnership returns an error if the resource may not treat a binding as its own.
func (i *issuer) checkOwnership(c candidate) error {
	o, mark := c.binding, c.binding.Mark(i.claim)
	if err := i.claim.Admit(noun, o.ID, mark); err != nil || i.claim.Owns(mark) {
		return err
	}
	if c.hasOtherBindings {
		return fault.Invalidf("this resource has a binding already, so it cannot adopt %s; remove the annotation %s, or adopt with a new resource", o.ID, meta.AnnotationKeyExternalName)
	}

	// Without its instance, a resource keeps the binding that it has adopted, and adopts no other.
	adopted := o.ID == i.mg.Status.AtProvider.ID
	if i.revokeOnly && adopted {
		return nil
	}
	if i.revokeOnly {
		return fault.Invalidf("%s %s has not been adopted", noun, o.ID)
	}
	switch bound, err := i.instance(); {
	case err != nil && !adopted:
		return err
	case err == nil && o.InstanceID != bound.object.ID:
		return fault.Invalidf("%s %s is of another instance than serviceInstanceRef names; correct the annotation %s", noun, o.ID, meta.AnnotationKeyExternalName)
	default:
		return nil
	}
}

// asCredential describes a binding. The broker is quoted only if its parameters are known,
// since only then can their secrets be redacted.
func asCredential(o *sm.Object, knowsParameters func(*sm.Object) bool) rotation.Credential {
	op := o.LastOperation
	reason := sm.Withheld
	if op.Failed() && knowsParameters(o) {
		reason = op.Reason()
	}
	c := rotation.Credential{
		ID:            o.ID,
		State:         rotation.Pending,
		Stamp:         stampOf(o),
		CreatedAt:     o.CreatedAt.Time,
		Validity:      payload.Validity(o.Credentials),
		CleaningUp:    op.CleaningUp(),
		CorrelationID: op.Correlation(),
		RevokeFailed:  op.Is(sm.Delete) && op.Failed(),
	}
	switch {
	case op.Is(sm.Delete) && op.Running():
		c.State = rotation.Revoking
	case o.Ready:
		c.State = rotation.Ready
	case op.Failed():
		c.State = rotation.Failed
		c.Problem = "Service Manager could not create the binding: " + reason
	}
	if c.RevokeFailed {
		c.Problem = "Service Manager could not delete binding " + o.ID + ": " + reason
	}
	return c
}

func stampOf(o *sm.Object) rotation.Stamp {
	return rotation.ParseStamp(cmp.Or(o.Labels[payload.LabelStamp]...))
}
