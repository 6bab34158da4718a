package validate

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/providerappstack/provider-appstack/internal/lib/near"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// joinedValue matches the value in a key such as password:hunter2, which lacks its space.
var joinedValue = regexp.MustCompile(`(?s)([:=\s]).+`)

// withoutValue returns a field's path without a value that has become part of its key.
func withoutValue(path string) string { return joinedValue.ReplaceAllString(path, "$1…") }

// A pruner removes and reports the fields that a CRD does not have.
type pruner struct {
	*report

	root *structural.Structural
	// meant has the paths of the fields that were misspelt or misplaced.
	meant []string
}

// pruneUnknown returns the paths of the fields that the unknown ones were meant to be.
func (r *report) pruneUnknown(root *structural.Structural, object tree.Map) []string {
	p := &pruner{report: r, root: root}
	p.pruneMap(root, object, "")
	return p.meant
}

// prune leaves a value of the wrong type to the schema's validator.
func (p *pruner) prune(s *structural.Structural, value any, path string) {
	if items, isList := value.([]any); isList && s.Items != nil {
		for i, item := range items {
			p.prune(s.Items, item, tree.Item(path, i))
		}
	}
	if fields, isMap := value.(tree.Map); isMap && s.Type == "object" && path != "metadata" {
		p.pruneMap(s, fields, path)
	}
}

func (p *pruner) pruneMap(s *structural.Structural, fields tree.Map, path string) {
	for _, key := range tree.Keys(fields) {
		switch property, known := s.Properties[key]; {
		case known:
			p.prune(&property, fields[key], tree.Field(path, key))
		case s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil:
			p.prune(s.AdditionalProperties.Structural, fields[key], tree.Field(path, key))
		case s.AdditionalProperties == nil && !s.XPreserveUnknownFields:
			p.reportUnknown(tree.Field(path, key), p.advise(s, path, key))
			delete(fields, key)
		}
	}
}

// advise says what an unknown key of the map at path was meant to be.
func (p *pruner) advise(s *structural.Structural, path, key string) string {
	siblings := slices.Sorted(maps.Keys(s.Properties))
	if meant := near.Name(key, siblings); meant != "" {
		p.meant = append(p.meant, tree.Field(path, meant))
		return nearField(key, siblings)
	}
	spec := p.root.Properties["spec"]
	if places := placesOf(&spec, "spec", key); len(places) == 1 {
		p.meant = append(p.meant, tree.Field(places[0], key))
		return "move it under " + places[0]
	}
	return nearField(key, siblings)
}

// placesOf returns the paths of the maps that have a field of that name.
func placesOf(s *structural.Structural, path, key string) []string {
	if s.Items != nil {
		return placesOf(s.Items, path+"[]", key)
	}
	var places []string
	for name, property := range s.Properties {
		if name == key {
			places = append(places, path)
		}
		places = append(places, placesOf(&property, tree.Field(path, name), key)...)
	}
	return places
}

func nearField(key string, fields []string) string {
	if meant := near.Name(key, fields); meant != "" {
		return "did you mean " + meant + "?"
	}
	return "remove it, or use one of " + strings.Join(fields, ", ")
}

func (r *report) reportUnknown(path, advice string) {
	r.errorf(path, "is not a field of a %s; %s", r.about.Key.Kind, advice)
}
