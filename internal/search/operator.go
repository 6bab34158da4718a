// Package search decides what a search cluster's operator is to be told, what its
// object means, and what rights a credential gets. It makes no calls.
package search

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/owner"
)

// An Engine is a search server's way of logging in.
type Engine string

// The engines, as messages name them.
const (
	Elasticsearch Engine = "Elasticsearch"
	Serverless    Engine = "Elastic's serverless"
	OpenSearch    Engine = "OpenSearch"
	OpenShift     Engine = "OpenShift's Elasticsearch"
	// Unmanaged has no administrator whom the provider may act as.
	Unmanaged Engine = "a Kibana whose Elasticsearch ECK does not run"
)

// An Operator is one operator's dialect.
type Operator interface {
	Traits() Traits
	// Read says what one of the operator's objects asks for, and how far it has come.
	Read(object *unstructured.Unstructured) (*View, error)

	// render returns the fields that we set. live is nil before the object exists.
	render(name string, spec v1alpha1.SearchClusterParameters, live *unstructured.Unstructured) (draft, error)
	// check adds to the refusals that hold for every operator. have may be nil.
	check(want, have *View) error
}

// Traits are the facts about an operator.
type Traits struct {
	Title  string
	Engine Engine
	Kind   string
	// Resources are in order of preference.
	Resources []schema.GroupVersionResource
	// VolumeLabels are the keys under which a claim may carry its cluster's name.
	VolumeLabels []string

	roles   []string
	maxName int
	// migrates says that it moves data and votes off a pool before removing it.
	migrates bool
}

// For returns an operator's dialect.
func For(operator v1alpha1.Operator) Operator {
	switch operator {
	case v1alpha1.OperatorOpenSearch:
		return openSearch{}
	case v1alpha1.OperatorOpenShift:
		return openShift{}
	default:
		return eck{}
	}
}

// derivedName is short enough to leave room for the longest name of a pool.
const derivedName = 22

var legalName = regexp.MustCompile(`^[a-z]([-a-z0-9]*[a-z0-9])?$`)

// ObjectName returns a resource's name, or one derived from it if the operator cannot
// name Services after that. The result is a stored format.
func (t Traits) ObjectName(resource string) string {
	if len(resource) <= t.maxName && legalName.MatchString(resource) {
		return resource
	}
	stem := strings.ReplaceAll(resource, ".", "-")
	if stem[0] < 'a' {
		stem = "s" + stem
	}
	return owner.Suffixed(stem, owner.Hash(resource), derivedName)
}

// A View is an operator's object in terms that all operators share.
type View struct {
	Name    string
	Version string
	Pools   []Pool
	Service Service
	// Admin is zero if the cluster has no administrator's password.
	Admin Admin

	// Running is the lowest version that a node runs, and empty until one does.
	Running   string
	Health    string
	Available int32
	// Workloads, if set, is the label of the Deployments and StatefulSets that tell Available.
	Workloads string
	// Behind says why the operator is not done, and Objection what it refuses.
	Behind, Objection string

	redundancy string
}

// A Pool is a group of like nodes. With nil Roles they have all.
type Pool struct {
	Name        string
	Count       int32
	Roles       []string
	Size, Class string

	// id, if set, identifies the pool in place of its name.
	id string
}

// A Service is how a cluster or a Kibana is reached from within Kubernetes.
type Service struct {
	Name, Namespace, Scheme, Path string
	Port                          int32
	// CASecrets may hold the CA under CAKey; the first that exists counts.
	CASecrets []string
	CAKey     string
}

// URL uses the form of the host that every operator's certificate covers.
func (s Service) URL() string {
	return fmt.Sprintf("%s://%s.%s.svc:%d%s", s.Scheme, s.Name, s.Namespace, s.Port, s.Path)
}

// Admin locates the administrator's login. Without a User, that is under the key username.
type Admin struct{ Secret, User, PasswordKey string }

// Desired returns the number of nodes that the object asks for.
func (v *View) Desired() int32 { return v.count("") }

// count returns the number of nodes with a role, or of all.
func (v *View) count(role string) int32 {
	var n int32
	for _, p := range v.Pools {
		if role == "" || p.has(role) {
			n += p.Count
		}
	}
	return n
}

// Unready says why the cluster is not ready, or returns "" if it is.
func (v *View) Unready() string {
	switch {
	case v.Objection != "":
		return v.Objection
	case v.Available == 0 || v.Available < v.Desired():
		return fmt.Sprintf("%d of %d nodes are available", v.Available, v.Desired())
	default:
		return v.Behind
	}
}

// Serving reports whether the cluster can answer, as it can during a rolling change.
func (v *View) Serving() bool { return v.Available > 0 && v.Running != "" }

// unhealthy words a health that is neither green nor yellow.
func unhealthy(health string) string {
	if health == "green" || health == "yellow" {
		return ""
	}
	if health == "" {
		health = "unknown"
	}
	return "the cluster's health is " + health
}
