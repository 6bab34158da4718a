package secrettemplate

import (
	"cmp"
	"encoding/base64"
	"io"
	"regexp"
	"strings"

	"github.com/pkg/errors"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/internal/core/secret"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// maxNodes bounds the YAML library's check for repeated keys, which is quadratic.
const maxNodes = 5000

var yamlLine = regexp.MustCompile(`line \d+`)

// A manifest keeps scalars as they are written, so that 0123 and yes stay text.
type manifest struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string `yaml:"kind"`
	Metadata   struct {
		Labels            map[string]string    `yaml:"labels"`
		Annotations       map[string]string    `yaml:"annotations"`
		CreationTimestamp yaml.Node            `yaml:"creationTimestamp"`
		Others            map[string]yaml.Node `yaml:",inline"`
	} `yaml:"metadata"`
	Type       corev1.SecretType    `yaml:"type"`
	Data       map[string]string    `yaml:"data"`
	StringData map[string]string    `yaml:"stringData"`
	Others     map[string]yaml.Node `yaml:",inline"`
}

// Errors that both dialects give.
var (
	errNotASecret    = invalidOutput("is not a Secret; leave apiVersion and kind out of secretTemplate")
	errExtraMetadata = invalidOutput("sets more in metadata than labels and annotations; remove the rest, such as name and namespace, from secretTemplate")
)

func invalidOutput(format string, args ...any) error {
	return fault.Invalidf("the template's output "+format, args...)
}

// invalidYAML keeps only the line number of the parser's error, which can quote the output.
func invalidYAML(err error) error {
	return invalidOutput("is not valid YAML (%s); indent it evenly and quote each value in secretTemplate", cmp.Or(yamlLine.FindString(err.Error()), "line 1"))
}

// parseSecret reads a template's output as a Secret. Its errors quote none of the output.
func parseSecret(output string) (secret.Content, error) {
	document, err := parseDocument(output)
	if err != nil {
		return secret.Content{}, err
	}
	var m manifest
	err = document.Decode(&m)
	namesKind := m.APIVersion != "" || m.Kind != ""
	switch {
	case err != nil:
		return secret.Content{}, invalidOutput("has a value of the wrong type at its %s; quote each value, and %w", yamlLine.FindString(err.Error()), errDependsOnCredentials)
	case namesKind && m.APIVersion+"/"+m.Kind != "v1/Secret":
		return secret.Content{}, errNotASecret
	case len(m.Metadata.Others) > 0:
		return secret.Content{}, errExtraMetadata
	case len(m.Others) > 0:
		return secret.Content{}, invalidOutput("has other fields than metadata, type, data and stringData; remove them from secretTemplate")
	}

	c := secret.Content{Type: m.Type, Labels: m.Metadata.Labels, Annotations: m.Metadata.Annotations, Data: map[string][]byte{}}
	for key, value := range m.Data {
		c.Data[key], err = base64.StdEncoding.DecodeString(value)
		if err != nil {
			return secret.Content{}, invalidOutput("has a value in data that is not base64; use stringData or b64enc to %w", errDependsOnCredentials)
		}
	}
	for key, value := range m.StringData {
		c.Data[key] = []byte(value)
	}
	return c, c.Check()
}

// parseDocument returns the one document that is not empty, or an empty one.
func parseDocument(output string) (*yaml.Node, error) {
	found := &yaml.Node{}
	decoder := yaml.NewDecoder(strings.NewReader(output))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return found, checkNodes(found, new(0))
		case err != nil:
			return nil, invalidYAML(err)
		case len(document.Content) == 0 || document.Content[0].Tag == "!!null":
		case !found.IsZero():
			return nil, invalidOutput("has several documents; give secretTemplate one Secret")
		default:
			found = &document
		}
	}
}

// checkNodes rejects YAML that would be far larger when decoded than as text.
func checkNodes(node *yaml.Node, count *int) error {
	*count++
	if *count > maxNodes {
		return invalidOutput("has more than the limit of %d keys and values; publish fewer", maxNodes)
	}
	if node.Kind == yaml.AliasNode {
		return invalidOutput("has a YAML alias at its line %d; quote the value, or use a template variable", node.Line)
	}
	keys := map[string]bool{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			if keys[child.Value] {
				return invalidOutput("repeats a key at its line %d; %w", child.Line, errDependsOnCredentials)
			}
			keys[child.Value] = true
		}
		if err := checkNodes(child, count); err != nil {
			return err
		}
	}
	return nil
}
