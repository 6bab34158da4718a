// Package tree handles data whose shape only a chart knows: nested maps and lists
// of JSON's types, with whole numbers as int64.
package tree

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const (
	// MaxSize is the size of the largest tree that a user may supply.
	MaxSize = 1 << 20
	// MaxDepth is how deeply it may nest.
	MaxDepth = 100
	// MaxPath is the length of its longest path, which each field below spells out again.
	MaxPath = 1024
)

// A Map is the root of a tree, or a branch. Trees share branches, so one is changed
// only by the code that decoded it.
type Map = map[string]any

// Get returns what is at a dotted path, or the zero value if that is no T.
func Get[T any](m Map, path string) T {
	found, _, _ := unstructured.NestedFieldNoCopy(m, strings.Split(path, ".")...)
	value, _ := found.(T)
	return value
}

// At returns a tree that holds only value, at a dotted path.
func At(path string, value any) Map {
	key, rest, nested := strings.Cut(path, ".")
	if nested {
		value = At(rest, value)
	}
	return Map{key: value}
}

// Merge lays each tree over those before it. Maps merge key by key; lists, scalars
// and null replace.
func Merge(layers ...Map) Map {
	merged := Map{}
	for _, layer := range layers {
		merged = loader.MergeMaps(merged, layer)
	}
	return merged
}

// Keys returns a map's keys in order.
func Keys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// Field returns the path of a key of the map at path.
func Field(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

// Item returns the path of an item of the list at path.
func Item(path string, index int) string { return fmt.Sprintf("%s[%d]", path, index) }

// Convert fills into, a pointer, from value by way of JSON.
func Convert(value, into any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

// FromJSON decodes an object within the limits. No input gives an empty tree.
func FromJSON(encoded []byte) (Map, error) {
	var m Map
	switch {
	case len(encoded) > MaxSize:
		return nil, errTooLarge
	case text.JSONDepth(encoded) > MaxDepth:
		return nil, errTooDeep
	case len(encoded) > 0 && json.Unmarshal(encoded, &m) != nil:
		return nil, fault.Invalidf("the spec is not a map of fields")
	default:
		return Merge(m), nil
	}
}

var (
	errTooLarge = fault.Invalidf("the spec is larger than the limit of %d MiB", MaxSize>>20)
	errTooDeep  = fault.Invalidf("the spec is nested deeper than the limit of %d", MaxDepth)
	errTooLong  = fault.Invalidf("the path of a field is longer than the limit of %d bytes; shorten its keys", MaxPath)
)

// Maps returns the maps in the list at a dotted path.
func Maps(m Map, path string) []Map {
	var all []Map
	for _, item := range Get[[]any](m, path) {
		if item, ok := item.(Map); ok {
			all = append(all, item)
		}
	}
	return all
}
