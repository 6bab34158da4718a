// Package input reads Kubernetes resources for the CLI, from a cluster or from files. For a file
// it records the line of each field.
package input

import (
	"fmt"
	"strings"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// GivenTwice is the warning about a repeated key.
const GivenTwice = "is given twice, and only this one counts"

// A Resource is a document, or an item of a list.
type Resource struct {
	*tree.Node

	// FromFolder says that the file was found in a folder, so it may not be a manifest at all.
	FromFolder bool

	source string
}

// Kind returns the resource's kind.
func (r Resource) Kind() string { return tree.Read[string](r.Node, "kind") }

// Group returns the resource's API group, which is empty for Kubernetes' core.
func (r Resource) Group() string {
	if apiVersion := tree.Read[string](r.Node, "apiVersion"); apiVersion != "v1" {
		group, _, _ := strings.Cut(apiVersion, "/")
		return group
	}
	return ""
}

// File returns the name of the resource's file, or "" if it did not come from a file.
func (r Resource) File() string {
	if !r.Has("") || r.source == Title(Stdin) {
		return ""
	}
	return r.source
}

// Has reports whether the file has a line for a path.
func (r Resource) Has(path string) bool { return r.Line(path) != 0 }

// At returns file:line for a path, or else for the nearest field above it. For a
// cluster it returns only the source's name.
func (r Resource) At(path string) string {
	if !r.Has("") {
		return r.source
	}
	file, line := r.Position(path)
	return fmt.Sprintf("%s:%d", file, line)
}

// Position is At in two parts. The line is 0 for a resource that is not from a file.
func (r Resource) Position(path string) (file string, line int) {
	for path != "" && !r.Has(path) {
		path = Parent(path)
	}
	return r.source, r.Line(path)
}

// NotAResource returns the error for a document that is not a Kubernetes resource.
func (r Resource) NotAResource() error {
	return errors.Errorf("%s: this is not a Kubernetes resource; give YAML with a kind and a spec", r.At(""))
}

// Parent returns the path of the map or list that holds a field.
func Parent(path string) string { return path[:max(strings.LastIndexAny(path, ".["), 0)] }
