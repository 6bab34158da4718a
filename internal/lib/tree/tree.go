// Package tree handles untyped YAML and JSON: nested maps and lists of JSON's types, with whole
// numbers as int64.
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
	// MaxPath limits the length of a path, because the path of each nested field repeats it.
	MaxPath = 1024
)

// A Map is a tree or a subtree. Trees share subtrees, so only the code that decoded a Map may
// change it.
type Map = map[string]any

// Get returns the value at a dotted path, or the zero value if it is not a T.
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

// Merge merges each tree over those before it. Maps merge key by key. Lists, scalars and null
// replace what was there.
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

// Convert encodes value as JSON, and decodes that into the pointer into.
func Convert(value, into any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

// CheckSize refuses a size in bytes that is past MaxSize.
func CheckSize(size int) error {
	if size > MaxSize {
		return errTooLarge
	}
	return nil
}

// FromJSON decodes an object within the limits. No input gives an empty tree.
func FromJSON(encoded []byte) (Map, error) {
	var m Map
	if err := CheckSize(len(encoded)); err != nil {
		return nil, err
	}
	if text.JSONDepth(encoded) > MaxDepth {
		return nil, errTooDeep
	}
	if err := json.Unmarshal(encoded, &m); err != nil && len(encoded) > 0 {
		return nil, fault.Invalidf("the spec is not a map of fields")
	}
	return Merge(m), nil
}

var (
	errTooLarge = fault.Invalidf("the spec is larger than the limit of %d MiB", MaxSize>>20)
	errTooDeep  = fault.Invalidf("the spec is nested deeper than the limit of %d", MaxDepth)
	errTooLong  = fault.Invalidf("the path of a field is longer than the limit of %d bytes; shorten its keys", MaxPath)
)

// Find returns the first map in the list at a dotted path whose key has the given text, or nil.
func Find(m Map, path, key, value string) Map {
	for _, item := range Maps(m, path) {
		if item[key] == value {
			return item
		}
	}
	return nil
}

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
