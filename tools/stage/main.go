// Command stage prepares what crossplane xpkg build takes: the package's folder, and the
// image of the provider.
package main

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/alecthomas/kong"
	mrd "github.com/crossplane/crossplane/apis/v2/apiextensions/v1alpha1"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/pkg/errors"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/tools/image"
)

type stage struct {
	Package string `help:"The project's package folder." required:"" type:"existingdir"`
	Binary  string `help:"The provider, built for Linux." required:"" type:"existingfile"`
	Arch    string `help:"Its architecture." required:""`
	Out     string `help:"The folder in which package/ and image.tar are written." required:"" type:"existingdir"`
}

func main() {
	var s stage
	ctx := kong.Parse(&s)
	ctx.FatalIfErrorf(s.writePackage())
	ctx.FatalIfErrorf(s.writeImage())
}

func (s stage) writePackage() error {
	dir := filepath.Join(s.Out, "package")
	if err := os.CopyFS(dir, os.DirFS(s.Package)); err != nil {
		return err
	}
	table := filepath.Join(dir, "connection-keys.yaml")
	var keys map[string][]mrd.ConnectionDetail
	if err := read(table, &keys); err != nil {
		return err
	}
	crds, _ := filepath.Glob(filepath.Join(dir, "crds", "*.yaml"))
	for _, path := range crds {
		if err := document(path, keys); err != nil {
			return err
		}
	}
	return os.Remove(table)
}

// document turns a managed kind's CRD into a ManagedResourceDefinition, as Crossplane
// would, but with the keys of its connection Secret.
func document(path string, keys map[string][]mrd.ConnectionDetail) error {
	var d mrd.ManagedResourceDefinition
	if err := read(path, &d); err != nil || !slices.Contains(d.Spec.Names.Categories, "managed") {
		return err
	}
	details, listed := keys[d.Spec.Names.Kind]
	if !listed {
		return errors.Errorf("connection-keys.yaml does not list %s; add it", d.Spec.Names.Kind)
	}
	d.SetGroupVersionKind(mrd.ManagedResourceDefinitionGroupVersionKind)
	d.Spec.ConnectionDetails = details
	encoded, err := yaml.Marshal(d)
	if err != nil {
		return errors.Wrapf(err, "cannot encode %s", d.Name)
	}
	return os.WriteFile(path, encoded, 0o600)
}

func read[T any](path string, into *T) error {
	file, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return err
	}
	return errors.Wrapf(yaml.UnmarshalStrict(file, into), "cannot decode %s", filepath.Base(path))
}

func (s stage) writeImage() error {
	binary, err := os.ReadFile(s.Binary)
	if err != nil {
		return err
	}
	img, err := image.Program{Name: "provider", Arch: s.Arch, Binary: binary}.Image()
	if err != nil {
		return err
	}
	return tarball.WriteToFile(filepath.Join(s.Out, "image.tar"), name.MustParseReference("provider-appstack"), img)
}
