package btp

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/pkg/errors"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/internal/bounded"
	"github.com/providerappstack/provider-appstack/internal/fault"
	"github.com/providerappstack/provider-appstack/internal/secret"
	"github.com/providerappstack/provider-appstack/internal/text"
)

var (
	yamlLine = regexp.MustCompile(`line \d+`)

	// errDependent marks the failures that other credentials might not cause.
	errDependent = errors.New("correct secretTemplate")
)

// A Template is a secretTemplate.
type Template struct{ parsed *bounded.Template }

// ParseTemplate returns nil for no template.
func ParseTemplate(source string) (*Template, error) {
	if source = text.Decode([]byte(source)); strings.TrimSpace(source) == "" {
		return nil, nil
	}
	parsed, err := bounded.Parse("secretTemplate", source)
	if err != nil {
		return nil, fault.Invalidf("%w; correct secretTemplate", err)
	}
	return &Template{parsed: parsed}, nil
}

// Try renders made-up credentials, to find what is wrong whatever the real ones are.
func (t *Template) Try(instance Instance) error {
	if t == nil {
		return nil
	}
	var err error
	// The first is text and base64; the second stands for a credential that holds YAML.
	for _, value := range []string{"eHh4", "k: v"} {
		credentials := object{}
		for _, path := range t.parsed.Fields() {
			if path[0] == "credentials" {
				plant(credentials, path[1:], value)
			}
		}
		if _, err = t.render(credentials, instance); err == nil || errors.Is(err, errDependent) {
			return nil
		}
	}
	return err
}

func plant(into object, path []string, value string) {
	if len(path) == 0 {
		return
	}
	inner, isObject := into[path[0]].(object)
	if !isObject && len(path) == 1 {
		into[path[0]] = value
	} else if !isObject {
		inner = object{}
		into[path[0]] = inner
	}
	plant(inner, path[1:], value)
}

func (t *Template) render(credentials object, instance Instance) (secret.Content, error) {
	about := object{}
	for _, key := range instance.keys() {
		about[key[0]] = key[1]
	}
	if len(instance.Tags) > 0 {
		about["tags"] = strings.Join(instance.Tags, ",")
	}
	output, err := t.parsed.Execute(object{"credentials": forTemplate(credentials), "instance": about})
	switch failure := new(bounded.Failure); {
	case err == nil:
		return parseSecret(output)
	case errors.As(err, &failure) && !failure.Limit && !wrongField(failure.MissingField):
		return secret.Content{}, fault.Invalidf("%w; %w", err, errDependent)
	default:
		return secret.Content{}, fault.Invalidf("%w; correct secretTemplate", err)
	}
}

// wrongField reports whether a field is missing that no credentials would supply.
// Within with or range, the dot can be a credential, so only .instance is certain.
func wrongField(path string) bool {
	return strings.HasPrefix(strings.TrimPrefix(path, "$"), ".instance.") || strings.HasPrefix(path, ".credential.")
}

// forTemplate copies decoded JSON, since a template can change a map.
func forTemplate(value any) any {
	switch v := value.(type) {
	case object:
		o := object{}
		for key, child := range v {
			o[key] = forTemplate(child)
		}
		return o
	case []any:
		list := make([]any, len(v))
		for i, child := range v {
			list[i] = forTemplate(child)
		}
		return list
	case json.Number:
		// A float, as in the operator, unless that would change its digits.
		if f, err := v.Float64(); err == nil && !math.IsInf(f, 0) && strconv.FormatFloat(f, 'f', -1, 64) == v.String() {
			return bounded.Number(f)
		}
	}
	return value
}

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
	var m manifest
	decoder := yaml.NewDecoder(strings.NewReader(output))
	err := decoder.Decode(&m)
	switch misplaced := new(yaml.TypeError); {
	case errors.As(err, &misplaced):
		return refuse("has a repeated key, or a value of the wrong type, at its %s; quote each value, and %w", yamlLine.FindString(err.Error()), errDependent)
	case err != nil && !errors.Is(err, io.EOF):
		return refuse("is not valid YAML (%s); indent it evenly and quote each value in secretTemplate", cmp.Or(yamlLine.FindString(err.Error()), "line 1"))
	case err == nil && decoder.Decode(&manifest{}) == nil:
		return refuse("has several documents; give secretTemplate one Secret")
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
