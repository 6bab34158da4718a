// Package manifest finds the ControlPlanes and IstioOperators in users' files, and
// remembers the line of each field.
package manifest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/lib/schema"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

const (
	controlPlaneKind  = "ControlPlane"
	controlPlaneGroup = "mesh.appstack.crossplane.io"
	operatorKind      = "IstioOperator"
)

// Limits are those of a file to render. A value takes two bytes of JSON or more, so a spec with
// more values than these is past its own limit.
func Limits() input.Limits { return input.Limits{Bytes: 4 << 20, ResourceValues: tree.MaxSize / 2} }

// parameters are a ControlPlane's spec.forProvider.
type parameters struct {
	Version         string `json:"version"`
	ReleaseSHA256   string `json:"releaseSHA256"`
	DefaultRevision *bool  `json:"defaultRevision"`
	Force           bool   `json:"force"`
	// IstioOperator is only checked to be a map. Its content stays in the layers.
	IstioOperator tree.Map `json:"istioOperator"`
}

// An Install is one ControlPlane or IstioOperator, with any layers.
type Install struct {
	// Warnings are about the files' YAML, and name their lines.
	Warnings []string

	parameters parameters
	layers     []layer
}

// A layer is a resource in a file.
type layer struct {
	input.Resource

	// root is the path of the IstioOperator's spec in the resource.
	root string
}

func (l layer) spec() *tree.Node { return l.Get(l.root) }

// Find returns the installs among a file's resources, and skips other kinds. name is for messages.
func Find(name string, resources []input.Resource) ([]*Install, error) {
	var installs []*Install
	for _, resource := range resources {
		install, err := readResource(resource)
		if err != nil {
			return nil, err
		}
		if install != nil {
			installs = append(installs, install)
		}
	}
	if len(installs) == 0 {
		return nil, errors.Errorf("%s: the file has no resource of kind %s or %s; an IstioOperator's fields go under spec", name, controlPlaneKind, operatorKind)
	}
	return installs, nil
}

// readResource returns nil for a resource of another kind.
func readResource(r input.Resource) (*Install, error) {
	if !r.IsMap() {
		return nil, r.NotAResource()
	}
	install := &Install{}
	l := layer{Resource: r}
	envelope := schema.Object().With(schema.Anything, "apiVersion kind metadata status")
	var problems []schema.Problem
	group := r.Group()
	kind := r.Kind()
	// istioctl accepts a file that has only a spec.
	bareSpec := kind == "" && !r.Get("spec").IsNull() && r.Get("spec.forProvider").IsNull()
	switch {
	case kind == operatorKind, bareSpec:
		l.root = "spec"
		problems = envelope.With(schema.AnyMap, "spec").Check(r.Outline(1), "")
	case kind == controlPlaneKind && cmp.Or(group, controlPlaneGroup) == controlPlaneGroup:
		l.root = "spec.forProvider.istioOperator"
		outline, _ := r.Outline(3).(tree.Map)
		problems = install.readControlPlane(outline, envelope)
	case group == controlPlaneGroup || group == "install.istio.io":
		problems = []schema.Problem{{Path: "kind", Message: fmt.Sprintf("must be %s or %s", controlPlaneKind, operatorKind)}}
	default:
		return nil, nil
	}
	if len(problems) > 0 {
		return nil, errors.Errorf("%s: %s: %s", r.At(problems[0].Path), problems[0].Path, problems[0].Message)
	}

	install.layers = []layer{l}
	for _, repeated := range r.Repeated() {
		install.Warnings = append(install.Warnings, fmt.Sprintf("%s: %s: %s", r.At(repeated), repeated, input.GivenTwice))
	}
	return install, nil
}

func (i *Install) readControlPlane(resource tree.Map, envelope schema.Shape) []schema.Problem {
	shape := envelope.With(schema.For[parameters](), "spec.forProvider").
		With(schema.Anything, "spec.providerConfigRef spec.managementPolicies spec.writeConnectionSecretToRef")
	if problems := shape.Check(resource, ""); len(problems) > 0 {
		return problems
	}
	problem := func(field string, err error) []schema.Problem {
		return []schema.Problem{{Path: "spec.forProvider" + field, Message: err.Error()}}
	}
	if err := tree.Convert(tree.Get[any](resource, "spec.forProvider"), &i.parameters); err != nil {
		return problem("", err)
	}
	if i.parameters.Version == "" {
		return problem(".version", errors.New("is required; name an Istio release, such as 1.30.3"))
	}
	if err := (release.Pin{Version: i.parameters.Version}).Validate(); err != nil {
		return problem(".version", err)
	}
	if err := i.Pin().Validate(); err != nil {
		return problem(".releaseSHA256", err)
	}
	return nil
}

// Merge merges a later file's install over this one, as istioctl does.
func (i *Install) Merge(over *Install) {
	p := &i.parameters
	if over.parameters.Version != "" {
		p.Version = over.parameters.Version
		p.ReleaseSHA256 = over.parameters.ReleaseSHA256
	}
	p.DefaultRevision = cmp.Or(over.parameters.DefaultRevision, p.DefaultRevision)
	p.Force = p.Force || over.parameters.Force
	i.layers = append(i.layers, over.layers...)
	i.Warnings = append(i.Warnings, over.Warnings...)
}

// Pin returns the release that the install names. An IstioOperator names none.
func (i *Install) Pin() release.Pin {
	return release.Pin{Version: i.parameters.Version, SHA256: i.parameters.ReleaseSHA256}
}

// Spec returns what to render. It refuses a spec that is too large, which needs no release.
func (i *Install) Spec() (render.Spec, error) {
	// Nothing overrides the last layer, so it can be refused before it becomes a tree.
	if err := tree.CheckSize(i.layers[len(i.layers)-1].spec().LeastSize()); err != nil {
		return render.Spec{}, err
	}
	merged := i.layers[0].spec().Map()
	for _, l := range i.layers[1:] {
		merged = tree.Merge(merged, l.spec().Map())
	}
	operator, err := json.Marshal(merged)
	if err != nil {
		return render.Spec{}, err
	}
	return render.Spec{Operator: operator, DefaultRevision: i.parameters.DefaultRevision, Force: i.parameters.Force}, tree.CheckSize(len(operator))
}

// Locate returns file:line for a path in the IstioOperator's spec. It uses the last layer that
// has the field, or else the nearest parent field.
func (i *Install) Locate(path string) string {
	for ; path != ""; path = input.Parent(path) {
		for _, l := range slices.Backward(i.layers) {
			if full := tree.Field(l.root, path); l.Has(full) {
				return l.At(full)
			}
		}
	}
	return i.layers[0].At(i.layers[0].root)
}
