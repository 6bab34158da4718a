// Package importer turns other controllers' resources into the provider's, and says in
// which order to leave those controllers. Import makes no calls.
//
// No field of a source is dropped silently. It is decoded into a converter's type, or moved to
// overrides, or reported in a warning. See decode in object.go, and metadata.go.
package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const (
	maxMessage = 1000
	maxErrors  = 50
)

// Limits are those of a file to import. They have room for kubectl's output of thousands of
// resources, and for more values in one than Kubernetes stores.
func Limits() input.Limits { return input.Limits{Bytes: 64 << 20, ResourceValues: 2_000_000} }

// Options are the user's choices. Each may be empty, except FallbackIstioVersion.
type Options struct {
	// Namespace is for the resources that have none, and for those that may move.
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

// A Manifest is a resource to apply. It is kept as JSON, which takes a tenth of a tree's memory.
type Manifest struct {
	// Title is its kind, namespace and name.
	Title string
	JSON  []byte
}

// A Result is what an import prints.
type Result struct {
	// Manifests are in the order to apply them.
	Manifests []Manifest
	Notes     []Note
	Steps     []Step
}

// A run is the state of one import.
type run struct {
	Options

	sources []source
	objects []*object
	// byName has the first of the objects with each key.
	byName  map[resourceKey]*object
	related map[resourceKey]input.Resource
	sap     sapState
	helm    helmSecrets
	tags    revisionTags
	outputs []*output
	// taken has the outputs by kind, namespace and name.
	taken map[string]*output
	// suffixes has the last number that was added to each name that is taken.
	suffixes map[string]int
	needs    prerequisites

	notes []Note
	// errors are the first of errorCount.
	errors     []string
	errorCount int
	// omitted has the fields that are never copied. One note lists them all.
	omitted sets.Set[string]
}

// Import converts resources. If any is invalid, it converts none, and its error lists each problem.
func Import(ctx context.Context, resources []input.Resource, options Options) (*Result, error) {
	r := convertAll(resources, options)
	if err := r.validate(ctx); err != nil {
		return nil, err
	}
	if r.errorCount > maxErrors {
		r.errors = append(r.errors, fmt.Sprintf("and %d more", r.errorCount-maxErrors))
	}
	if len(r.errors) > 0 {
		return nil, errors.New(strings.Join(r.errors, "\n"))
	}
	return r.result(), nil
}

func convertAll(resources []input.Resource, options Options) *run {
	r := &run{
		Options: options, sources: sources(), byName: map[resourceKey]*object{}, related: map[resourceKey]input.Resource{},
		taken: map[string]*output{}, suffixes: map[string]int{}, needs: newPrerequisites(), omitted: sets.New[string](),
		helm: helmSecrets{}, tags: revisionTags{},
	}
	for _, resource := range resources {
		r.identify(resource)
	}
	r.sap.prepare(r)
	for _, o := range r.objects {
		if o.DeletionTimestamp != nil {
			o.warnf("metadata.deletionTimestamp", "the resource is being deleted, so it is skipped; let its controller finish that")
		} else {
			o.source.convert(o)
		}
	}
	r.convertHelm()
	configs := r.sap.configs(r)
	for _, config := range slices.Backward(configs) {
		r.taken[config.key()] = config
	}
	r.outputs = slices.Concat(configs, r.outputs)
	if len(r.omitted) > 0 {
		r.notef("these describe the old objects, and are not copied: %s", strings.Join(sets.List(r.omitted), ", "))
	}
	return r
}

func (r *run) result() *Result {
	result := &Result{Notes: r.notes, Steps: r.steps()}
	for _, out := range r.outputs {
		result.Manifests = append(result.Manifests, Manifest{Title: out.key(), JSON: out.encoded})
	}
	return result
}

func (r *run) notef(format string, args ...any) {
	r.notes = append(r.notes, Note{Text: shorten(format, args)})
}

func (r *run) warnf(format string, args ...any) {
	r.notes = append(r.notes, Note{Warning: true, Text: shorten(format, args)})
}

func (r *run) failf(format string, args ...any) {
	r.errorCount++
	if r.errorCount <= maxErrors {
		r.errors = append(r.errors, shorten(format, args))
	}
}

func shorten(format string, args []any) string {
	return text.Shorten(fmt.Sprintf(format, args...), maxMessage)
}

func (r *run) addObject(o *object) {
	r.objects = append(r.objects, o)
	key := resourceKey{o.source.GroupKind, o.namespace(), o.Name}
	if r.byName[key] == nil {
		r.byName[key] = o
	}
}

// find returns the first object of the input with this source, namespace and name, or nil.
func (r *run) find(group, kind, namespace, name string) *object {
	return r.byName[resourceKey{schema.GroupKind{Group: group, Kind: kind}, namespace, name}]
}
