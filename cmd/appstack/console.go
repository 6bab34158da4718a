package main

import (
	"fmt"
	"io"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// A console is where a command reads and writes.
type console struct {
	in       io.Reader
	out, err io.Writer
}

func (c console) notef(format string, args ...any) {
	_, _ = fmt.Fprintf(c.err, "appstack: "+format+"\n", args...)
}

// writeObject writes one YAML document, with a header that is empty or a comment line.
func writeObject(out io.Writer, header string, u *unstructured.Unstructured) error {
	document, err := yaml.Marshal(u.Object)
	if err != nil {
		return errors.Wrapf(err, "cannot print %s %s", u.GetKind(), u.GetName())
	}
	_, err = fmt.Fprintf(out, "---\n%s%s", header, document)
	return err
}
