// Package secrettemplate renders the secretTemplate of a ServiceBinding or an Association. It
// makes no calls, and its errors quote nothing that a template was given.
package secrettemplate

import (
	"fmt"
	"strings"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/core/secret"
	"github.com/providerappstack/provider-appstack/internal/lib/bounded"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

// errDependsOnCredentials marks the failures that other credentials might not cause.
var errDependsOnCredentials = errors.New("correct secretTemplate")

// Data is what a template sees, or a part of that.
type Data = map[string]any

// A Template is a secretTemplate.
type Template struct {
	parsed *bounded.Template
	// operator says that it follows SAP's operator in its functions and its YAML.
	operator bool
}

// Parse parses a secretTemplate. It returns nil if source is blank.
func Parse(source string) (*Template, error) {
	return parse(text.Decode([]byte(source)), bounded.EitherOrder, false)
}

// ParseLikeSAPOperator is Parse for a template that must give what it gave under SAP's operator.
func ParseLikeSAPOperator(source string) (*Template, error) {
	return parse(source, bounded.SAPOperator, true)
}

func parse(source string, functions bounded.Option, operator bool) (*Template, error) {
	if strings.TrimSpace(source) == "" {
		return nil, nil
	}
	parsed, err := bounded.Parse("secretTemplate", source, functions)
	if err != nil {
		return nil, fault.Invalidf("%w; correct secretTemplate", err)
	}
	return &Template{parsed: parsed, operator: operator}, nil
}

// Render returns the Secret. The template may change data.
func (t *Template) Render(data Data) (secret.Content, error) {
	output, err := t.execute(data)
	if err != nil {
		return secret.Content{}, err
	}
	if t.operator {
		return parseOperatorSecret(output)
	}
	return parseSecret(output)
}

// DependsOnCredentials reports whether Render might not have failed with other credentials.
func DependsOnCredentials(err error) bool { return errors.Is(err, errDependsOnCredentials) }

// Try renders placeholder credentials, to find errors that any real ones would cause too.
// It is for credentials whose keys are not known yet, and dataWith returns all that the template sees.
func (t *Template) Try(dataWith func(credentials Data) Data) error {
	var err error
	// The first is text and base64; the second stands for a credential that holds YAML.
	for _, value := range []string{"eHh4", "k: v"} {
		credentials := Data{}
		for _, path := range t.parsed.Fields() {
			if path[0] == "credentials" {
				setPlaceholder(credentials, path[1:], value)
			}
		}
		var output string
		output, err = t.execute(dataWith(credentials))
		if err == nil {
			// This is what index gives for a key that has no placeholder.
			err = t.checkPlaceholderOutput(strings.ReplaceAll(output, "<no value>", value))
		}
		if err == nil || DependsOnCredentials(err) {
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

func setPlaceholder(into Data, path []string, value string) {
	if len(path) == 0 {
		return
	}
	inner, isMap := into[path[0]].(Data)
	if !isMap && len(path) == 1 {
		into[path[0]] = value
	} else if !isMap {
		inner = Data{}
		into[path[0]] = inner
	}
	setPlaceholder(inner, path[1:], value)
}

func (t *Template) execute(data Data) (string, error) {
	// The template may put a credential into a key, so the keys are noted before it runs.
	offered := keysOf(data, "", maxListedDepth)
	output, err := t.parsed.Execute(data)
	failure := new(bounded.Failure)
	if errors.As(err, &failure) && failure.MissingField != "" {
		err = fmt.Errorf("%w (%s)", err, offered.near(failure.MissingField))
	}
	switch {
	case err == nil:
		return output, nil
	case !failure.Limit && !neverSupplied(failure.MissingField):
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
