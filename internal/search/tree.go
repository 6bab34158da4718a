package search

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/providerappstack/provider-appstack/internal/fault"
)

const maxDepth = 100

// A tree is a JSON object whose schema is an operator's.
type tree = map[string]any

// toTree takes one of this package's structs.
func toTree[T any](typed T) tree {
	encoded, _ := json.Marshal(typed) //nolint:errchkjson // They hold only what came from JSON.
	t := tree{}
	_ = kjson.Unmarshal(encoded, &t)
	return t
}

// decode reads the fields of interest from an operator's object.
func decode[T any](u *unstructured.Unstructured) (T, error) {
	var typed T
	encoded, err := json.Marshal(u.Object)
	if err == nil {
		err = kjson.Unmarshal(encoded, &typed)
	}
	if err != nil {
		return typed, fault.Invalidf("%s %q would have a field of the wrong type (%v); correct it, or the overrides", u.GetKind(), u.GetName(), err)
	}
	return typed, nil
}

// parseTree reads a free-form field of a spec, which may be nil.
func parseTree(field string, raw *runtime.RawExtension) (tree, error) {
	t := tree{}
	if raw == nil || len(raw.Raw) == 0 {
		return t, nil
	}
	if kjson.Unmarshal(raw.Raw, &t) != nil {
		return nil, fault.Invalidf("%s is not an object; correct it", field)
	}
	if depth(t) > maxDepth {
		return nil, fault.Invalidf("%s is nested deeper than the limit of %d; flatten it", field, maxDepth)
	}
	return t, nil
}

func depth(value any) int {
	deepest := 0
	switch value := value.(type) {
	case tree:
		for _, child := range value {
			deepest = max(deepest, depth(child))
		}
	case []any:
		for _, child := range value {
			deepest = max(deepest, depth(child))
		}
	default:
		return 0
	}
	return deepest + 1
}

// flatten joins nested settings with dots, as the engines read them.
func flatten(settings tree) tree {
	flat := tree{}
	for key, value := range settings {
		nested, ok := value.(tree)
		if !ok {
			flat[key] = value
		}
		for inner, value := range flatten(nested) {
			flat[key+"."+inner] = value
		}
	}
	return flat
}

// asText returns a string as it is, and any other value as JSON.
func asText(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(encoded)
}
