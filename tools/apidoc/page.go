package main

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

const heading = `# API reference

<!-- Written by make generate, from the types in apis/. Do not edit. -->

Every field of every kind, as ` + "`kubectl explain`" + ` also shows them. ` + "`[]`" + ` stands for each item of a list. A required
field is required only where its parent is given.

`

type schema = apiextensionsv1.JSONSchemaProps

type page struct {
	text strings.Builder

	kind string
	// listed has the objects whose fields already have rows, so that those are not repeated.
	listed []listing
}

type listing struct {
	kind, path string
	fields     map[string]schema
}

func reference(definitions []apiextensionsv1.CustomResourceDefinition) string {
	p := &page{}
	p.text.WriteString(heading + "| Kind | apiVersion | Scope |\n|---|---|---|\n")
	for _, d := range definitions {
		fmt.Fprintf(&p.text, "| %s | `%s/%s` | %s |\n", link(d.Spec.Names.Kind), d.Spec.Group, d.Spec.Versions[0].Name, d.Spec.Scope)
	}
	for _, d := range definitions {
		root := *d.Spec.Versions[0].Schema.OpenAPIV3Schema
		p.kind = d.Spec.Names.Kind
		fmt.Fprintf(&p.text, "\n## %s\n\n%s\n\n", p.kind, root.Description)
		for _, rule := range root.XValidations {
			fmt.Fprintf(&p.text, "- %s\n", ruleMessage(rule))
		}
		if len(root.XValidations) > 0 {
			p.text.WriteString("\n")
		}
		p.text.WriteString("| Field | Type | Meaning | Rules |\n|---|---|---|---|\n")
		for _, standard := range []string{"apiVersion", "kind", "metadata"} {
			delete(root.Properties, standard)
		}
		p.rows("", root)
	}
	return p.text.String()
}

func link(kind string) string { return fmt.Sprintf("[%s](#%s)", kind, strings.ToLower(kind)) }

func (p *page) rows(prefix string, parent schema) {
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		field := parent.Properties[name]
		path := prefix + name
		meaning := field.Description
		inner := field
		innerPath := path
		if field.Items != nil {
			inner = *field.Items.Schema
			innerPath += "[]"
		}
		limits := rules(field)
		if slices.Contains(parent.Required, name) {
			limits = slices.Insert(limits, 0, "Required.")
		}
		earlier := slices.IndexFunc(p.listed, func(l listing) bool { return reflect.DeepEqual(l.fields, inner.Properties) })
		if earlier >= 0 {
			meaning += fmt.Sprintf(" Its fields are those of `%s` in %s.", p.listed[earlier].path, link(p.listed[earlier].kind))
		}
		fmt.Fprintf(&p.text, "| `%s` | %s | %s | %s |\n", path, typeOf(field), cell(meaning), cell(strings.Join(limits, " ")))
		if earlier < 0 && len(inner.Properties) > 0 {
			p.listed = append(p.listed, listing{p.kind, innerPath, inner.Properties})
			p.rows(innerPath+".", inner)
		}
	}
}

// cell keeps text on one line of a table, and its markup literal outside of code.
func cell(text string) string {
	parts := strings.Split(strings.Join(strings.Fields(text), " "), "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer("<", "&lt;", "*", `\*`).Replace(parts[i])
	}
	return strings.ReplaceAll(strings.Join(parts, "`"), "|", `\|`)
}

// element returns the schema of a list's items or a map's values, or nil.
func element(s schema) *schema {
	switch {
	case s.Items != nil:
		return s.Items.Schema
	case s.AdditionalProperties != nil:
		return s.AdditionalProperties.Schema
	default:
		return nil
	}
}

func typeOf(s schema) string {
	switch each := element(s); {
	case s.Items != nil:
		return "list of " + typeOf(*each)
	case each != nil:
		return "map of " + typeOf(*each)
	case s.XIntOrString:
		return "integer or string"
	case s.XPreserveUnknownFields != nil && *s.XPreserveUnknownFields:
		return "free-form object"
	case s.Format == "date-time":
		return "time"
	default:
		return s.Type
	}
}

func rules(s schema) []string {
	var all []string
	if s.Default != nil {
		all = append(all, fmt.Sprintf("Default `%s`.", s.Default.Raw))
	}
	if len(s.Enum) > 0 {
		var choices []string
		for _, choice := range s.Enum {
			choices = append(choices, "`"+strings.Trim(string(choice.Raw), `"`)+"`")
		}
		all = append(all, "One of "+strings.Join(choices, ", ")+".")
	}
	all = slices.Concat(all,
		bounds(s.Minimum, s.Maximum, "Value"),
		bounds(s.MinLength, s.MaxLength, "Length"),
		bounds(s.MinItems, s.MaxItems, "Items"),
		bounds(s.MinProperties, s.MaxProperties, "Keys"),
	)
	if s.Pattern != "" {
		all = append(all, "Matches `"+s.Pattern+"`.")
	}
	for _, rule := range s.XValidations {
		all = append(all, ruleMessage(rule))
	}
	if each := element(s); each != nil && len(rules(*each)) > 0 {
		all = append(all, "For each:")
		all = append(all, rules(*each)...)
	}
	return all
}

func bounds[N int64 | float64](least, most *N, what string) []string {
	switch {
	case least != nil && most != nil:
		return []string{fmt.Sprintf("%s %v to %v.", what, *least, *most)}
	case least != nil:
		return []string{fmt.Sprintf("%s at least %v.", what, *least)}
	case most != nil:
		return []string{fmt.Sprintf("%s at most %v.", what, *most)}
	default:
		return nil
	}
}

// ruleMessage quotes what the API server says when a rule is broken.
func ruleMessage(rule apiextensionsv1.ValidationRule) string {
	if rule.FieldPath == "" {
		return fmt.Sprintf("Checked: \"%s\".", rule.Message)
	}
	return fmt.Sprintf("Checked on `%s`: \"%s\".", strings.TrimPrefix(rule.FieldPath, "."), rule.Message)
}
