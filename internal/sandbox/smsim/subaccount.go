package smsim

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"
)

// The states of an operation.
const (
	InProgress = "in progress"
	Succeeded  = "succeeded"
	Failed     = "failed"
)

// Labels are an object's labels.
type Labels = map[string][]string

// An Object is an instance or a binding, in Service Manager's wire format.
type Object struct {
	ID            string          `json:"id"`
	Name          string          `json:"name"`
	PlanID        string          `json:"service_plan_id,omitempty"`
	InstanceID    string          `json:"service_instance_id,omitempty"`
	ReferencedID  string          `json:"referenced_instance_id,omitempty"`
	Shared        *bool           `json:"shared,omitempty"`
	Credentials   json.RawMessage `json:"credentials,omitempty"`
	Ready         bool            `json:"ready"`
	Usable        *bool           `json:"usable,omitempty"`
	Labels        Labels          `json:"labels"`
	LastOperation *Operation      `json:"last_operation,omitempty"`
	CreatedAt     time.Time       `json:"created_at"`

	// Parameters are what the broker last accepted. Service Manager does not show them.
	Parameters json.RawMessage `json:"-"`
	// BrokerPlanID is the plan that the broker runs. After a failed update it is not PlanID.
	BrokerPlanID string `json:"-"`

	collection string
	sequence   int
	// hiddenUntil is when lists show it again.
	hiddenUntil time.Time
}

// An Operation is one change to an object.
type Operation struct {
	ID                string    `json:"id"`
	Type              string    `json:"type"`
	State             string    `json:"state"`
	ResourceID        string    `json:"resource_id"`
	Errors            *Problem  `json:"errors,omitempty"`
	CorrelationID     string    `json:"correlation_id,omitempty"`
	DeletionScheduled time.Time `json:"deletion_scheduled"`
}

// ReferencePlan is the plan of an instance that stands for a shared one. An Offering may list it.
const ReferencePlan = "reference-instance"

// An Offering is a service in the catalogue.
type Offering struct {
	Name       string
	Tags       []string
	Plans      []string
	DataCenter string
	// Retrievable lets an instance's parameters be read back.
	Retrievable bool
	Shareable   bool
	// PrivatePlans are the plans of a shareable offering that cannot be shared.
	PrivatePlans []string
	// Description and Schemas are those of each of its plans.
	Description string
	Schemas     json.RawMessage
}

func (o Offering) shares(planID string) bool {
	return o.Shareable && !slices.ContainsFunc(o.PrivatePlans, func(plan string) bool { return o.PlanID(plan) == planID })
}

// PlanID returns the ID of one of the offering's plans.
func (o Offering) PlanID(plan string) string { return o.id() + "-" + plan }

func (o Offering) id() string { return o.Name + o.DataCenter }

// Conditions are how a subaccount and its brokers behave. They may be changed at any time.
type Conditions struct {
	Offerings []Offering
	Limits    []Limit
	// OperationTime is how long a broker takes. With none, it is synchronous.
	OperationTime time.Duration
	// Frozen keeps asynchronous operations from ending.
	Frozen bool
	// ListLag is how long a new object is missing from lists.
	ListLag time.Duration
	// RecordLag is how long after an accepted create there is no record, as with async=true.
	RecordLag time.Duration
	// IgnoreAsync treats a request with async=true like one without, as a gateway that drops the query would.
	IgnoreAsync bool
	// BareLists leaves last operations out of lists, as the specification has it.
	BareLists bool
	// PlainErrors leaves broker_error out, as the open-source server does.
	PlainErrors bool
	// PageSize caps a page below the server's 200.
	PageSize int
	// OperatorPlan demands the labels that SAP's operator sends.
	OperatorPlan bool
	// DeferredUpdates stores an update's plan, name and labels only once the broker has
	// succeeded. The open-source server stores them as it accepts the update.
	DeferredUpdates bool
	// MaxOperations is how many asynchronous operations may run at once, if it is set.
	// The open-source server allows 20.
	MaxOperations int
	// RescheduleTime is how long an operation beyond MaxOperations waits to start.
	// The open-source server takes 15 minutes or more.
	RescheduleTime time.Duration
	// IgnoreHangUps stores what a held broker has done though the caller has gone, as behind
	// a gateway that does not pass a hang-up on. The open-source server loses it.
	IgnoreHangUps bool
	// NoRetryAfter leaves that header out of a 429, as the open-source server does.
	NoRetryAfter bool
	// NoDataCenters refuses a query for data_center, as the open-source server does.
	NoDataCenters bool
	// Lenient leaves out the checks that SAP documents and the open-source server lacks: of
	// labels, the length of names, unknown fields, the content type and a new plan's offering.
	Lenient bool

	// Broker may fail a create, update or delete. It is given the object as it would become.
	Broker func(operation string, o Object) *BrokerError
	// MitigationTime is how long after a failed create or delete orphan mitigation first asks
	// the broker to delete. That follows a 5xx, and any failure of an asynchronous broker.
	MitigationTime time.Duration
	// MaxBindings is the most for one instance, if it is set.
	MaxBindings int
	// Credentials makes a binding's credentials. The default has a new secret each time.
	Credentials func(instance Object) string
}

