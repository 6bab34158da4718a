package openapi

import (
	"errors"
	"fmt"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
)

// checkNames refuses properties that none of the schemas names. The specifications
// leave their objects open, so a misspelt field would pass.
func checkNames(schemas []*openapi3.Schema, value any, path string) error {
	schemas = flatten(schemas)
	var problems []error
	switch value := value.(type) {
	case []any:
		var items []*openapi3.Schema
		for _, schema := range schemas {
			if schema.Items != nil {
				items = append(items, schema.Items.Value)
			}
		}
		for i, item := range value {
			problems = append(problems, checkNames(items, item, fmt.Sprintf("%s/%d", path, i)))
		}
	case map[string]any:
		for name, field := range value {
			inner, freeForm := property(schemas, name)
			if len(inner) == 0 && !freeForm {
				return fmt.Errorf("%s/%s: there is no such property", path, name)
			}
			problems = append(problems, checkNames(inner, field, path+"/"+name))
		}
	}
	return errors.Join(problems...)
}

// property returns the schemas of a property, and whether the object names none at all.
func property(schemas []*openapi3.Schema, name string) (inner []*openapi3.Schema, freeForm bool) {
	freeForm = true
	for _, schema := range schemas {
		freeForm = freeForm && len(schema.Properties) == 0
		if named := schema.Properties[name]; named != nil {
			inner = append(inner, named.Value)
		} else if other := schema.AdditionalProperties.Schema; other != nil {
			inner = append(inner, other.Value)
		}
	}
	return inner, freeForm
}

func flatten(schemas []*openapi3.Schema) []*openapi3.Schema {
	all := slices.Clone(schemas)
	for i := 0; i < len(all); i++ {
		for _, part := range slices.Concat(all[i].AllOf, all[i].AnyOf, all[i].OneOf) {
			if !slices.Contains(all, part.Value) {
				all = append(all, part.Value)
			}
		}
	}
	return all
}
