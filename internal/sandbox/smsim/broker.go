package smsim

import (
	"cmp"
	"fmt"
	"net/http"
	"sync"
)

// A brokerCall is a kind of request to a broker.
type brokerCall struct{ operation, collection string }

// A hold has the calls that wait for a slow broker.
type hold struct{ waiting []func() }

// BrokerCalls returns how often brokers were asked to create, update or delete an object of a collection.
func (a *Subaccount) BrokerCalls(operation, collection string) int {
	defer a.lock()()
	return a.brokerCalls[brokerCall{operation, collection}]
}

// HoldBroker makes brokers slow: they answer such requests only when release is called.
func (a *Subaccount) HoldBroker(operation, collection string) (release func()) {
	defer a.lock()()
	call, held := brokerCall{operation, collection}, &hold{}
	a.holds[call] = held
	return sync.OnceFunc(func() {
		defer a.lock()()
		delete(a.holds, call)
		for _, answer := range held.waiting {
			answer()
		}
	})
}

// callBroker runs answered now, or when a hold ends.
func (a *Subaccount) callBroker(operation, collection string, answered func()) {
	call := brokerCall{operation, collection}
	a.brokerCalls[call]++
	if held := a.holds[call]; held != nil {
		held.waiting = append(held.waiting, answered)
		return
	}
	answered()
}

// ask returns the broker's refusal of a change, or nil.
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

// brokerProblem returns the error for a broker's refusal, or for the failure that a poll
// found. The description quotes the request, as a real one does.
func (a *Subaccount) brokerProblem(kind string, o Object, refusal *BrokerError, polled bool) *Problem {
	problem := &Problem{Type: "BrokerError"}
	switch {
	case !a.conditions.PlainErrors:
		problem.Broker = refusal
		problem.Description = fmt.Sprintf(`Failed %s request {"parameters":%s,"context":{"signature":"simulated-signature"}}`, kind, o.Parameters)
	case polled:
		problem.Description = fmt.Sprintf("failed polling operation for instance with id %s and name %s due to polling last operation error: %s", o.ID, o.Name, refusal.Description)
	default:
		problem.Description = fmt.Sprintf(
			"Failed %s request context: map[instance_name:%s platform:service-manager signature:simulated-signature], instanceID: %s, planID: %s, acceptsIncomplete: true: Status: %d; ErrorMessage: %s; Description: %s; ResponseError: <nil>",
			kind, o.Name, o.ID, o.PlanID, refusal.StatusCode, cmp.Or(refusal.ErrorMessage, "<nil>"), cmp.Or(refusal.Description, "<nil>"))
	}
	return problem
}
