// Command apidoc writes the API reference from the CRDs, to the file that it is given.
package main

import (
	"fmt"
	"io/fs"
	"os"

	"github.com/pkg/errors"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/package/crds"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "apidoc:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 1 {
		return errors.New("give the file to write")
	}
	files, err := fs.Glob(crds.FS, "*.yaml")
	if err != nil {
		return err
	}
	definitions := make([]apiextensionsv1.CustomResourceDefinition, len(files))
	for i, file := range files {
		content, err := crds.FS.ReadFile(file)
		if err == nil {
			err = yaml.Unmarshal(content, &definitions[i])
		}
		if err != nil {
			return errors.Wrapf(err, "cannot read %s", file)
		}
	}
	return os.WriteFile(args[0], []byte(reference(definitions)), 0o644) //nolint:gosec // A page of the manual, where the developer asks for it.
}
