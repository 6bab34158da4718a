package smsim

import (
	"cmp"
	"net/http"
)

func remove(r request) reply {
	a, o := r.account, r.object()
	if o == nil {
		// The operation begins all the same, and is the last one of an object that appears later.
		o = cmp.Or(a.unrecorded[r.id], &Object{ID: r.id, collection: r.collection})
		absent := func() *failure { return fail(http.StatusNotFound, "NotFound", "could not find such object") }
		return a.operate(r, &change{kind: "delete", object: o, check: absent})
	}
	// Only a running delete blocks another. A scheduled one does not, and each starts its own retries.
	if op := o.LastOperation; op != nil && op.Type == "delete" && op.State == InProgress {
		return concurrent()
	}
	return a.operate(r, &change{
		kind: "delete", object: o, after: o.clone(), local: o.ReferencedID != "",
		check: func() *failure { return a.checkUnused(o) },
		apply: func() { delete(a.objects, o.ID) },
	})
}

func (a *Subaccount) checkUnused(o *Object) *failure {
	switch {
	case a.hasReferences(o):
		return fail(http.StatusBadRequest, "BadRequest", "could not delete the instance, because it has references")
	case o.collection == Instances && len(where(a.objects, func(b *Object) bool { return b.InstanceID == o.ID })) > 0:
		return fail(http.StatusBadRequest, "BadRequest", "could not delete the instance, because it has bindings")
	default:
		return nil
	}
}

func (a *Subaccount) hasReferences(o *Object) bool {
	return len(where(a.objects, func(other *Object) bool { return other.ReferencedID == o.ID })) > 0
}
