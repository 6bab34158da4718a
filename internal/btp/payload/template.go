package payload

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
	"github.com/providerappstack/provider-appstack/internal/core/secrettemplate"
	"github.com/providerappstack/provider-appstack/internal/lib/bounded"
)

// A Template is a binding's secretTemplate.
type Template struct {
	parsed *secrettemplate.Template
	// operator says that it sees its data as under SAP's operator.
	operator bool
}

// ParseTemplate parses a secretTemplate. It returns nil if source is blank.
func ParseTemplate(dialect v1alpha1.TemplateDialect, source string) (*Template, error) {
	operator := dialect == v1alpha1.TemplateDialectSAPOperator
	parse := secrettemplate.Parse
	if operator {
		parse = secrettemplate.ParseLikeSAPOperator
	}
	parsed, err := parse(source)
	if parsed == nil {
		return nil, err
	}
	return &Template{parsed: parsed, operator: operator}, nil
}

// Try renders placeholder credentials, to find errors that any real ones would cause too.
func (t *Template) Try(instance Instance) error {
	if t == nil {
		return nil
	}
	return t.parsed.Try(func(credentials object) object { return t.data(credentials, instance) })
}

func (t *Template) render(credentials object, instance Instance) (secret.Content, error) {
	return t.parsed.Render(t.data(credentials, instance))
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
