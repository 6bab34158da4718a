package smapi

import (
	"encoding/json"
	"time"
)

// The collections' paths.
const (
	Instances = "/v1/service_instances"
	Bindings  = "/v1/service_bindings"
	Offerings = "/v1/service_offerings"
	Plans     = "/v1/service_plans"
)

// The states of an operation.
const (
	InProgress = "in progress"
	Succeeded  = "succeeded"
	Failed     = "failed"
)

// Labels are an object's labels.
type Labels = map[string][]string

// An Object is an item of any collection. It has only the fields of its own kind.
type Object struct {
	ID            string          `json:"id"`
	Name          string          `json:"name"`
	CatalogName   string          `json:"catalog_name"`
	Tags          []string        `json:"tags"`
	OfferingID    string          `json:"service_offering_id"`
	PlanID        string          `json:"service_plan_id"`
	InstanceID    string          `json:"service_instance_id"`
	ReferencedID  string          `json:"referenced_instance_id"`
	Shared        *bool           `json:"shared"`
	Ready         bool            `json:"ready"`
	Usable        *bool           `json:"usable"`
	Credentials   json.RawMessage `json:"credentials"`
	Labels        Labels          `json:"labels"`
	LastOperation Operation       `json:"last_operation"`
	CreatedAt     time.Time       `json:"created_at"`
}

// An Operation is one change to an object.
type Operation struct {
	ID                string    `json:"id"`
	Type              string    `json:"type"`
	State             string    `json:"state"`
	ResourceID        string    `json:"resource_id"`
	CorrelationID     string    `json:"correlation_id"`
	Errors            Problem   `json:"errors"`
	DeletionScheduled time.Time `json:"deletion_scheduled"`
}

// A Problem is the body of an error.
type Problem struct {
	Type        string          `json:"error"`
	Description string          `json:"description"`
	BrokerError json.RawMessage `json:"broker_error"`
}

// A Page is one part of a list.
type Page struct {
	Total int      `json:"num_items"`
	Items []Object `json:"items"`
	Token string   `json:"token"`
}
