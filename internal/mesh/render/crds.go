package render

import (
	"bytes"
	"encoding/json"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// crdFuncs replace two of Helm's functions in the base chart. That parses each CRD twice and
// prints it as YAML, which for a megabyte of CRDs would be most of a render's time.
func crdFuncs() template.FuncMap {
	return template.FuncMap{"fromYaml": new(lastDocument).parse, "toYaml": printCRDAsJSON}
}

// A lastDocument spares parsing the same text twice in a row.
type lastDocument struct {
	text   string
	parsed tree.Map
}

// parse returns a copy, because a chart may change it. As in Helm, an error is a key of the result.
func (d *lastDocument) parse(text string) tree.Map {
	if d.parsed == nil || text != d.text {
		d.text = text
		d.parsed = tree.Map{}
		if err := yaml.Unmarshal([]byte(text), &d.parsed); err != nil {
			d.parsed = tree.Map{"Error": err.Error()}
		}
	}
	return runtime.DeepCopyJSON(d.parsed)
}

// printCRDAsJSON prints any other value as YAML. As in Helm, an error prints nothing.
func printCRDAsJSON(value any) string {
	marshal := yaml.Marshal
	if object, _ := value.(tree.Map); object["kind"] == "CustomResourceDefinition" {
		marshal = json.Marshal
	}
	printed, _ := marshal(value)
	return strings.TrimSuffix(string(printed), "\n")
}

// parseObject reads YAML. If that is comments and then JSON, it takes the faster parser.
func parseObject(document []byte) (tree.Map, error) {
	body := bytes.TrimSpace(document)
	for bytes.HasPrefix(body, []byte("#")) {
		_, body, _ = bytes.Cut(body, []byte("\n"))
		body = bytes.TrimSpace(body)
	}
	var object tree.Map
	if utiljson.Unmarshal(body, &object) == nil {
		return object, nil
	}
	err := utilyaml.Unmarshal(document, &object)
	return object, err
}
