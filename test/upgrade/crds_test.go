//go:build upgrade

package upgrade

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

func TestCRDFieldsRemain(t *testing.T) {
	for name, commit := range releases(t) {
		t.Run(name, func(t *testing.T) {
			release := buildRelease(t, commit)
			released, current := describeCRDs(t, release), describeCRDs(t, today)
			for _, gone := range sets.List(released.offers.Difference(current.offers)) {
				t.Errorf("no longer true: %s", gone)
			}
			// A new field may demand anything, since no stored resource has it.
			for _, field := range slices.Sorted(maps.Keys(released.demands)) {
				for _, added := range sets.List(current.demands[field].Difference(released.demands[field])) {
					t.Errorf("new demand: %s %s", field, added)
				}
			}
		})
	}
}

// A description has a sentence for each thing that CRDs offer, and for each that they demand.
type description struct {
	offers sets.Set[string]
	// demands has an entry for every field.
	demands map[string]sets.Set[string]
}

func describeCRDs(t *testing.T, b build) *description {
	t.Helper()
	d := &description{offers: sets.New[string](), demands: map[string]sets.Set[string]{}}
	for _, crd := range b.crds(t) {
		names := crd.Spec.Names
		d.offer(crd.Name, "is %s, with the kind %s", crd.Spec.Scope, names.Kind)
		for _, name := range slices.Concat(names.ShortNames, names.Categories) {
			// Usages are bookkeeping, and have left this category on purpose.
			if names.Kind != "ProviderConfigUsage" || name != "appstack" {
				d.offer(crd.Name, "is listed by kubectl get %s", name)
			}
		}
		for _, version := range crd.Spec.Versions {
			if version.Served {
				d.addField(names.Kind+"/"+version.Name, version.Schema.OpenAPIV3Schema)
			}
		}
	}
	return d
}

func (d *description) offer(subject, format string, args ...any) {
	d.offers.Insert(subject + " " + fmt.Sprintf(format, args...))
}

func (d *description) addField(path string, schema *apiextensionsv1.JSONSchemaProps) {
	d.demands[path] = sets.New[string]()
	d.offer(path, "is a field of type %q", schema.Type)
	if schema.Default != nil {
		d.offer(path, "defaults to %s", schema.Default.Raw)
	}
	if schema.XPreserveUnknownFields != nil && *schema.XPreserveUnknownFields {
		d.offer(path, "keeps unknown fields")
	}
	if len(schema.Enum) > 0 {
		d.demands[path].Insert("must be one of a list of values")
	}
	for _, value := range schema.Enum {
		d.offer(path, "may be %s", value.Raw)
	}
	for _, name := range schema.Required {
		if schema.Properties[name].Default == nil {
			d.demands[path].Insert("must have " + name)
		}
	}

	for name, property := range schema.Properties {
		d.addField(path+"."+name, &property)
	}
	if schema.Items != nil {
		d.addField(path+"[]", schema.Items.Schema)
	}
	if schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil {
		d.addField(path+".*", schema.AdditionalProperties.Schema)
	}
}
