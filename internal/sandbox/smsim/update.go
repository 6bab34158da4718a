package smsim

import (
	"cmp"
	"encoding/json"
	"net/http"
)

type patch struct {
	Name       string          `json:"name"`
	PlanID     string          `json:"service_plan_id"`
	Parameters json.RawMessage `json:"parameters"`
	Labels     []labelChange   `json:"labels"`
	Shared     *bool           `json:"shared"`
}

func update(r request) reply {
	a, o := r.account, r.object()
	in, valid := decode[patch](r)
	if o == nil {
		return notFound()
	}
	after := o.clone()
	after.Name, after.PlanID = cmp.Or(in.Name, o.Name), cmp.Or(in.PlanID, o.PlanID)
	if in.Parameters != nil {
		after.Parameters = reencode(in.Parameters)
	}
	validLabels := a.changeLabels(after.Labels, in.Labels)
	if !valid || !validLabels {
		return badRequest("the request has an unknown field or an invalid label change")
	}
	if refusal := a.checkPatch(r, o, in); refusal != nil {
		return respond(refusal.status, refusal.problem)
	}

	op := cmp.Or(o.LastOperation, &Operation{})
	deletionScheduled := op.Type == "delete" && !op.DeletionScheduled.IsZero()
	switch {
	case in.Shared != nil && *in.Shared == o.IsShared():
		return respond(http.StatusOK, o)
	case op.State == InProgress, deletionScheduled:
		return concurrent()
	case !o.Ready:
		return refuse(http.StatusForbidden, "UpdateOperationIsNotAllowed", "the resource is not ready")
	default:
		return a.operate(r, a.updateOf(o, after, in.Shared))
	}
}

func (a *Subaccount) checkPatch(r request, o *Object, in patch) *failure {
	invalid := func(why string) *failure { return fail(http.StatusBadRequest, "BadRequest", "%s", why) }
	planID := cmp.Or(in.PlanID, o.PlanID)
	offering, _ := a.offeringOf(o.PlanID)
	successor, planned := a.offeringOf(planID)
	brokered := in.PlanID != "" || in.Parameters != nil
	sharing := in.Shared != nil
	foreignPlanAllowed := planned && a.conditions.Lenient
	switch {
	case o.collection == Bindings && (brokered || sharing || r.async()):
		return fail(http.StatusBadRequest, "InvalidRequest", "only the name and the labels of a binding can be changed, and only synchronously")
	case sharing && (brokered || in.Name != "" || in.Labels != nil || r.async()):
		return invalid("the property shared must be the only one in its request, which must be synchronous")
	case (sharing || o.IsShared()) && !successor.shares(planID):
		return invalid("the plan does not support instance sharing")
	case sharing && !*in.Shared && a.hasReferences(o):
		return invalid("could not unshare the instance, because it has references")
	case o.ReferencedID != "" && in.PlanID != o.PlanID:
		return invalid("the plan of a reference instance cannot change")
	case o.ReferencedID != "" && changesReference(in.Parameters, o.ReferencedID):
		return invalid("the parameters of a reference instance cannot change")
	case successor.id() != offering.id() && !foreignPlanAllowed:
		return invalid("the plan is not one of the instance's offering")
	default:
		return nil
	}
}

func (a *Subaccount) updateOf(o *Object, after Object, shared *bool) *change {
	store := func() { o.Name, o.PlanID, o.Labels = after.Name, after.PlanID, after.Labels }
	c := &change{kind: "update", object: o, after: after, local: true, check: func() *failure { return a.checkName(&after) }}
	switch {
	case o.collection == Bindings:
		c.apply = store
	case shared != nil:
		c.apply = func() { o.Shared = shared }
	case o.Shared != nil, o.ReferencedID != "":
		// The labels and the parameters are dropped.
		c.apply = func() { o.Name, o.PlanID = after.Name, after.PlanID }
	default:
		c.local = false
		c.apply = func() {
			store()
			o.Parameters, o.BrokerPlanID = after.Parameters, after.PlanID
		}
		if !a.conditions.DeferredUpdates {
			c.early = store
		}
	}
	return c
}

func changesReference(parameters json.RawMessage, referencedID string) bool {
	var fields map[string]json.RawMessage
	var to reference
	_ = json.Unmarshal(parameters, &fields)
	_ = json.Unmarshal(parameters, &to)
	return len(fields) > 0 && to.ID != referencedID
}
