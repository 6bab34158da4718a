package payload

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
	"github.com/providerappstack/provider-appstack/internal/lib/bounded"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

// errDependent marks the failures that other credentials might not cause.
var errDependent = errors.New("correct secretTemplate")

// A Template is a secretTemplate.
type Template struct {
	parsed *bounded.Template
	// operator says that it follows SAP's operator in its functions, its data and its YAML.
	operator bool
}

// ParseTemplate parses a template of the default dialect. It returns nil for no template.
func ParseTemplate(source string) (*Template, error) {
	return ParseTemplateAs(v1alpha1.TemplateDialectSprig, source)
}

// ParseTemplateAs returns nil for no template.
func ParseTemplateAs(dialect v1alpha1.TemplateDialect, source string) (*Template, error) {
	operator := dialect == v1alpha1.TemplateDialectSAPOperator
	functions := bounded.SAPOperator
	if !operator {
		functions = bounded.EitherOrder
		source = text.Decode([]byte(source))
	}
	if strings.TrimSpace(source) == "" {
		return nil, nil
	}
	parsed, err := bounded.Parse("secretTemplate", source, functions)
	if err != nil {
		return nil, fault.Invalidf("%w; correct secretTemplate", err)
	}
	return &Template{parsed: parsed, operator: operator}, nil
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
			err = t.checkTrial(strings.ReplaceAll(output, "<no value>", value))
		}
		if err == nil || errors.Is(err, errDependent) {
			return nil
		}
	}
	return err
}

// checkTrial judges the output for made-up credentials. The operator's functions hide
// their errors, so with those the output can be broken for no fault of the template.
func (t *Template) checkTrial(output string) error {
	if !t.operator {
		_, err := parseSecret(output)
		return err
	}
	if _, err := parseOperatorSecret(output); errors.Is(err, errTooLarge) {
		return err
	}
	return nil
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
	if t.operator {
		return parseOperatorSecret(output)
	}
	return parseSecret(output)
}

// data returns what the template sees. Functions can tell the types apart.
func (t *Template) data(credentials object, instance Instance) object {
	texts := map[string]string{}
	for _, key := range instance.keys() {
		texts[key[0]] = key[1]
	}
	if len(instance.Tags) > 0 {
		texts["tags"] = strings.Join(instance.Tags, ",")
	}
	if t.operator {
		return object{"credentials": forTemplate(credentials, asFloat), "instance": texts}
	}
	about := object{}
	for key, value := range texts {
		about[key] = value
	}
	return object{"credentials": forTemplate(credentials, withDigits), "instance": about}
}

func (t *Template) execute(credentials object, instance Instance) (string, error) {
	output, err := t.parsed.Execute(t.data(credentials, instance))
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
func forTemplate(value any, number func(json.Number) any) any {
	switch v := value.(type) {
	case object:
		o := object{}
		for key, child := range v {
			o[key] = forTemplate(child, number)
		}
		return o
	case []any:
		list := make([]any, len(v))
		for i, child := range v {
			list[i] = forTemplate(child, number)
		}
		return list
	case json.Number:
		return number(v)
	}
	return value
}

// withDigits returns a float, unless that would change the number's digits.
func withDigits(n json.Number) any {
	if f, err := n.Float64(); err == nil && !math.IsInf(f, 0) && strconv.FormatFloat(f, 'f', -1, 64) == n.String() {
		return bounded.Number(f)
	}
	return n
}

// asFloat rounds as the operator does, which takes no number that is too large for a float.
func asFloat(n json.Number) any {
	if f, err := n.Float64(); err == nil {
		return f
	}
	return n
}
