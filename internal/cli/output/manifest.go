package output

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// Manifest returns a typed object as a person would write it, which is with no status.
func Manifest(o runtime.Object) (*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o)
	delete(fields, "status")
	return &unstructured.Unstructured{Object: fields}, errors.Wrap(err, "cannot encode a manifest")
}

// WriteManifest writes one YAML document, after its comments.
func WriteManifest(w io.Writer, comments []string, manifest *unstructured.Unstructured) error {
	document, err := yaml.Marshal(manifest.Object)
	if err != nil {
		return errors.Wrap(err, "cannot encode a manifest")
	}
	_, err = fmt.Fprintf(w, "---\n%s%s", Comments(comments), document)
	return err
}

// Comments returns each line as a YAML comment. YAML has more line breaks than a terminal, and
// forbids some other characters, so only printable ones stay.
func Comments(lines []string) string {
	printable := func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}
	var all strings.Builder
	for _, line := range lines {
		all.WriteString(strings.TrimSpace("# "+strings.Map(printable, line)) + "\n")
	}
	return all.String()
}
