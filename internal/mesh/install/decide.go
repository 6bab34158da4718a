package install

import (
	"cmp"
	"slices"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// An Action is the kind of step that a Decision asks for.
type Action int

// The actions. Create and Update both carry out the Plan.
const (
	Nothing Action = iota
	Wait
	Create
	Update
)

// A Request is the mesh that a ControlPlane asks for, and what may be done to get it.
type Request struct {
	Target *Target
	// CanCreate and CanUpdate come from the management policies.
	CanCreate, CanUpdate bool
	// Force allows deleting objects that pods still depend on.
	Force bool
	// Protected forbids deleting a workload, even with Force.
	Protected bool
}

// Observed is what a ControlPlane has read.
type Observed struct {
	*LiveState

	// ProxyWait describes the pods that the Plan's Dependents select, if there are any.
	// Counting them lists every pod, so a caller does that only once a Decision has Dependents.
	ProxyWait error
}

// A Decision is a Plan, reduced to what the Request allows. Its Blocked is the reason for Wait.
type Decision struct {
	Plan

	Action           Action
	Exists, UpToDate bool
}

// Decide returns the next step towards the requested mesh.
func Decide(want Request, have Observed) Decision {
	d := Decision{Plan: have.Plan(want.Target)}
	if want.Protected && want.CanUpdate && d.Blocked == nil {
		d.block(have.checkKeepsWorkloads(want.Target))
	}
	if want.Force || !want.CanUpdate {
		d.Dependents = nil
	}
	if d.Dependents != nil && have.ProxyWait != nil {
		// Pods still depend on the objects that would be deleted.
		d.Removals = slices.DeleteFunc(d.Removals, Removal.deletes)
		d.Wait = have.ProxyWait
	}

	adopting := have.Claim.Adopt != "" && d.Found && d.Blocked == nil
	d.Exists = have.Exists() || adopting
	if want.CanCreate && !want.CanUpdate {
		// Crossplane will not call Update, so the mesh counts as absent until every stage is created.
		// Only the writes that create an object or mark one remain.
		d.Writes = slices.DeleteFunc(d.Writes, func(w *Write) bool { return w.Live != nil && w.Body != nil })
		d.Removals = nil
		d.AdoptedReleases = nil
		d.Exists = d.Exists && d.Empty()
	}
	d.UpToDate = len(d.Drift) == 0 && d.Empty()

	if d.Blocked != nil || !want.CanUpdate {
		// The pending changes will not be made, so they must not affect readiness.
		d.Components = d.Live
	}
	switch {
	case d.Blocked != nil:
		d.Action = Wait
	case !d.Exists && want.CanCreate:
		d.Action = Create
	case !d.Exists, !want.CanUpdate, d.UpToDate:
		d.Action = Nothing
	case d.Empty():
		d.Action = Wait
		d.Blocked = cmp.Or(d.Wait, fault.Waitingf("waiting for the cluster to settle"))
	default:
		d.Action = Update
	}
	return d
}
