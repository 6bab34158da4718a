package payload

import (
	"cmp"
	"encoding/base64"
	"fmt"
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

// A manifest keeps scalars as they are spelt, so that 0123 and yes stay text.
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

// parseSecret's errors quote none of the output.
func parseSecret(output string) (secret.Content, error) {
	refuse := func(format string, args ...any) (secret.Content, error) {
		return secret.Content{}, fault.Invalidf("the template's output "+format, args...)
	}
	document, err := parseDocument(output)
	if err != nil {
		return refuse("%w", err)
	}
	var m manifest
	switch err := document.Decode(&m); {
	case err != nil:
		return refuse("has a value of the wrong type at its %s; quote each value, and %w", yamlLine.FindString(err.Error()), errDependent)
	case m.APIVersion+"/"+m.Kind != "/" && m.APIVersion+"/"+m.Kind != "v1/Secret":
		return refuse("is not a Secret; leave apiVersion and kind out of secretTemplate")
	case len(m.Metadata.Others) > 0:
		return refuse("sets more in metadata than labels and annotations; remove the rest, such as name and namespace, from secretTemplate")
	case len(m.Others) > 0:
		return refuse("has other fields than metadata, type, data and stringData; remove them from secretTemplate")
	}

	c := secret.Content{Type: m.Type, Labels: m.Metadata.Labels, Annotations: m.Metadata.Annotations, Data: map[string][]byte{}}
	for key, value := range m.Data {
		if c.Data[key], err = base64.StdEncoding.DecodeString(value); err != nil {
			return refuse("has a value in data that is not base64; use stringData or b64enc to %w", errDependent)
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
	for decoder := yaml.NewDecoder(strings.NewReader(output)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return found, checkNodes(found, new(0))
		case err != nil:
			return nil, errors.Errorf("is not valid YAML (%s); indent it evenly and quote each value in secretTemplate", cmp.Or(yamlLine.FindString(err.Error()), "line 1"))
		case len(document.Content) == 0 || document.Content[0].Tag == "!!null":
		case !found.IsZero():
			return nil, errors.New("has several documents; give secretTemplate one Secret")
		default:
			found = &document
		}
	}
}

// checkNodes refuses what would be far larger when decoded than as text.
func checkNodes(node *yaml.Node, count *int) error {
	if *count++; *count > maxNodes {
		return errors.Errorf("has more than the limit of %d keys and values; publish fewer", maxNodes)
	}
	if node.Kind == yaml.AliasNode {
		return errors.Errorf("has a YAML alias at its line %d; quote the value, or use a template variable", node.Line)
	}
	keys := map[string]bool{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			if keys[child.Value] {
				return fmt.Errorf("repeats a key at its line %d; %w", child.Line, errDependent)
			}
			keys[child.Value] = true
		}
		if err := checkNodes(child, count); err != nil {
			return err
		}
	}
	return nil
}
