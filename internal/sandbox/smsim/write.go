package smsim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/uuid"
)

var labelKey = regexp.MustCompile(`^[A-Za-z0-9._-]{1,100}$`)

type labelChange struct {
	Op     string   `json:"op"`
	Key    string   `json:"key"`
	Values []string `json:"values"`
}

// decode is stricter than the server, which drops some fields in silence.
func decode[T any](r request) (T, bool) {
	var body T
	decoder := json.NewDecoder(bytes.NewReader(r.body))
	decoder.DisallowUnknownFields()
	return body, decoder.Decode(&body) == nil
}

func validLabel(key string, values []string) bool {
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	return labelKey.MatchString(key) && key != "subaccount_id" && len(values) > 0 && len(distinct) == len(values) &&
		!slices.ContainsFunc(values, func(v string) bool { return v == "" || utf8.RuneCountInString(v) > 255 || strings.Contains(v, "\n") })
}

func (a *Subaccount) nameTaken(o *Object) bool {
	for _, other := range a.objects {
		if other.ID != o.ID && other.Name == o.Name && other.collection == o.collection && other.InstanceID == o.InstanceID {
			return true
		}
	}
	return false
}

func conflict(o *Object) reply {
	return refuse(http.StatusConflict, "Conflict", "found conflicting %s with name %s", o.collection, o.Name)
}

func create(r request) reply {
	a := r.account
	in, ok := decode[struct {
		Name       string          `json:"name"`
		PlanID     string          `json:"service_plan_id"`
		InstanceID string          `json:"service_instance_id"`
		Parameters json.RawMessage `json:"parameters"`
		Labels     Labels          `json:"labels"`
	}](r)
	for key, values := range in.Labels {
		ok = ok && validLabel(key, values)
	}
	o := a.prepare(Object{Name: in.Name, PlanID: in.PlanID, InstanceID: in.InstanceID, Parameters: in.Parameters, Labels: in.Labels, collection: r.collection})
	_, planned := a.offeringOf(in.PlanID)
	switch instance := a.objects[in.InstanceID]; {
	case !ok || in.Name == "" || utf8.RuneCountInString(in.Name) > 100:
		return badRequest("the request has an unknown field, or an invalid name or label")
	case a.conditions.OperatorPlan && (in.Labels["_clusterid"] == nil || in.Labels["_namespace"] == nil || in.Labels["_k8sname"] == nil):
		return badRequest("the labels _clusterid, _namespace and _k8sname are required")
	case r.collection == Instances && !planned, r.collection == Bindings && instance == nil:
		return notFound()
	case r.collection == Bindings && !instance.Works():
		return refuse(http.StatusUnprocessableEntity, "OperationInProgress", "the instance is not ready or is being deleted")
	case a.conditions.RecordLag > 0:
		return a.createLater(o)
	case a.nameTaken(o):
		return conflict(o)
	}
	if a.conditions.OperationTime > 0 {
		a.objects[o.ID] = o
	}
	return a.operate(o, "create", o.clone(), http.StatusCreated, func() { a.provision(o) })
}

// createLater accepts a create before it has checked the name or made a record.
func (a *Subaccount) createLater(o *Object) reply {
	op := a.begin(o, "create")
	a.running = append(a.running, work{due: time.Now().Add(a.conditions.RecordLag), finish: func() {
		if a.nameTaken(o) {
			op.State, op.Errors = Failed, &Problem{Type: "Conflict", Description: "found conflicting " + o.collection + " with name " + o.Name}
			return
		}
		op.State = Succeeded
		a.provision(o)
	}})
	return acceptance(o, op)
}

func (a *Subaccount) provision(o *Object) {
	if o.Ready, a.objects[o.ID] = true, o; o.collection == Bindings {
		o.Credentials = a.credentials(o)
	}
}

func (a *Subaccount) begin(o *Object, kind string) *Operation {
	o.LastOperation = &Operation{ID: string(uuid.NewUUID()), Type: kind, State: InProgress}
	a.operations[o.ID+"/"+o.LastOperation.ID] = o.LastOperation
	return o.LastOperation
}

func acceptance(o *Object, op *Operation) reply {
	return reply{status: http.StatusAccepted, body: []byte("{}"), header: map[string]string{"Location": fmt.Sprintf("/v1/%s/%s/operations/%s", o.collection, o.ID, op.ID)}}
}

// operate puts a change to the broker, and applies it if that succeeds.
func (a *Subaccount) operate(o *Object, kind string, after Object, success int, apply func()) reply {
	op := a.begin(o, kind)
	finish := func() {
		// A delete supersedes a running create or update.
		if o.LastOperation != op {
			op.State = Failed
			return
		}
		refusal := a.ask(kind, after)
		if refusal == nil {
			op.State = Succeeded
			apply()
			return
		}
		// The description embeds the request, as a real one can.
		op.State, op.Errors = Failed, &Problem{Type: "BrokerError", Broker: refusal, Description: fmt.Sprintf(`Failed %s request {"parameters":%s,"context":{"signature":"simulated-signature"}}`, kind, after.Parameters)}
		if a.conditions.PlainErrors {
			op.Errors.Broker, op.Errors.Description = nil, refusal.Description+" "+op.Errors.Description
		}
		if kind == "create" && refusal.StatusCode >= http.StatusInternalServerError {
			a.mitigate(o, op)
		}
	}
	if a.conditions.OperationTime > 0 {
		a.running = append(a.running, work{due: time.Now().Add(a.conditions.OperationTime), finish: finish})
		return acceptance(o, op)
	}
	switch finish(); {
	case op.Errors != nil:
		return respond(http.StatusBadGateway, op.Errors)
	case kind == "delete":
		return respond(success, struct{}{})
	default:
		return respond(success, o)
	}
}

