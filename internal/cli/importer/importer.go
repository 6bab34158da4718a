// Package importer turns other controllers' resources into the provider's, and says in
// which order to leave those controllers. Import makes no calls.
//
// A field of a source is decoded into a type that its converter uses, or moved to
// overrides, or else it is warned of: see decode in object.go, and metadata.go.
package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const (
	maxMessage = 1000
	maxFaults  = 50
)

// Options are the user's choices. Each may be empty, except FallbackIstioVersion.
type Options struct {
	// Namespace is for resources that have none, and for those that are not tied to theirs.
	Namespace string
	// Config is for resources that bring no credentials of their own.
	Config *xpv2.ProviderConfigReference
	// Manage gives the full policies in place of Observe.
	Manage bool

	// IstioVersion is for every mesh. Without it, one whose tag names no release gets FallbackIstioVersion.
	IstioVersion, FallbackIstioVersion string
	// OwnerID is for the configs that are made from the credentials of SAP's operator, and
	// SAPNamespace is where that operator keeps them.
	OwnerID, SAPNamespace string
}

// A Note tells the user something about the input. A warning needs a decision.
type Note struct {
	Warning bool
	Text    string
}

// A Result is what an import prints.
type Result struct {
	// Manifests are in the order to apply them.
	Manifests []*unstructured.Unstructured
	Notes     []Note
	Steps     []Step
}

// A run is the state of one import.
type run struct {
	Options

	objects []*object
	related map[relatedKey]input.Resource
	sap     sapEstate
	outputs []*output
	// taken has the outputs by kind, namespace and name.
	taken map[string]*output
	needs needs

	notes  []Note
	faults []string
	// routine has the paths that were left behind as a matter of course.
	routine sets.Set[string]
}

// Import converts resources. If any is at fault, it names each such place and converts none.
func Import(ctx context.Context, resources []input.Resource, options Options) (*Result, error) {
	r := convertAll(resources, options)
	if err := r.admit(ctx); err != nil {
		return nil, err
	}
	if len(r.faults) > maxFaults {
		r.faults = append(r.faults[:maxFaults], fmt.Sprintf("and %d more", len(r.faults)-maxFaults))
	}
	if len(r.faults) > 0 {
		return nil, errors.New(strings.Join(r.faults, "\n"))
	}
	return r.result(), nil
}

func convertAll(resources []input.Resource, options Options) *run {
	r := &run{Options: options, related: map[relatedKey]input.Resource{}, taken: map[string]*output{}, needs: newNeeds(), routine: sets.New[string]()}
	for _, resource := range resources {
		r.identify(resource)
	}
	r.sap.survey(r)
	for _, o := range r.objects {
		if o.DeletionTimestamp != nil {
			o.warnf("metadata.deletionTimestamp", "the resource is being deleted, so it is skipped; let its controller finish that")
		} else {
			o.source.convert(o)
		}
	}
	r.outputs = slices.Concat(r.sap.configs(r), r.outputs)
	if len(r.routine) > 0 {
		r.tell(false, "these describe the old objects, and are not copied: "+strings.Join(sets.List(r.routine), ", "))
	}
	return r
}

func (r *run) result() *Result {
	result := &Result{Notes: r.notes, Steps: r.steps()}
	for _, out := range r.outputs {
		result.Manifests = append(result.Manifests, out.Unstructured)
	}
	return result
}

func (r *run) tell(warning bool, message string) {
	r.notes = append(r.notes, Note{Warning: warning, Text: text.Shorten(message, maxMessage)})
}

func (r *run) fail(message string) {
	r.faults = append(r.faults, text.Shorten(message, maxMessage))
}

// find returns the first object of the input with this source, namespace and name, or nil.
func (r *run) find(group, kind, namespace, name string) *object {
	for _, o := range r.objects {
		if o.Name == name && o.home() == namespace && o.source.Group == group && o.source.Kind == kind {
			return o
		}
	}
	return nil
}
