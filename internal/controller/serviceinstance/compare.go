package serviceinstance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp"
	sm "github.com/providerappstack/provider-appstack/internal/clients/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/drift"
	"github.com/providerappstack/provider-appstack/internal/fault"
	"github.com/providerappstack/provider-appstack/internal/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/pass"
	"github.com/providerappstack/provider-appstack/internal/policy"
)

func (e *external) planQuery() sm.PlanQuery {
	spec := e.mg.Spec.ForProvider
	return sm.PlanQuery{Offering: spec.ServiceOfferingName, Plan: spec.ServicePlanName, PlanID: spec.ServicePlanID, DataCenter: spec.DataCenter}
}

func (e *external) labels() sm.Labels {
	return btp.WithParameters(btp.Labels(e.mg.Spec.ForProvider.Labels, e.claim.Mark), e.parameters.Digest())
}

// attempt changes with whatever calls for a new try at once.
func (e *external) attempt() string {
	return lifecycle.Attempt(e.mg, e.client.Login(), fmt.Sprint(e.labels()))
}

// currentPlan returns the instance's plan. Its names are empty if the plan has
// left the catalogue, and the status does not remember them.
func (e *external) currentPlan(ctx context.Context) (*sm.Plan, error) {
	id, last := e.current.PlanID, e.mg.Status.AtProvider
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

	e.patch = &sm.Patch{}
	diff, err := e.comparePlan(ctx, plan)
	if err != nil {
		return diff, err
	}
	if name := string(e.mg.Spec.ForProvider.Name); name != "" && name != o.Name {
		e.patch.Name = name
		diff.Add("name", strconv.Quote(name), strconv.Quote(o.Name))
	}
	parameters, err := e.compareParameters(ctx)
	if err != nil {
		return drift.Report{"parameters: they cannot be compared"}, err
	}
	labels := btp.PlanLabels(e.labels(), o.Labels)
	e.patch.Labels, diff = labels.Changes, slices.Concat(diff, parameters, labels.Drift)
	if policy.Allows(e.mg, policy.Update) {
		diff = append(diff, labels.Upkeep...)
	}
	if shared := e.mg.Spec.ForProvider.Shared; shared != nil && *shared != o.Shared {
		if len(diff) == 0 {
			e.patch = &sm.Patch{Shared: shared}
		}
		diff.Add("shared", strconv.FormatBool(*shared), strconv.FormatBool(o.Shared))
	}
	return diff, e.admitPatch(ctx, diff)
}

func (e *external) admitPatch(ctx context.Context, diff drift.Report) error {
	sending := len(diff) > 0 && policy.Allows(e.mg, policy.Update)
	retry, p, now := pass.Recall[pass.Retry](ctx), pass.From(ctx), time.Now()
	if refusal := retry.Refusal(p, e.attempt(), now); sending && refusal != nil {
		return refusal
	}
	if sending && e.updateFailed() && retry.HoldOff(p, e.attempt(), now) {
		return e.failure(retried)
	}
	if e.noteUnconfirmed(sending); sending {
		return e.client.Paused()
	}
	return nil
}

// admitDiscard allows deleting an instance only if this resource's create never made it.
func (e *external) admitDiscard(ctx context.Context) error {
	o := e.current
	if o.Mark(e.claim) != e.claim.Mark || e.mg.Annotations[btpv1alpha1.AnnotationProvisioned] == o.ID || o.LastOperation.Is(sm.Update) || !policy.Allows(e.mg, policy.Create, policy.Update) {
		return e.failure("mend or delete it there")
	}
	retry, inputs := pass.Recall[pass.Retry](ctx), e.attempt()
	if retry.HoldOff(pass.From(ctx), inputs, time.Now()) {
		return e.failure(retried)
	}
	if o.LastOperation.Is(sm.Delete) {
		retry.Tried(inputs, nil)
	}
	return nil
}

func (e *external) comparePlan(ctx context.Context, current *sm.Plan) (drift.Report, error) {
	var diff drift.Report
	q := e.planQuery()
	if q.Matches(current) {
		return nil, nil
	}
	if have := current.Offering.Name; have != "" && have != cmp.Or(q.Offering, have) {
		diff.Add("serviceOfferingName", q.Offering, have)
		return diff, fault.Invalidf("an instance cannot change its offering; set serviceOfferingName back to %s, and create another ServiceInstance", have)
	}
	q.Offering = cmp.Or(q.Offering, current.Offering.Name)
	diff.Add("plan", cmp.Or(q.PlanID, q.Plan), cmp.Or(current.Name, current.ID))
	want, err := e.client.Plan(ctx, q)
	if err == nil {
		e.patch.PlanID = want.ID
	}
	return diff, err
}
