// Package broker is a small Open Service Broker that tests control. It serves one
// catalog to any number of subaccounts, and can treat each differently.
package broker

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
)

// A Broker is an http.Handler.
type Broker struct {
	http.ServeMux

	mu      sync.Mutex
	tenants map[string]*Tenant
	// owners has each instance's tenant, because only a provision must name it.
	owners map[string]*Tenant
}

type request struct {
	PlanID     string          `json:"plan_id"`
	Parameters json.RawMessage `json:"parameters"`
	Context    struct {
		Subaccount   string `json:"subaccount_id"`
		InstanceName string `json:"instance_name"`
	} `json:"context"`

	// id is the binding's if the path names one, and otherwise the instance's.
	id, instanceID string
}

type reply struct {
	State       string          `json:"state,omitempty"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Credentials json.RawMessage `json:"credentials,omitempty"`

	status int
}

// New returns a Broker with no tenants.
func New() *Broker {
	const (
		instance = "/v2/service_instances/{instance}"
		binding  = instance + "/service_bindings/{binding}"
	)
	b := &Broker{tenants: map[string]*Tenant{}, owners: map[string]*Tenant{}}
	b.HandleFunc("GET /v2/catalog", serveCatalog)
	for _, path := range []string{instance, binding} {
		b.route("GET "+path, (*Tenant).fetch)
		b.route("GET "+path+"/last_operation", (*Tenant).poll)
	}
	for pattern, op := range map[string]Operation{
		"PUT " + instance:    Provision,
		"PATCH " + instance:  Update,
		"DELETE " + instance: Deprovision,
		"PUT " + binding:     Bind,
		"DELETE " + binding:  Unbind,
	} {
		b.route(pattern, func(t *Tenant, r request) reply { return t.change(op, r) })
	}
	return b
}

// AddTenant makes the broker serve a subaccount.
func (b *Broker) AddTenant(subaccount string) *Tenant {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tenants[subaccount] = &Tenant{
		resources: map[string]*Resource{},
		jobs:      map[string]*job{},
		calls:     map[Operation]int{},
		holds:     map[Operation]chan struct{}{},
	}
	return b.tenants[subaccount]
}

func (b *Broker) route(pattern string, handle func(*Tenant, request) reply) {
	b.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		answer := b.answer(r, handle)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(answer.status)
		_ = json.NewEncoder(w).Encode(answer) // The caller may have gone.
	})
}

func (b *Broker) answer(r *http.Request, handle func(*Tenant, request) reply) reply {
	req := request{instanceID: r.PathValue("instance")}
	req.id = cmp.Or(r.PathValue("binding"), req.instanceID)
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil && !errors.Is(err, io.EOF) {
		return reply{status: http.StatusBadRequest, Description: err.Error()}
	}
	tenant := b.tenantOf(req)
	if tenant == nil {
		return reply{status: http.StatusBadRequest, Description: "The request names no known subaccount or instance."}
	}
	return handle(tenant, req)
}

func (b *Broker) tenantOf(r request) *Tenant {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.owners[r.instanceID] == nil {
		b.owners[r.instanceID] = b.tenants[r.Context.Subaccount]
	}
	return b.owners[r.instanceID]
}