// A Subaccount holds instances and bindings. Its methods act as someone in the cockpit would.
type Subaccount struct {
	ID string

	server      *Server
	conditions  Conditions
	objects     map[string]*Object
	operations  map[string]*Operation
	running     []work
	sequence    int
	brokerCalls map[brokerCall]int
	holds       map[brokerCall]*hold
	// unrecorded has the objects of accepted creates that the broker has not answered.
	unrecorded map[string]*Object
	// stale is what lists show instead of objects, if it is not nil.
	stale map[string]*Object
}

type work struct {
	due    time.Time
	finish func()
}

// AddSubaccount creates a subaccount.
func (s *Server) AddSubaccount(conditions Conditions) *Subaccount {
	return &Subaccount{
		ID: string(uuid.NewUUID()), server: s, conditions: conditions, objects: map[string]*Object{}, operations: map[string]*Operation{},
		brokerCalls: map[brokerCall]int{}, holds: map[brokerCall]*hold{}, unrecorded: map[string]*Object{},
	}
}

func (a *Subaccount) lock() (unlock func()) {
	a.server.mu.Lock()
	a.settle()
	return a.server.mu.Unlock
}

func (a *Subaccount) after(delay time.Duration, finish func()) {
	a.running = append(a.running, work{due: time.Now().Add(delay), finish: finish})
}

// settle ends the operations that are due.
func (a *Subaccount) settle() {
	if a.conditions.Frozen {
		return
	}
	running, now := a.running, time.Now()
	a.running = nil
	for _, w := range running {
		if now.Before(w.due) {
			a.running = append(a.running, w)
		} else {
			w.finish()
		}
	}
}

// Set changes the subaccount's conditions.
func (a *Subaccount) Set(change func(*Conditions)) {
	defer a.lock()()
	change(&a.conditions)
}

// FreezeLists makes lists show the objects as they are now, until thaw is called.
func (a *Subaccount) FreezeLists() (thaw func()) {
	defer a.lock()()
	a.stale = map[string]*Object{}
	for id, o := range a.objects {
		a.stale[id] = new(o.clone())
	}
	return func() {
		defer a.lock()()
		a.stale = nil
	}
}

// Seed adds a ready object without validation, and returns it.
func (a *Subaccount) Seed(collection string, o Object) Object {
	defer a.lock()()
	o.collection, o.Ready, o.BrokerPlanID = collection, true, o.PlanID
	seeded := a.prepare(o)
	if collection == Bindings && seeded.Credentials == nil {
		seeded.Credentials = a.credentials(seeded)
	}
	a.objects[seeded.ID] = seeded
	return seeded.clone()
}

// Edit changes an object in place, if it exists.
func (a *Subaccount) Edit(id string, edit func(*Object)) {
	defer a.lock()()
	if o := a.objects[id]; o != nil {
		edit(o)
	}
}

// Hide leaves an object out of lists for d. It can still be read by its ID.
func (a *Subaccount) Hide(id string, d time.Duration) {
	a.Edit(id, func(o *Object) { o.hiddenUntil = time.Now().Add(d) })
}

// Remove makes an object vanish, with its bindings.
func (a *Subaccount) Remove(id string) {
	defer a.lock()()
	maps.DeleteFunc(a.objects, func(_ string, o *Object) bool { return o.ID == id || o.InstanceID == id })
}

// Objects returns copies of a collection's objects, oldest first.
func (a *Subaccount) Objects(collection string) []Object {
	defer a.lock()()
	var all []Object
	for _, o := range where(a.objects, func(o *Object) bool { return o.collection == collection }) {
		all = append(all, o.clone())
	}
	return all
}

// Works reports whether a binding exists, is ready, and is not being deleted.
func (o Object) Works() bool {
	return o.Ready && (o.LastOperation == nil || o.LastOperation.Type != "delete" || o.LastOperation.State != InProgress)
}

func where(objects map[string]*Object, match func(*Object) bool) []*Object {
	var found []*Object
	for _, o := range objects {
		if match(o) {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b *Object) int { return a.sequence - b.sequence })
	return found
}

func (a *Subaccount) prepare(o Object) *Object {
	o = o.clone()
	a.sequence++
	o.ID, o.sequence, o.Labels[subaccountLabel] = cmp.Or(o.ID, string(uuid.NewUUID())), a.sequence, []string{a.ID}
	if o.CreatedAt.IsZero() {
		o.CreatedAt = time.Now().UTC()
	}
	return &o
}

func (a *Subaccount) credentials(binding *Object) json.RawMessage {
	if instance := a.objects[binding.InstanceID]; a.conditions.Credentials != nil && instance != nil {
		return reencode(json.RawMessage(a.conditions.Credentials(instance.clone())))
	}
	return fmt.Appendf(nil, `{"clientid":%q,"clientsecret":"simulated-secret-%s","url":"https://auth.example.test"}`, binding.ID, rand.Text())
}

func (a *Subaccount) offeringOf(planID string) (Offering, bool) {
	for _, o := range a.conditions.Offerings {
		if slices.ContainsFunc(o.Plans, func(plan string) bool { return o.PlanID(plan) == planID }) {
			return o, true
		}
	}
	return Offering{}, false
}

func (o Object) clone() Object {
	labels := Labels{}
	for key, values := range o.Labels {
		labels[key] = slices.Clone(values)
	}
	o.Labels = labels
	if o.LastOperation != nil {
		o.LastOperation = new(*o.LastOperation)
	}
	return o
}

// IsShared reports whether other environments may refer to an instance.
func (o Object) IsShared() bool { return o.Shared != nil && *o.Shared }