// mitigate keeps a record while the broker is told to delete what it may have made.
// Only an asynchronous create's record outlasts that.
func (a *Subaccount) mitigate(o *Object, op *Operation) {
	recorded := a.objects[o.ID] != nil
	a.objects[o.ID], op.DeletionScheduled = o, time.Now()
	a.running = append(a.running, work{due: time.Now().Add(a.conditions.MitigationTime), finish: func() {
		if op.DeletionScheduled = (time.Time{}); !recorded {
			delete(a.objects, o.ID)
		}
	}})
}

func (a *Subaccount) ask(kind string, o Object) *BrokerError {
	if limit := a.conditions.MaxBindings; kind == "create" && o.collection == Bindings && limit > 0 &&
		len(where(a.objects, func(other *Object) bool { return other.InstanceID == o.InstanceID && other.Ready })) >= limit {
		return &BrokerError{StatusCode: http.StatusBadRequest, ErrorMessage: "LimitExceeded", Description: fmt.Sprintf("An instance can have at most %d bindings.", limit)}
	}
	if a.conditions.Broker == nil {
		return nil
	}
	return a.conditions.Broker(kind, o)
}

func concurrent() reply {
	return refuse(http.StatusUnprocessableEntity, "ConcurrentOperationInProgress", "another operation is in progress for this resource")
}

type patch struct {
	Name       string          `json:"name"`
	PlanID     string          `json:"service_plan_id"`
	Parameters json.RawMessage `json:"parameters"`
	Labels     []labelChange   `json:"labels"`
	Shared     *bool           `json:"shared"`
}

func update(r request) reply {
	a, o := r.account, r.object()
	in, ok := decode[patch](r)
	if o == nil {
		return notFound()
	}
	after := o.clone()
	after.Name, after.PlanID = cmp.Or(in.Name, o.Name), cmp.Or(in.PlanID, o.PlanID)
	if in.Parameters != nil {
		after.Parameters = in.Parameters
	}
	offering, _ := a.offeringOf(o.PlanID)
	successor, _ := a.offeringOf(after.PlanID)
	brokered := in.PlanID != "" || in.Parameters != nil
	switch {
	case !ok || !changeLabels(after.Labels, in.Labels):
		return badRequest("the request has an unknown field or an invalid label change")
	case o.collection == Bindings && (brokered || in.Shared != nil):
		return badRequest("only the name and the labels of a binding can be changed")
	case in.Shared != nil && (brokered || in.Name != "" || in.Labels != nil):
		return badRequest("the property shared must be the only one in its request")
	case in.Shared != nil && !offering.Shareable:
		return badRequest("the plan does not support instance sharing")
	case successor.id() != offering.id():
		return badRequest("the plan is not one of the instance's offering")
	case o.LastOperation != nil && o.LastOperation.State == InProgress:
		return concurrent()
	case !o.Ready:
		return refuse(http.StatusForbidden, "UpdateOperationIsNotAllowed", "the resource is not ready")
	case a.nameTaken(&after):
		return conflict(&after)
	}

	apply := func() {
		o.Name, o.PlanID, o.Parameters, o.Labels, o.Shared = after.Name, after.PlanID, after.Parameters, after.Labels, *cmp.Or(in.Shared, &o.Shared)
	}
	if !brokered && (!a.conditions.BrokeredLabels || o.collection == Bindings || in.Shared != nil) {
		apply()
		a.begin(o, "update").State = Succeeded
		return respond(http.StatusOK, o)
	}
	if a.conditions.EagerLabels {
		o.Labels = after.Labels
	}
	return a.operate(o, "update", after, http.StatusOK, apply)
}

// changeLabels refuses a request that changes one key twice, which does not work.
func changeLabels(labels Labels, changes []labelChange) bool {
	for i, c := range changes {
		switch {
		case slices.ContainsFunc(changes[:i], func(other labelChange) bool { return other.Key == c.Key }), c.Key == "subaccount_id":
			return false
		case c.Op == "add" && validLabel(c.Key, c.Values):
			labels[c.Key] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(labels[c.Key], c.Values))))
		case c.Op == "remove":
			labels[c.Key] = slices.DeleteFunc(labels[c.Key], func(v string) bool { return c.Values == nil || slices.Contains(c.Values, v) })
			if len(labels[c.Key]) == 0 {
				delete(labels, c.Key)
			}
		default:
			return false
		}
	}
	return true
}

func remove(r request) reply {
	a, o := r.account, r.object()
	if o == nil {
		return notFound()
	}
	if op := o.LastOperation; op != nil && (op.Type == "delete" && op.State == InProgress || !op.DeletionScheduled.IsZero()) {
		return concurrent()
	}
	if o.collection == Instances && len(where(a.objects, func(b *Object) bool { return b.InstanceID == o.ID })) > 0 {
		return badRequest("could not delete the instance, because it has bindings")
	}
	return a.operate(o, "delete", o.clone(), http.StatusOK, func() { delete(a.objects, o.ID) })
}
