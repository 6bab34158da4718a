package main

import (
	"fmt"
	"io"

	"github.com/pkg/errors"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/cli/output"
)

// A console is where a command reads and writes.
type console struct {
	in       io.Reader
	out, err io.Writer
}

func (c console) notef(format string, args ...any) {
	_, _ = fmt.Fprintf(c.err, "appstack: "+format+"\n", args...)
}

func (c console) noteAll(notes []string) {
	for _, note := range notes {
		c.notef("%s", output.Line(note))
	}
}

// printable takes control characters out of an error, which may quote a cluster's users.
func printable(err error) error {
	if err == nil || output.Line(err.Error()) == err.Error() {
		return err
	}
	return errors.New(output.Line(err.Error()))
}

// writeDocument writes JSON as one YAML document, with a header that is empty or a comment line.
// title is for messages.
func writeDocument(out io.Writer, header, title string, encoded []byte) error {
	document, err := yaml.JSONToYAML(encoded)
	if err != nil {
		return errors.Wrap(err, "cannot print "+title)
	}
	_, err = fmt.Fprintf(out, "---\n%s%s", header, document)
	return err
}
