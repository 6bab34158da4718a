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

// errDependsOnCredentials marks the failures that other credentials might not cause.
var errDependsOnCredentials = errors.New("correct secretTemplate")

// A Template is a secretTemplate.
type Template struct {
	parsed *bounded.Template
	// operator says that it follows SAP's operator in its functions, its data and its YAML.
	operator bool
}

// ParseTemplate parses a secretTemplate. It returns nil if source is blank.
func ParseTemplate(dialect v1alpha1.TemplateDialect, source string) (*Template, error) {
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

// Try renders placeholder credentials, to find errors that any real ones would cause too.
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
				setPlaceholder(credentials, path[1:], value)
			}
		}
		var output string
		output, err = t.execute(credentials, instance)
		if err == nil {
			// This is what index gives for a key that has no placeholder.
			err = t.checkPlaceholderOutput(strings.ReplaceAll(output, "<no value>", value))
		}
		if err == nil || errors.Is(err, errDependsOnCredentials) {
			return nil
		}
	}
	return err
}

// checkPlaceholderOutput checks the output for placeholder credentials. In the operator's dialect it checks
// only the size, because those functions hide their errors and so can break a correct template.
func (t *Template) checkPlaceholderOutput(output string) error {
	if !t.operator {
		_, err := parseSecret(output)
		return err
	}
	if _, err := parseOperatorSecret(output); errors.Is(err, errTooLarge) {
		return err
	}
	return nil
}

func setPlaceholder(into object, path []string, value string) {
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
	setPlaceholder(inner, path[1:], value)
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

// data returns what the template sees. The Go types differ by dialect, because
// template functions behave differently on them.
func (t *Template) data(credentials object, instance Instance) object {
	texts := map[string]string{}
	for _, e := range instance.entries() {
		texts[e.key] = e.value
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
	case errors.As(err, &failure) && !failure.Limit && !neverSupplied(failure.MissingField):
		return "", fault.Invalidf("%w; %w", err, errDependsOnCredentials)
	default:
		return "", fault.Invalidf("%w; correct secretTemplate", err)
	}
}

// neverSupplied reports whether a field is missing that no credentials would supply.
// Within with or range, the dot can be a credential, so only .instance is certain.
func neverSupplied(path string) bool {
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

// asFloat rounds as the operator does, unless the number is too large for a float.
func asFloat(n json.Number) any {
	if f, err := n.Float64(); err == nil {
		return f
	}
	return n
}
