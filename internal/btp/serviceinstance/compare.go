package serviceinstance

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/instance"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

func (e *external) planQuery() sm.PlanQuery {
	spec := e.mg.Spec.ForProvider
	return sm.PlanQuery{Offering: spec.ServiceOfferingName, Plan: spec.ServicePlanName, PlanID: spec.ServicePlanID, DataCenter: spec.DataCenter}
}

func (e *external) labels() sm.Labels {
	return payload.WithParameters(payload.Labels(e.mg.Spec.ForProvider.Labels, e.claim.Mark), e.parameters.Digest())
}

// attempt changes with whatever calls for a new try at once.
func (e *external) attempt() string {
	return lifecycle.Attempt(e.mg, e.client.Login(), fmt.Sprint(e.labels()))
}

// currentPlan returns the plan that the instance runs. Its names are empty if the plan has
// left the catalogue, and the status does not remember them.
func (e *external) currentPlan(ctx context.Context) (*sm.Plan, error) {
	id, last := e.confirmed.PlanID, e.mg.Status.AtProvider
	remembered := last.ServicePlanID == id && last.ServicePlanName != ""
	plan, err := e.client.Plan(ctx, sm.PlanQuery{PlanID: cmp.Or(id, drift.None), DataCenter: e.mg.Spec.ForProvider.DataCenter, Optional: remembered})
	switch {
	case err == nil:
		return plan, nil
	case remembered:
		return &sm.Plan{ID: id, Name: last.ServicePlanName, Offering: &sm.Offering{Name: last.ServiceOfferingName, Tags: last.OfferingTags}}, nil
	case fault.Is(err, fault.Invalid):
		return &sm.Plan{ID: id, Offering: &sm.Offering{}}, nil
	default:
		return nil, err
	}
}

// compare returns the differences, and what keeps Update from acting on them.
func (e *external) compare(ctx context.Context, plan *sm.Plan, unreadable error) (drift.Report, error) {
	o, op := e.current, e.current.LastOperation
	switch {
	case o.Busy() && (op.Is(sm.Create) || !op.Running()):
		return nil, nil
	case o.Busy():
		return drift.Report{"an operation is running"}, fault.Waitingf("waiting for Service Manager to %s instance %q", strings.ToLower(op.Type), o.Name)
	case unreadable != nil:
		return drift.Report{"parameters: they cannot be read"}, unreadable
	case !o.Ready:
		return drift.Report{"the instance is not ready"}, e.admitDiscard(ctx)
	}

	spec := e.mg.Spec.ForProvider
	want := instance.Desired{
		Claim: e.claim, Name: string(spec.Name), Parameters: e.parameters, Labels: spec.Labels, Shared: spec.Shared,
		MayUpdate: policy.Allows(e.mg, policy.Update), CorrelationID: sm.NewCorrelationID(),
	}
	have := instance.Observed{Object: o, Confirmed: e.confirmed, Plan: plan}
	var (
		diff drift.Report
		err  error
	)
	if want.Plan, diff, err = e.desiredPlan(ctx, plan); err != nil {
		return diff, err
	}
	if instance.NeedsBrokerParameters(want, have) {
		if have.OtherParameters, err = e.brokerReportsOthers(ctx); err != nil {
			return drift.Report{"parameters: they cannot be compared"}, err
		}
	}

	update := instance.PlanUpdate(want, have)
	e.patch, e.confirmed = &update.Patch, update.Confirmed
	if len(update.Drift) == 0 || !want.MayUpdate {
		return update.Drift, nil
	}
	if err := e.admitPatch(ctx); err != nil {
		return update.Drift, err
	}
	e.confirmed = update.Sending(want)
	return update.Drift, nil
}

// admitPatch returns what keeps the patch from being sent now, if anything does.
func (e *external) admitPatch(ctx context.Context) error {
	retry, p, now := &e.state.updateBackoff, scope.From(ctx), e.clock.Now()
	if refusal := retry.LastRejection(p, e.attempt(), now); refusal != nil {
		return refusal
	}
	if instance.UpdateFailed(e.current) && retry.ShouldWait(p, e.attempt(), now) {
		return e.retriedFailure()
	}
	if err := e.parameters.CheckNumbers(); err != nil && e.patch.Parameters != nil {
		return err
	}
	return e.client.Paused()
}

// admitDiscard allows deleting an instance only if this resource's create never made it.
func (e *external) admitDiscard(ctx context.Context) error {
	o := e.current
	ours := o.Mark(e.claim) == e.claim.Mark
	neverReady := e.mg.Annotations[btpv1alpha1.AnnotationProvisioned] != o.ID && !o.LastOperation.Is(sm.Update)
	remedy := ""
	switch {
	case !ours || !neverReady:
		remedy = "mend or delete it there"
	case !policy.Allows(e.mg, policy.Create, policy.Update, policy.Delete):
		remedy = "delete it there, or allow Create, Update and Delete in managementPolicies to have it made again"
	}
	if remedy != "" {
		return fault.WithCorrelationID(fault.Invalidf("%s; %s", e.failure(), remedy), o.LastOperation.Correlation())
	}
	s, now := scope.From(ctx), e.clock.Now()
	afterCreate := e.state.createBackoff.ShouldWait(s, e.attempt(), now)
	afterDelete := o.LastOperation.Is(sm.Delete) && e.state.cleanupBackoff.ShouldWait(s, e.attempt(), now)
	if afterCreate || afterDelete {
		return e.retriedFailure()
	}
	if o.LastOperation.CleaningUp() {
		return e.clearingFailure()
	}
	return nil
}

// desiredPlan returns the plan that the spec names, or else how that differs and why it cannot be had.
func (e *external) desiredPlan(ctx context.Context, current *sm.Plan) (*sm.Plan, drift.Report, error) {
	var diff drift.Report
	q := e.planQuery()
	if q.Matches(current) {
		return current, nil, nil
	}
	if have := current.Offering.Name; have != "" && have != cmp.Or(q.Offering, have) {
		diff.Add("serviceOfferingName", q.Offering, have)
		return nil, diff, fault.Invalidf("an instance cannot change its offering; set serviceOfferingName back to %s, and create another ServiceInstance", have)
	}
	q.Offering = cmp.Or(q.Offering, current.Offering.Name)
	diff.Add("plan", cmp.Or(q.PlanID, q.Plan), cmp.Or(current.Name, current.ID))
	want, err := e.client.Plan(ctx, q)
	return want, diff, err
}
