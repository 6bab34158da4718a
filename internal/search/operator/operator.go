// Package operator renders and reads the objects of the search operators, and decides
// what rights a credential gets. It makes no calls.
package operator

import (
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

// An Engine is a type of search server. It decides which credentials exist.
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

// An Operator translates between our types and one operator's objects.
type Operator interface {
	Traits() Traits
	// Read returns the spec and status of one of the operator's objects.
	Read(object *unstructured.Unstructured) (*View, error)

	// render returns the fields that we set. live is nil before the object exists.
	render(name string, spec v1alpha1.SearchClusterParameters, live *unstructured.Unstructured) (draft, error)
	// implied returns more fields to set, which depend on the object that the spec and its
	// overrides lead to. Those win over them. live may be nil.
	implied(next, live *unstructured.Unstructured, now time.Time) (tree, error)
	// check runs the checks that apply only to this operator. have may be nil.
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

// For returns the Operator with a name.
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

// maxDerivedName is short enough to leave room for the longest name of a pool.
const maxDerivedName = 22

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
	return owner.Suffixed(stem, owner.Hash(resource), maxDerivedName)
}
