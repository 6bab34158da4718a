package smsim

import (
	"encoding/json"
	"net/http"
	"unicode/utf8"
)

const maxName = 100

type draft struct {
	Name       string          `json:"name"`
	PlanID     string          `json:"service_plan_id"`
	InstanceID string          `json:"service_instance_id"`
	Parameters json.RawMessage `json:"parameters"`
	Labels     Labels          `json:"labels"`
	// ID and Shared are refused.
	ID     *string `json:"id"`
	Shared *bool   `json:"shared"`
}

// A reference is the parameters of an instance that stands for a shared one.
type reference struct {
	ID string `json:"referenced_instance_id"`
}

func create(r request) reply {
	a := r.account
	in, valid := decode[draft](r)
	for key, values := range in.Labels {
		valid = valid && a.validLabel(key, values)
	}
	tooLong := utf8.RuneCountInString(in.Name) > maxName
	operatorLabels := in.Labels["_clusterid"] != nil && in.Labels["_namespace"] != nil && in.Labels["_k8sname"] != nil
	offering, planned := a.offeringOf(in.PlanID)
	switch instance := a.objects[in.InstanceID]; {
	case tooLong && a.conditions.Lenient:
		return refuse(http.StatusInternalServerError, "InternalError", "Internal server error")
	case !valid, in.Name == "", tooLong, in.ID != nil, in.Shared != nil:
		return badRequest("the request has an unknown field, or an invalid name or label")
	case a.conditions.OperatorPlan && !operatorLabels:
		return badRequest("the labels _clusterid, _namespace and _k8sname are required")
	case r.collection == Instances && !planned, r.collection == Bindings && instance == nil:
		return notFound()
	case r.collection == Bindings && !instance.Works():
		return refuse(http.StatusUnprocessableEntity, "OperationInProgress", "the instance is not ready or is being deleted")
	}

	o := a.prepare(Object{Name: in.Name, PlanID: in.PlanID, InstanceID: in.InstanceID, Parameters: reencode(in.Parameters), Labels: in.Labels, collection: r.collection})
	if r.collection == Instances {
		o.Usable = new(false)
	}
	if planned && in.PlanID == offering.PlanID(ReferencePlan) {
		var to reference
		_ = json.Unmarshal(o.Parameters, &to)
		shared := a.objects[to.ID]
		if to.ID != "" && shared == nil {
			return notFound()
		}
		if shared == nil || !shared.IsShared() {
			return badRequest("the parameters name no instance that is shared")
		}
		o.ReferencedID = to.ID
	}
	return a.operate(r, &change{
		kind: "create", object: o, after: o.clone(), local: o.ReferencedID != "",
		check: func() *failure { return a.checkName(o) },
		early: func() { a.objects[o.ID] = o },
		apply: func() { a.provision(o) },
	})
}

func (a *Subaccount) checkName(o *Object) *failure {
	for _, other := range a.objects {
		if other.ID != o.ID && other.Name == o.Name && other.collection == o.collection && other.InstanceID == o.InstanceID {
			return fail(http.StatusConflict, "Conflict", "found conflicting %s with name %s", o.collection, o.Name)
		}
	}
	return nil
}

func (a *Subaccount) provision(o *Object) {
	o.Ready, o.BrokerPlanID, a.objects[o.ID] = true, o.PlanID, o
	if o.collection == Bindings {
		o.Credentials = a.credentials(o)
	} else {
		o.Usable = new(true)
	}
}
