package operator

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const (
	maxDepth = 100
	// These bound totalPathLength, for the free-form fields of a spec and for a whole object.
	maxSpecPaths   = 2 << 20
	maxObjectPaths = 16 << 20
)

// A tree is a JSON object whose schema is an operator's.
type tree = map[string]any

// toTree converts one of this package's structs to a tree.
func toTree[T any](typed T) tree {
	encoded, _ := json.Marshal(typed) //nolint:errchkjson // They hold only what came from JSON.
	t := tree{}
	_ = kjson.Unmarshal(encoded, &t)
	return t
}

// decode reads the fields of interest from an operator's object.
func decode[T any](u *unstructured.Unstructured) (T, error) {
	var typed T
	if totalPathLength(u.Object["spec"], 0) > maxObjectPaths {
		return typed, fault.Invalidf("the paths of the fields of %s %q add up to more than the limit of %d MiB; use fewer fields, or shorter keys", u.GetKind(), u.GetName(), maxObjectPaths>>20)
	}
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
	switch {
	case text.JSONDepth(raw.Raw) > maxDepth:
		return nil, fault.Invalidf("%s is nested deeper than the limit of %d; flatten it", field, maxDepth)
	case kjson.Unmarshal(raw.Raw, &t) != nil:
		return nil, fault.Invalidf("%s is not an object; correct it", field)
	default:
		return t, nil
	}
}

func checkPaths(spec v1alpha1.SearchClusterParameters) error {
	all := []*runtime.RawExtension{spec.Overrides}
	for _, pool := range spec.NodePools {
		all = append(all, pool.Config, pool.Overrides)
	}
	total := 0
	for _, raw := range all {
		t, _ := parseTree("", raw) // Rendering reports the error.
		total += totalPathLength(t, 0)
		if total > maxSpecPaths {
			return fault.Invalidf("the paths of the fields in config and overrides add up to more than the limit of %d MiB; use fewer fields, or shorter keys", maxSpecPaths>>20)
		}
	}
	return nil
}

// totalPathLength adds up the lengths of the paths in a value. The cost of flattening or
// merging grows with that sum, which is quadratic in the size if one long key has many children.
func totalPathLength(value any, path int) int {
	total := path
	switch value := value.(type) {
	case tree:
		for key, child := range value {
			total += totalPathLength(child, path+len(".")+len(key))
		}
	case fields:
		for key, child := range value {
			total += totalPathLength(child, path+len(".")+len(key))
		}
	case []any:
		for _, child := range value {
			total += totalPathLength(child, path+len("[]")+len(identity(child)))
		}
	}
	return total
}

// flatten joins nested settings with dots, as the engines read them.
func flatten(settings tree) tree {
	flat := tree{}
	var add func(prefix string, settings tree)
	add = func(prefix string, settings tree) {
		// The keys are sorted, so that the same one wins if a setting is written both ways.
		for _, key := range slices.Sorted(maps.Keys(settings)) {
			if nested, ok := settings[key].(tree); ok {
				add(prefix+key+".", nested)
			} else {
				flat[prefix+key] = settings[key]
			}
		}
	}
	add("", settings)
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
