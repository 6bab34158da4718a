package broker

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// A job is an asynchronous operation.
type job struct {
	due time.Time
	// failure is empty if the job is to succeed.
	failure string
	finish  func()
	ended   bool
}

func (t *Tenant) change(op Operation, r request) reply {
	t.receive(op)
	t.mu.Lock()
	defer t.mu.Unlock()
	if refusal, refused := t.behavior.Refuse[op]; refused {
		return reply{status: refusal.Status, Description: refusal.Description}
	}
	switch op {
	case Provision:
		return t.provision(r)
	case Update:
		return t.update(r)
	case Bind:
		return t.bind(r)
	default:
		return t.remove(op, r)
	}
}

func (t *Tenant) provision(r request) reply {
	t.resources[r.id] = &Resource{ID: r.id, Name: r.Context.InstanceName, PlanID: r.PlanID, Parameters: r.Parameters}
	return t.start(Provision, r.id, reply{status: http.StatusCreated}, func() {})
}

func (t *Tenant) update(r request) reply {
	instance := t.resources[r.id]
	if instance == nil {
		return reply{status: http.StatusBadRequest, Description: "There is no such instance."}
	}
	return t.start(Update, r.id, reply{status: http.StatusOK}, func() {
		instance.PlanID = cmp.Or(r.PlanID, instance.PlanID)
		if r.Parameters != nil {
			instance.Parameters = r.Parameters
		}
	})
}

func (t *Tenant) bind(r request) reply {
	instance := t.resources[r.instanceID]
	if instance == nil {
		return reply{status: http.StatusBadRequest, Description: "There is no such instance."}
	}
	binding := &Resource{ID: r.id, InstanceID: instance.ID, PlanID: r.PlanID, Parameters: r.Parameters}
	credentials := t.behavior.Credentials
	if credentials == nil {
		credentials = defaultCredentials
	}
	binding.Credentials = json.RawMessage(credentials(*instance, *binding))
	t.resources[r.id] = binding
	return t.start(Bind, r.id, reply{status: http.StatusCreated, Credentials: binding.Credentials}, func() {})
}

func defaultCredentials(_, binding Resource) string {
	return fmt.Sprintf(`{"clientid":%q,"clientsecret":%q,"url":"https://auth.example.test"}`, binding.ID, SecretPrefix+rand.Text())
}

func (t *Tenant) remove(op Operation, r request) reply {
	if t.resources[r.id] == nil {
		return reply{status: http.StatusGone}
	}
	return t.start(op, r.id, reply{status: http.StatusOK}, func() { delete(t.resources, r.id) })
}

// start calls finish and returns success, unless the broker is asynchronous.
func (t *Tenant) start(op Operation, id string, success reply, finish func()) reply {
	if t.behavior.OperationTime == 0 {
		finish()
		return success
	}
	t.jobs[id] = &job{due: time.Now().Add(t.behavior.OperationTime), failure: t.behavior.Fail[op], finish: finish}
	return reply{status: http.StatusAccepted}
}

// poll reports on a resource's job, and ends it if it is due.
func (t *Tenant) poll(r request) reply {
	t.mu.Lock()
	defer t.mu.Unlock()
	j := t.jobs[r.id]
	if j == nil {
		return reply{status: http.StatusGone}
	}
	due := !t.behavior.Frozen && time.Now().After(j.due)
	if due && !j.ended {
		j.ended = true
		if j.failure == "" {
			j.finish()
		}
	}
	switch {
	case !j.ended:
		return reply{status: http.StatusOK, State: "in progress"}
	case j.failure != "":
		return reply{status: http.StatusOK, State: "failed", Description: j.failure}
	default:
		return reply{status: http.StatusOK, State: "succeeded"}
	}
}

func (t *Tenant) fetch(r request) reply {
	t.mu.Lock()
	defer t.mu.Unlock()
	resource := t.resources[r.id]
	if resource == nil {
		return reply{status: http.StatusNotFound}
	}
	return reply{status: http.StatusOK, Parameters: resource.Parameters, Credentials: resource.Credentials}
}
