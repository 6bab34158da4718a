// Package manifest finds the ControlPlanes and IstioOperators in users' files, and
// remembers the line of each field.
package manifest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/istio"
	"github.com/providerappstack/provider-appstack/internal/istio/release"
	"github.com/providerappstack/provider-appstack/internal/istio/schema"
	"github.com/providerappstack/provider-appstack/internal/istio/tree"
	"github.com/providerappstack/provider-appstack/internal/text"
)

const (
	maxFile = 4 << 20

	controlPlaneKind  = "ControlPlane"
	controlPlaneGroup = "mesh.appstack.crossplane.io"
	operatorKind      = "IstioOperator"
)

// verbatim matches an IstioOperator's fields in which 1.20 is not 1.2. A ControlPlane's
// are left as numbers, since that is what the API server would store.
var verbatim = regexp.MustCompile(`^(items\[\d+\]\.)?spec\.(values\.(\w+\.)?|components\.\w+(\[\d+\])?\.)?(tag|revision|compatibilityVersion)$`)

// parameters are a ControlPlane's spec.forProvider.
type parameters struct {
	Version         string   `json:"version"`
	ReleaseSHA256   string   `json:"releaseSHA256"`
	DefaultRevision *bool    `json:"defaultRevision"`
	Force           bool     `json:"force"`
	IstioOperator   tree.Map `json:"istioOperator"`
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
	file  string
	lines map[string]int
	// root is the path of the IstioOperator's spec in the document.
	root string
}

// Read returns the installs in a file, and skips resources of other kinds. name is for messages.
func Read(name string, file io.Reader) ([]*Install, error) {
	content, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxFile {
		return nil, errors.Errorf("%s: the file is larger than the limit of %d MiB", name, maxFile>>20)
	}
	documents, err := tree.Parser{Roomy: true, Verbatim: verbatim}.Parse(text.Decode(content))
	if at := new(tree.LineError); errors.As(err, &at) {
		return nil, errors.Errorf("%s:%d: %v", name, at.Line, at.Err)
	} else if err != nil {
		return nil, errors.Wrap(err, name)
	}

	var installs []*Install
	for _, document := range documents {
		found, err := readResource(name, document, document.Value, "")
		if err != nil {
			return nil, err
		}
		installs = append(installs, found...)
	}
	if len(installs) == 0 {
		return nil, errors.Errorf("%s: the file has no resource of kind %s or %s; an IstioOperator's fields go under spec", name, controlPlaneKind, operatorKind)
	}
	return installs, nil
}

func readResource(file string, document tree.Document, value any, path string) ([]*Install, error) {
	resource, ok := value.(tree.Map)
	l := layer{file: file, lines: document.Lines}
	if !ok {
		return nil, errors.Errorf("%s: this is not a Kubernetes resource; give YAML with a kind and a spec", l.at(path))
	}
	install := &Install{}
	kind, envelope := tree.Get[string](resource, "kind"), schema.Object(nil).With(schema.Anything, "apiVersion kind metadata status")
	var problems []schema.Problem
	switch group, _, _ := strings.Cut(tree.Get[string](resource, "apiVersion"), "/"); {
	case strings.HasSuffix(kind, "List"):
		return readList(file, document, tree.Get[[]any](resource, "items"), tree.Field(path, "items"))
	// istioctl takes a file that has only a spec.
	case kind == operatorKind, kind == "" && resource["spec"] != nil && tree.Get[any](resource, "spec.forProvider") == nil:
		l.root = tree.Field(path, "spec")
		problems = envelope.With(schema.AnyMap, "spec").Check(resource, path)
		install.parameters.IstioOperator = tree.Get[tree.Map](resource, "spec")
	case kind == controlPlaneKind && cmp.Or(group, controlPlaneGroup) == controlPlaneGroup:
		l.root = tree.Field(path, "spec.forProvider.istioOperator")
		problems = install.readControlPlane(resource, path, envelope)
	case group == controlPlaneGroup || group == "install.istio.io":
		problems = []schema.Problem{{Path: tree.Field(path, "kind"), Message: fmt.Sprintf("must be %s or %s", controlPlaneKind, operatorKind)}}
	default:
		return nil, nil
	}
	if len(problems) > 0 {
		return nil, errors.Errorf("%s: %s: %s", l.at(problems[0].Path), problems[0].Path, problems[0].Message)
	}

	install.layers = []layer{l}
	for _, repeated := range document.Repeated {
		if path == "" || strings.HasPrefix(repeated, path+".") {
			install.Warnings = append(install.Warnings, fmt.Sprintf("%s: %s: is given twice, and only this one counts", l.at(repeated), repeated))
		}
	}
	return []*Install{install}, nil
}

func readList(file string, document tree.Document, items []any, path string) ([]*Install, error) {
	var installs []*Install
	for i, item := range items {
		found, err := readResource(file, document, item, tree.Item(path, i))
		if err != nil {
			return nil, err
		}
		installs = append(installs, found...)
	}
	return installs, nil
}

func (i *Install) readControlPlane(resource tree.Map, path string, envelope schema.Shape) []schema.Problem {
	shape := envelope.With(schema.For[parameters](), "spec.forProvider").
		With(schema.Anything, "spec.providerConfigRef spec.managementPolicies spec.writeConnectionSecretToRef")
	if problems := shape.Check(resource, path); len(problems) > 0 {
		return problems
	}
	problem := func(field string, err error) []schema.Problem {
		return []schema.Problem{{Path: tree.Field(path, "spec.forProvider"+field), Message: err.Error()}}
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

// Lay merges a later file's install over this one, as istioctl does.
func (i *Install) Lay(over *Install) {
	p, o := &i.parameters, over.parameters
	if o.Version != "" {
		p.Version, p.ReleaseSHA256 = o.Version, o.ReleaseSHA256
	}
	p.DefaultRevision, p.Force = cmp.Or(o.DefaultRevision, p.DefaultRevision), p.Force || o.Force
	p.IstioOperator = tree.Merge(p.IstioOperator, o.IstioOperator)
	i.layers, i.Warnings = append(i.layers, over.layers...), append(i.Warnings, over.Warnings...)
}

// Pin returns the release that the install names. An IstioOperator names none.
func (i *Install) Pin() release.Pin {
	return release.Pin{Version: i.parameters.Version, SHA256: i.parameters.ReleaseSHA256}
}

// Spec returns what to render.
func (i *Install) Spec() (istio.Spec, error) {
	operator, err := json.Marshal(i.parameters.IstioOperator)
	return istio.Spec{Operator: operator, DefaultRevision: i.parameters.DefaultRevision, Force: i.parameters.Force}, err
}

// Locate returns file:line for a path in the IstioOperator's spec: that of the last
// layer to have the field, or else of the nearest field above it.
func (i *Install) Locate(path string) string {
	for ; path != ""; path = parent(path) {
		for _, l := range slices.Backward(i.layers) {
			if full := tree.Field(l.root, path); l.lines[full] != 0 {
				return l.at(full)
			}
		}
	}
	return i.layers[0].at(i.layers[0].root)
}

func (l layer) at(path string) string {
	for l.lines[path] == 0 && path != "" {
		path = parent(path)
	}
	return fmt.Sprintf("%s:%d", l.file, l.lines[path])
}

func parent(path string) string { return path[:max(strings.LastIndexAny(path, ".["), 0)] }
