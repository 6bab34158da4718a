package plan

import (
	"cmp"
	"context"
	"maps"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/instance"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
)

// newID stands for an ID that Service Manager has yet to give.
const newID = "(new)"

func decideInstance(ctx context.Context, p *planner, e *edit, before, after *btpv1alpha1.ServiceInstance) error {
	parameters := p.parameters(ctx, e)
	want := instance.Desired{Resource: after, Claim: e.config.Claim(after), Parameters: parameters.after, ParametersErr: parameters.err}
	if e.configKnown {
		want.Limits = instance.NewLimits(e.config.String(), e.config.ServiceManager)
	}
	status := &after.Status.AtProvider
	if status.ID == "" {
		decideNewInstance(e, want)
		return nil
	}

	sent := instance.Desired{Resource: before, Claim: want.Claim, Parameters: parameters.before}
	have := instance.NewObserved(after, []*sm.Object{shownInstance(sent)})
	have.Plan = &sm.Plan{ID: status.ServicePlanID, Name: status.ServicePlanName, Offering: &sm.Offering{Name: status.ServiceOfferingName}}
	query, needsOtherPlan := instance.PlanToFind(want, have)
	if needsOtherPlan {
		have.DesiredPlan = namedPlan(e, query, &want.Limits)
	}
	if !carriedOut(before) {
		e.unknownf("Its last edit is not carried out, so only Service Manager can tell whether the instance has these parameters already.")
	}

	switch next := instance.Decide(want, have); {
	case e.stopsAt(next.Blocked):
	case next.Action == instance.Patch:
		e.do(Update)
		e.effectf("The instance is updated in place, and keeps its data.")
		e.unknownf("Only the broker can tell whether it accepts the update.")
		if needsOtherPlan {
			e.limitsUnknown()
		}
		if inventory.IsPaused(after) {
			break
		}
		e.newRevision = next.Patch.PlanID != "" || next.Patch.Parameters != nil
		status.Name = cmp.Or(next.Patch.Name, status.Name)
		if needsOtherPlan {
			status.ServicePlanName = have.DesiredPlan.Name
		}
	case len(next.Drift) > 0:
		e.onlyReports(next.Drift)
	}
	return nil
}

func decideNewInstance(e *edit, want instance.Desired) {
	mg := want.Resource
	have := instance.NewObserved(mg, nil)
	wasLost := have.ProvisionedID != ""
	if !wasLost && !e.begin(mg, "Service Manager") {
		return
	}
	if query, needed := instance.PlanToFind(want, have); needed {
		have.DesiredPlan = namedPlan(e, query, &want.Limits)
	}
	if next := instance.Decide(want, have); !e.stopsAt(next.Blocked) && next.Action == instance.Create {
		e.do(Create)
		e.effectf("An empty instance is created, named %s.", next.Draft.Name)
		mg.Status.AtProvider.ID = newID
	}
}

// shownInstance returns the instance that a status shows. The status leaves out the provider's own
// labels, so those are taken to be as the spec has asked.
func shownInstance(sent instance.Desired) *sm.Object {
	status := sent.Resource.Status.AtProvider
	labels := sent.Labels()
	maps.DeleteFunc(labels, func(key string, _ []string) bool { return sent.Resource.Spec.ForProvider.Labels[key] != nil })
	maps.Copy(labels, status.Labels)
	o := &sm.Object{ID: status.ID, Name: status.Name, PlanID: status.ServicePlanID, Shared: status.Shared, Labels: labels}
	o.Ready = sent.Resource.Annotations[btpv1alpha1.AnnotationProvisioned] == status.ID
	if op := status.LastOperation; op != nil {
		o.LastOperation = &sm.Operation{ID: op.ID, Type: op.Type, State: op.State}
	}
	return o
}

// namedPlan stands in for the catalogue's answer. Limits go by names, so it lifts them for a plan that has only an ID.
func namedPlan(e *edit, q sm.PlanQuery, limits *instance.Limits) *sm.Plan {
	if q.Offering == "" || q.Plan == "" {
		*limits = instance.Limits{}
		e.unknownf("Only the catalogue can tell which plan has the ID %s, and so whether the config allows it.", q.PlanID)
	} else {
		e.unknownf("Only the catalogue can tell whether %s has the plan %s. See: appstack catalog %[1]s", q.Offering, q.Plan)
	}
	return &sm.Plan{ID: cmp.Or(q.PlanID, newID), Name: q.Plan, Offering: &sm.Offering{Name: q.Offering}}
}

func instanceDeletion(_ context.Context, _ *planner, e *edit) error {
	e.effectf("The instance is deleted, with all its data.")
	return nil
}
