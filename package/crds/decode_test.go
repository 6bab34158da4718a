package crds_test

import (
	"encoding/json"
	"io/fs"
	"math"
	"reflect"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	btp "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	eks "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	mesh "github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	search "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	configs "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/package/crds"
)

// One resource that fails to decode fails the list that the cache needs, and so stops
// every resource of its kind. So a field's Go type must take all that its schema admits.
func TestWhatIsAdmittedDecodes(t *testing.T) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(btp.AddToScheme, eks.AddToScheme, mesh.AddToScheme, search.AddToScheme, configs.AddToScheme)
	files, err := fs.Glob(crds.FS, "*.yaml")
	if err != nil || len(files) == 0 || builder.AddToScheme(scheme) != nil {
		t.Fatalf("%d files, %v", len(files), err)
	}
	for _, file := range files {
		var crd apiextensionsv1.CustomResourceDefinition
		if content, err := crds.FS.ReadFile(file); err != nil || yaml.Unmarshal(content, &crd) != nil {
			t.Fatalf("cannot read %s", file)
		}
		for _, version := range crd.Spec.Versions {
			object, err := scheme.New(schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind})
			if err != nil {
				t.Fatal(err)
			}
			root := version.Schema.OpenAPIV3Schema
			// The API server decodes metadata itself. A status is written only by the provider, from these types.
			delete(root.Properties, "metadata")
			if version.Subresources != nil && version.Subresources.Status != nil {
				delete(root.Properties, "status")
			}
			for _, fault := range undecodable(crd.Spec.Names.Kind, root, reflect.TypeOf(object)) {
				t.Error(fault)
			}
		}
	}
}

func TestTheCheckFindsTheUsualMistakes(t *testing.T) {
	for name, tc := range map[string]struct {
		schema props
		goType reflect.Type
	}{
		"Duration": {props{Type: "string"}, reflect.TypeFor[metav1.Duration]()},
		"Time":     {props{Type: "string", Format: "date-time"}, reflect.TypeFor[*metav1.Time]()},
		"Bytes":    {props{Type: "string"}, reflect.TypeFor[[]byte]()},
		"Int32":    {props{Type: "integer", Minimum: new(0.0)}, reflect.TypeFor[int32]()},
		"Either":   {props{XIntOrString: true}, reflect.TypeFor[string]()},
		"FreeForm": {props{Type: "object", XPreserveUnknownFields: new(true)}, reflect.TypeFor[map[string]string]()},
	} {
		if len(undecodable(name, &tc.schema, tc.goType)) == 0 {
			t.Errorf("%s passes", name)
		}
	}
}

type props = apiextensionsv1.JSONSchemaProps

func undecodable(path string, s *props, t reflect.Type) []string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	var faults []string
	for _, sample := range extremes(s) {
		encoded, err := json.Marshal(sample)
		if err == nil {
			err = json.Unmarshal(encoded, reflect.New(t).Interface())
		}
		if err != nil {
			faults = append(faults, path+" admits "+string(encoded)+": "+err.Error())
		}
	}
	switch {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
	case t.Kind() == reflect.Slice && s.Items != nil:
		faults = append(faults, undecodable(path+"[]", s.Items.Schema, t.Elem())...)
	case t.Kind() == reflect.Map && s.AdditionalProperties != nil:
		faults = append(faults, undecodable(path+".*", s.AdditionalProperties.Schema, t.Elem())...)
	case t.Kind() == reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if child, ok := s.Properties[name]; ok {
				faults = append(faults, undecodable(path+"."+name, &child, field.Type)...)
			}
		}
	}
	return faults
}

// extremes takes no pattern, format or CEL rule on trust, since a stored resource may be older than they are.
func extremes(s *props) []any {
	least, most := int64(math.MinInt64), int64(math.MaxInt64)
	if s.Minimum != nil {
		least = int64(*s.Minimum)
	}
	if s.Maximum != nil {
		most = int64(*s.Maximum)
	}
	texts, integers := []any{"", "1e-9 \"ä\"\n"}, []any{least, most}
	switch {
	case s.XIntOrString:
		return append(texts, integers...)
	case s.XPreserveUnknownFields != nil:
		odd := map[string]any{"a": []any{nil, 1e308, most, map[string]any{"kind": 1}}}
		for name, child := range s.Properties {
			samples := extremes(&child)
			odd[name] = samples[len(samples)-1]
		}
		return []any{odd}
	default:
		return map[string][]any{
			"string": texts, "integer": integers, "number": {1e308, 0.5}, "boolean": {true}, "array": {[]any{}}, "object": {struct{}{}},
		}[s.Type]
	}
}
