package btp

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/bounded"
	"github.com/providerappstack/provider-appstack/internal/fault"
	"github.com/providerappstack/provider-appstack/internal/secret"
	"github.com/providerappstack/provider-appstack/internal/text"
)

// errDependent marks the failures that other credentials might not cause.
var errDependent = errors.New("correct secretTemplate")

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
		var output string
		if output, err = t.execute(credentials, instance); err == nil {
			// This is what index gives for a key that was not planted.
			_, err = parseSecret(strings.ReplaceAll(output, "<no value>", value))
		}
		if err == nil || errors.Is(err, errDependent) {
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
	output, err := t.execute(credentials, instance)
	if err != nil {
		return secret.Content{}, err
	}
	return parseSecret(output)
}

func (t *Template) execute(credentials object, instance Instance) (string, error) {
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
		return output, nil
	case errors.As(err, &failure) && !failure.Limit && !wrongField(failure.MissingField):
		return "", fault.Invalidf("%w; %w", err, errDependent)
	default:
		return "", fault.Invalidf("%w; correct secretTemplate", err)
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
