package broker

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"
)

// An Operation is a change that a platform asks a broker for.
type Operation string

// The operations of the Open Service Broker API.
const (
	Provision   Operation = "provision"
	Update      Operation = "update"
	Deprovision Operation = "deprovision"
	Bind        Operation = "bind"
	Unbind      Operation = "unbind"
)

// SecretPrefix begins the secret in each binding's default credentials.
const SecretPrefix = "broker-secret-"

// A Refusal is a broker's answer to a request that it does not accept.
type Refusal struct {
	Status      int
	Description string
}

// Behavior is how the broker treats one tenant. The zero value accepts everything, synchronously.
type Behavior struct {
	// OperationTime makes operations asynchronous, and is how long they take.
	OperationTime time.Duration
	// Frozen keeps asynchronous operations from ending.
	Frozen bool
	// Refuse answers requests with an error at once.
	Refuse map[Operation]Refusal
	// Fail makes the asynchronous operations that start from now on fail, with a description.
	Fail map[Operation]string
	// Credentials returns a binding's credentials as JSON. By default they hold the
	// binding's ID as clientid, and a new clientsecret.
	Credentials func(instance, binding Resource) string
}

// A Resource is an instance or a binding that the broker holds.
type Resource struct {
	ID string
	// InstanceID is set for a binding.
	InstanceID string
	// Name is an instance's name in Service Manager when it was provisioned.
	Name string
	// PlanID is the ID in the broker's catalog, such as postgres-small.
	PlanID      string
	Parameters  json.RawMessage
	Credentials json.RawMessage
}

// A Tenant is one subaccount's part of the broker.
type Tenant struct {
	mu        sync.Mutex
	behavior  Behavior
	resources map[string]*Resource
	// jobs has the latest asynchronous operation of each resource.
	jobs  map[string]*job
	calls map[Operation]int
	holds map[Operation]chan struct{}
}

// Set changes how the broker treats the tenant.
func (t *Tenant) Set(change func(*Behavior)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.behavior)
}

// Hold makes the broker slow: requests for an operation wait until release is called,
// and then take effect even if their caller has gone.
func (t *Tenant) Hold(op Operation) (release func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	released := make(chan struct{})
	t.holds[op] = released
	return sync.OnceFunc(func() { close(released) })
}

// Calls returns how many requests for an operation have arrived, refused and held ones included.
func (t *Tenant) Calls(op Operation) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.calls[op]
}

// Instances returns the instances that the broker holds, ordered by ID. One whose
// asynchronous provision failed counts until it is deprovisioned.
func (t *Tenant) Instances() []Resource {
	return slices.DeleteFunc(t.all(), func(r Resource) bool { return r.InstanceID != "" })
}

// Bindings is like Instances, for bindings.
func (t *Tenant) Bindings() []Resource {
	return slices.DeleteFunc(t.all(), func(r Resource) bool { return r.InstanceID == "" })
}

func (t *Tenant) all() []Resource {
	t.mu.Lock()
	defer t.mu.Unlock()
	var all []Resource
	for _, id := range slices.Sorted(maps.Keys(t.resources)) {
		all = append(all, *t.resources[id])
	}
	return all
}

// receive counts a request, and waits while its operation is held.
func (t *Tenant) receive(op Operation) {
	t.mu.Lock()
	t.calls[op]++
	released := t.holds[op]
	t.mu.Unlock()
	if released != nil {
		<-released
	}
}
