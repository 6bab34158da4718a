package importer

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/lib/schema"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// An object is a resource of one of the sources.
type object struct {
	// ObjectMeta loses each label and annotation that a converter takes.
	metav1.ObjectMeta

	in     input.Resource
	source source
	run    *run
	// leavesController says that the steps must take the object away from its old controller.
	leavesController bool
	// needsTrust says why the new resource needs a trusted namespace even after the import, if it does.
	needsTrust string
	// adoptsNothing says that the input does not identify its external object.
	adoptsNothing bool
}

// newObject returns nil if the metadata is invalid.
func newObject(r *run, resource input.Resource, s source) *object {
	o := &object{in: resource, source: s, run: r}
	// Messages about the rest of the metadata need these two.
	o.Namespace = tree.Read[string](resource.Node, "metadata.namespace")
	o.Name = tree.Read[string](resource.Node, "metadata.name")
	metadata, ok := decode[metav1.ObjectMeta](o, "metadata")
	o.ObjectMeta = metadata
	// The names are printed in commands, so they must be valid Kubernetes names.
	switch {
	case !ok:
		return nil
	case o.Name == "" && s.from != istioOperator:
		o.failf("metadata.name", "is required")
		return nil
	case o.Name != "" && len(validation.IsDNS1123Subdomain(o.Name)) > 0:
		o.failf("metadata.name", "must have only small letters, digits, dashes and dots; if it is a placeholder, fill it in")
		return nil
	case o.Namespace != "" && len(validation.IsDNS1123Label(o.Namespace)) > 0:
		o.failf("metadata.namespace", "must have only small letters, digits and dashes; if it is a placeholder, fill it in")
		return nil
	}
	for _, path := range resource.Repeated() {
		o.warnf(path, input.GivenTwice)
	}
	for _, p := range schema.Object().With(schema.Anything, "apiVersion kind metadata spec status").Check(resource.Outline(1), "") {
		o.warnf(p.Path, "is not imported: %s", p.Message)
	}
	return o
}

// namespace returns the namespace that the object is in, or would be applied to.
func (o *object) namespace() string {
	return cmp.Or(o.Namespace, o.run.Namespace, metav1.NamespaceDefault)
}

func (o *object) message(path, format string, args []any) string {
	parts := []string{o.in.At(path), titleOf(o.source.Kind, o.Namespace, o.Name)}
	if path != "" {
		parts = append(parts, path)
	}
	return strings.Join(append(parts, fmt.Sprintf(format, args...)), ": ")
}

func (o *object) notef(path, format string, args ...any) {
	o.run.notef("%s", o.message(path, format, args))
}

func (o *object) warnf(path, format string, args ...any) {
	o.run.warnf("%s", o.message(path, format, args))
}

func (o *object) failf(path, format string, args ...any) {
	o.run.failf("%s", o.message(path, format, args))
}

// decode returns the value at a path, and warns of each field that T lacks. If a field has the
// wrong type, it fails the run and reports false.
func decode[T any](o *object, path string) (T, bool) {
	return convert[T](o, path, func(p schema.Problem) { o.warnf(p.Path, "is not imported: %s", p.Message) })
}

// decodeSubset is decode without the warnings. The caller accounts for the other fields.
func decodeSubset[T any](o *object, path string) (T, bool) {
	return convert[T](o, path, func(schema.Problem) {})
}

func convert[T any](o *object, path string, unknown func(schema.Problem)) (typed T, ok bool) {
	value := o.in.Get(path).Value()
	ok = true
	for _, p := range schema.For[T]().Check(value, path) {
		if p.Unknown {
			unknown(p)
			continue
		}
		o.failf(p.Path, "%s", p.Message)
		ok = false
	}
	if !ok {
		return typed, false
	}
	if err := tree.Convert(value, &typed); err != nil {
		o.failf(path, "cannot be read: %v", err)
		return typed, false
	}
	return typed, true
}
