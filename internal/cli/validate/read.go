// Package validate says, with no cluster, whether the API server and the controllers would accept
// some files. It calls the API server's validators and the controllers' checks, and repeats no rule.
//
// Read runs what the API server would. Spec checks one resource, Files.Across checks them against
// each other, and Files.Check does all of that and renders the meshes.
package validate

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

var limits = input.Limits{Bytes: 64 << 20, ResourceValues: 2_000_000}

// A Document is a resource or a config of the provider.
type Document struct {
	// Source is zero for an object that is not from a file.
	Source input.Resource
	Key    live.Key
	// Manifest is the document as it was written, with the namespace filled in.
	Manifest *unstructured.Unstructured
	// Object is typed, and has its defaults. It is nil if the API server would refuse the document.
	Object client.Object
}

// Files are the documents of some files.
type Files struct {
	Documents []Document
	// Others are the resources of other kinds.
	Others []input.Resource
	// Findings are about the syntax, and what the API server would refuse.
	Findings []Finding

	// namespace is that of the resources that name none.
	namespace string
}

// Read reads files, folders and, for the path -, stdin. A resource with no namespace gets the given
// one, or else default. A broken file gives a finding, and a path that does not exist an error.
func Read(ctx context.Context, paths []string, stdin io.Reader, namespace string) (*Files, error) {
	f := &Files{namespace: cmp.Or(namespace, metav1.NamespaceDefault)}
	seen := map[string]bool{}
	for _, path := range paths {
		names, err := filesAt(path)
		if err != nil {
			return nil, err
		}
		fromFolder := input.IsFolder(path)
		for _, name := range names {
			// Two paths may lead to one file. If there is no working folder, the name must do.
			absolute, _ := filepath.Abs(name)
			id := cmp.Or(absolute, name)
			if seen[id] {
				continue
			}
			seen[id] = true
			if err := f.readFile(ctx, name, stdin, fromFolder); err != nil {
				return nil, err
			}
		}
	}
	return f, nil
}

func filesAt(path string) ([]string, error) {
	if input.IsFolder(path) {
		return input.InFolder(path)
	}
	if _, err := os.Stat(path); path != input.Stdin && errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Errorf("%q does not exist; give a file, a folder, or - for standard input", path)
	}
	return []string{path}, nil
}

func (f *Files) readFile(ctx context.Context, name string, stdin io.Reader, fromFolder bool) error {
	resources, readErr := input.File(name, stdin, limits)
	if readErr != nil {
		f.addBroken(name, readErr, fromFolder)
	}
	for _, source := range resources {
		source.FromFolder = fromFolder
		if err := f.readResource(ctx, source); err != nil {
			return err
		}
	}
	return nil
}

func (f *Files) addBroken(name string, err error, fromFolder bool) {
	broken := &input.FileError{File: input.Title(name), Err: err}
	errors.As(err, &broken)
	hasBadSyntax := broken.Line != 0
	if fromFolder && hasBadSyntax && isNoManifest(name) {
		return
	}
	f.Findings = append(f.Findings, Finding{File: broken.File, Line: broken.Line, Severity: Error, Message: text.Shorten(broken.Err.Error(), maxMessage)})
}

// isNoManifest reports whether a file that does not parse is a template with none of our kinds,
// such as a chart's, or a tool's settings in JSON with comments.
func isNoManifest(name string) bool {
	content, err := os.ReadFile(filepath.Clean(name))
	source := text.Decode(content)
	if err != nil || strings.Contains(source, v1alpha1.Group) {
		return false
	}
	isSettings := strings.EqualFold(filepath.Ext(name), ".json") && !strings.Contains(source, "apiVersion")
	return isSettings || strings.Contains(source, "{{")
}

func (f *Files) readResource(ctx context.Context, source input.Resource) error {
	d := Document{Source: source, Key: f.keyOf(source)}
	r := &report{about: &d}
	kind, isOurs := r.identify()
	if !isOurs {
		if len(r.findings) == 0 && source.Kind() != "" {
			f.Others = append(f.Others, source)
		}
		f.Findings = append(f.Findings, r.findings...)
		return ctx.Err()
	}

	d.Key.Kind = kind
	if !kind.Namespaced() {
		d.Key.Namespace = ""
	}
	d.Manifest = &unstructured.Unstructured{Object: source.Map()}
	d.Manifest.SetNamespace(d.Key.Namespace)
	object, err := r.admit(ctx)
	if err != nil {
		return err
	}
	d.Object = object
	f.Documents = append(f.Documents, d)
	f.Findings = append(f.Findings, r.findings...)
	return ctx.Err()
}

// keyOf returns the key of a resource of any kind. Its Kind has only a name.
func (f *Files) keyOf(source input.Resource) live.Key {
	key := live.Key{
		Namespace: cmp.Or(tree.Read[string](source.Node, "metadata.namespace"), f.namespace),
		Name:      tree.Read[string](source.Node, "metadata.name"),
	}
	key.Kind.Kind = source.Kind()
	return key
}
