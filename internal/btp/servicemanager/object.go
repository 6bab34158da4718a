package servicemanager

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

// The labels that objects are found by. Only these characters can be both stored and queried.
const (
	// LabelOwner holds the owner mark. For a moment in a take-over, it holds two.
	LabelOwner = "appstack_owner"
	// LabelOwnerID holds the mark's first part. The full list is filtered by it.
	LabelOwnerID = "appstack_owner_id"
)

// Labels are an object's labels.
type Labels = map[string][]string

// An Object is an instance or a binding. Those that a Collection returns are
// shared, and must not be changed.
type Object struct {
	ID            string     `json:"id"`
	Name          string     `json:"name"`
	Labels        Labels     `json:"labels"`
	Ready         bool       `json:"ready"`
	LastOperation *Operation `json:"last_operation"`
	CreatedAt     Time       `json:"created_at"`
	Context       struct {
		SubaccountID string `json:"subaccount_id"`
	} `json:"context"`

	// Of an instance.
	PlanID       string `json:"service_plan_id"`
	DashboardURL string `json:"dashboard_url"`
	// ReferencedID is set if the instance stands for a shared one.
	ReferencedID string `json:"referenced_instance_id"`
	Shared       bool   `json:"shared"`
	Usable       *bool  `json:"usable"`

	// Of a binding.
	InstanceID  string          `json:"service_instance_id"`
	Credentials json.RawMessage `json:"credentials"`

	// unrecorded marks a placeholder for an object whose create was accepted, and that has no record yet.
	unrecorded bool
	// lacksReady marks a reply that does not say whether the object is ready. Taking that
	// for false would have a binding that works replaced.
	lacksReady bool
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *Object) UnmarshalJSON(data []byte) error {
	type fields Object
	reply := struct {
		*fields

		Ready *bool `json:"ready"`
	}{fields: (*fields)(o)}
	err := json.Unmarshal(data, &reply)
	o.lacksReady = reply.Ready == nil
	o.Ready = !o.lacksReady && *reply.Ready
	return err
}

// Mark returns the object's owner mark, or "". Of several it prefers one that claim does not own,
// and then the one that claim is taking over.
func (o *Object) Mark(claim owner.Claim) owner.Mark {
	marks := o.Labels[LabelOwner]
	if i := slices.IndexFunc(marks, func(m string) bool { return !claim.Owns(owner.Mark(m)) }); i >= 0 {
		return owner.Mark(marks[i])
	}
	if slices.Contains(marks, string(claim.TakeOver)) {
		return claim.TakeOver
	}
	if len(marks) == 0 {
		return ""
	}
	return claim.Mark
}

// Subaccount returns the ID of the object's subaccount, if it shows one.
func (o *Object) Subaccount() string {
	return cmp.Or(slices.Concat(o.Labels["subaccount_id"], []string{o.Context.SubaccountID})...)
}

// HasCredentials is false for a binding whose broker gave none, and for a reply that lacks them.
func (o *Object) HasCredentials() bool {
	var fields map[string]json.RawMessage
	isObject := json.Unmarshal(o.Credentials, &fields) == nil
	return len(o.Credentials) > 0 && (!isObject || len(fields) > 0)
}

// Secrets returns the values in a binding's credentials. It accepts nil.
func (o *Object) Secrets() []string {
	if o == nil {
		return nil
	}
	return text.JSONValues(o.Credentials)
}

// Busy reports whether Service Manager is changing the object.
func (o *Object) Busy() bool {
	return o.LastOperation.Running() || (!o.Ready && !o.LastOperation.Failed())
}

// A Time is zero if it cannot be read, so that one malformed object does not fail a whole list.
type Time struct{ time.Time }

// UnmarshalJSON implements json.Unmarshaler.
func (t *Time) UnmarshalJSON(data []byte) error {
	_ = t.Time.UnmarshalJSON(data)
	return nil
}

// The types of an operation.
const (
	Create = "create"
	Update = "update"
	Delete = "delete"
)

// An Operation is one change to an object. Its methods accept nil.
type Operation struct {
	ID                string          `json:"id"`
	Type              string          `json:"type"`
	State             string          `json:"state"`
	CorrelationID     string          `json:"correlation_id"`
	Errors            json.RawMessage `json:"errors"`
	DeletionScheduled Time            `json:"deletion_scheduled"`

	reason string
}

// Is reports whether the operation has the given type.
func (o *Operation) Is(kind string) bool { return o != nil && strings.EqualFold(o.Type, kind) }

// Running reports whether the operation has yet to end.
func (o *Operation) Running() bool {
	return o != nil && (strings.EqualFold(o.State, "in progress") || strings.EqualFold(o.State, "pending"))
}

// Failed reports whether the operation ended in failure.
func (o *Operation) Failed() bool { return o != nil && strings.EqualFold(o.State, "failed") }

// CleaningUp reports whether Service Manager has scheduled the object's deletion at the
// broker. Each delete that is sent meanwhile starts one more loop of retries there.
func (o *Operation) CleaningUp() bool { return o != nil && !o.DeletionScheduled.IsZero() }

// Correlation returns the ID under which Service Manager logged the operation, or "".
func (o *Operation) Correlation() string {
	if o == nil {
		return ""
	}
	return validCorrelationID(o.CorrelationID)
}

// Withheld replaces the reason of a failure that may quote secrets no longer known.
const Withheld = "its reason is withheld, since it may quote earlier parameters"

// Reason describes a failure. It has no secret that the reconcile that read the object knows.
func (o *Operation) Reason() string { return cmp.Or(o.reason, "it gives no reason") }

// withReason returns o, or a copy whose failed operation has its Reason. Objects are shared,
// and each reconcile knows other secrets.
func (o *Object) withReason(ctx context.Context) *Object {
	if o == nil || o.LastOperation == nil || len(o.LastOperation.Errors) == 0 {
		return o
	}
	quoted, op := *o, *o.LastOperation
	quoted.LastOperation = &op
	// The specification has an array where the open-source server has one object.
	problems := make([]problem, 1)
	if json.Unmarshal(op.Errors, &problems) != nil {
		_ = json.Unmarshal(op.Errors, &problems[0])
	}
	if len(problems) > 0 {
		op.reason = problems[0].withBroker().quote(ctx, o.Secrets())
	}
	return &quoted
}
