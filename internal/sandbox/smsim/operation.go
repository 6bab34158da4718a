package smsim

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"
)

// retryInterval is the least time between two tries of orphan mitigation.
const retryInterval = time.Second

// A change is a create, an update or a delete whose request is valid.
type change struct {
	kind   string
	object *Object
	// after is the object as it would become.
	after Object
	// check returns a refusal that Service Manager finds only once the operation has begun.
	check func() *failure
	// local says that the broker is not called.
	local bool
	// early is what is stored when the broker accepts the change as asynchronous. It may be nil.
	early func()
	// apply is what is stored when the change succeeds.
	apply func()

	operation *Operation
}

// A failure is why an operation has failed.
type failure struct {
	status  int
	problem Problem
}

func fail(status int, kind, format string, args ...any) *failure {
	return &failure{status: status, problem: Problem{Type: kind, Description: fmt.Sprintf(format, args...)}}
}

func (a *Subaccount) begin(r request, c *change) {
	c.operation = &Operation{
		ID: string(uuid.NewUUID()), Type: c.kind, State: InProgress, ResourceID: c.object.ID,
		CorrelationID: cmp.Or(r.Header.Get("X-CorrelationID"), string(uuid.NewUUID())),
	}
	c.object.LastOperation = c.operation
	a.operations[c.object.ID+"/"+c.operation.ID] = c.operation
}

func (c *change) accepted() reply {
	location := fmt.Sprintf("/v1/%s/%s/operations/%s", c.object.collection, c.object.ID, c.operation.ID)
	return reply{status: http.StatusAccepted, body: []byte("{}"), header: map[string]string{"Location": location}}
}

func (c *change) succeed() {
	c.operation.State = Succeeded
	c.apply()
}

// outcome is the reply to a change that has ended.
func (c *change) outcome() reply {
	switch {
	case c.operation.Errors != nil:
		return respond(http.StatusBadGateway, c.operation.Errors)
	case c.kind == "create":
		return respond(http.StatusCreated, c.object)
	case c.kind == "update":
		// The reply shows the labels that were asked for, even where they are dropped.
		shown := *c.object
		shown.Labels = c.after.Labels
		return respond(http.StatusOK, shown)
	default:
		return respond(http.StatusOK, struct{}{})
	}
}

// operate carries out a change. The reply waits for the broker's first answer, unless the request has async=true.
func (a *Subaccount) operate(r request, c *change) reply {
	lagging := c.kind == "create" && a.conditions.RecordLag > 0
	if r.async() || lagging {
		return a.operateInBackground(r, c, lagging)
	}
	a.begin(r, c)
	if refusal := c.check(); refusal != nil {
		c.operation.State, c.operation.Errors = Failed, &refusal.problem
		return respond(refusal.status, refusal.problem)
	}
	if c.local {
		c.succeed()
		return c.outcome()
	}

	answer := make(chan reply, 1)
	wait := a.holds[brokerCall{c.kind, c.object.collection}] != nil
	a.callBroker(c.kind, c.object.collection, func() {
		hungUp := wait && r.Context().Err() != nil
		if hungUp && !a.conditions.IgnoreHangUps {
			// The broker has made the change. Service Manager neither stores nor undoes it.
			c.operation.State, c.operation.Errors = Failed, &Problem{Type: "InternalError", Description: "Internal server error"}
			return
		}
		answer <- a.answer(c)
	})
	if wait {
		return reply{later: answer}
	}
	return <-answer
}

// answer goes on with a change whose caller waits, once the broker has answered.
func (a *Subaccount) answer(c *change) reply {
	if a.conditions.OperationTime == 0 {
		a.finish(c, false)
		return c.outcome()
	}
	if c.early != nil {
		c.early()
	}
	if a.busy() {
		a.after(a.conditions.RescheduleTime+a.conditions.OperationTime, func() { a.finish(c, true) })
		return tooBusy()
	}
	a.after(a.conditions.OperationTime, func() { a.finish(c, true) })
	return c.accepted()
}

// operateInBackground accepts a change before it has checked it, or made a record.
func (a *Subaccount) operateInBackground(r request, c *change, lagging bool) reply {
	if a.busy() {
		return tooBusy()
	}
	a.begin(r, c)
	if c.kind == "create" {
		a.unrecorded[c.object.ID] = c.object
	}
	answered := func() {
		if c.kind == "create" {
			delete(a.unrecorded, c.object.ID)
			// Such a create has a record even if the broker refuses it.
			c.early()
		}
		if a.conditions.OperationTime == 0 {
			a.finish(c, false)
			return
		}
		a.after(a.conditions.OperationTime, func() { a.finish(c, true) })
	}
	start := func() {
		switch refusal := c.check(); {
		case refusal != nil:
			c.operation.State, c.operation.Errors = Failed, &refusal.problem
		case c.local:
			c.succeed()
		default:
			a.callBroker(c.kind, c.object.collection, answered)
		}
	}
	if lagging {
		a.after(a.conditions.RecordLag, start)
	} else {
		start()
	}
	return c.accepted()
}

func (a *Subaccount) busy() bool {
	return a.conditions.MaxOperations > 0 && len(a.running) >= a.conditions.MaxOperations
}

func tooBusy() reply {
	return refuse(http.StatusServiceUnavailable, "ServiceUnavailable", "the server is busy")
}

// finish ends a change as the broker decides. polled says that the broker had accepted it as asynchronous.
func (a *Subaccount) finish(c *change, polled bool) {
	// A delete supersedes a running create or update, unless it has failed.
	if last := c.object.LastOperation; last != c.operation && last.State != Failed {
		c.operation.State = Failed
		return
	}
	refusal := a.ask(c.kind, c.after)
	if refusal == nil {
		c.succeed()
		return
	}
	c.operation.State, c.operation.Errors = Failed, a.brokerProblem(c.kind, c.after, refusal, polled)
	uncertain := polled || refusal.StatusCode >= http.StatusInternalServerError || refusal.StatusCode == http.StatusRequestTimeout
	if uncertain && c.kind != "update" {
		c.operation.DeletionScheduled = time.Now()
		a.mitigate(c, a.conditions.MitigationTime)
	}
}

// mitigate asks the broker to delete the object of a failed create or delete, until it
// does. A create stays failed, and keeps its record if it has one.
func (a *Subaccount) mitigate(c *change, delay time.Duration) {
	answered := func() {
		if a.ask("delete", c.after) != nil {
			a.mitigate(c, max(delay, retryInterval))
			return
		}
		c.operation.DeletionScheduled = time.Time{}
		if c.kind == "delete" {
			c.operation.Errors = nil
			c.succeed()
		}
	}
	a.after(delay, func() { a.callBroker("delete", c.object.collection, answered) })
}
