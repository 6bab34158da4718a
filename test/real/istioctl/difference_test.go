//go:build real

package istioctl_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// A difference is a refusal by one side only, or a field of an object.
type difference struct {
	spec tree.Map

	// refusal is istioctl's, and finding is ours.
	refusal string
	finding render.Finding

	// path starts with the object's key. It goes on into a ConfigMap's documents.
	path         string
	ours, theirs any
}

func (d difference) String() string {
	switch {
	case d.refusal != "":
		return "istioctl refuses: " + text.Shorten(d.refusal, maxQuoted)
	case d.path == "":
		return "appstack refuses: " + d.finding.String()
	default:
		return fmt.Sprintf("%s is %s here, and %s in istioctl", d.path, quote(d.ours), quote(d.theirs))
	}
}

func quote(value any) string { return text.Shorten(fmt.Sprintf("%#v", value), maxQuoted/2) }

func asText(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

func differences(ours, theirs objects) []difference {
	asTree := func(all objects) tree.Map {
		m := tree.Map{}
		for key, object := range all {
			m[key] = object
		}
		return m
	}
	return compareNodes("", asTree(ours), asTree(theirs))
}

// compareNodes takes a null for an absent field, as the API server does.
func compareNodes(path string, ours, theirs any) []difference {
	if reflect.DeepEqual(ours, theirs) {
		return nil
	}
	ourMap, _ := ours.(tree.Map)
	theirMap, _ := theirs.(tree.Map)
	ourList, _ := ours.([]any)
	theirList, _ := theirs.([]any)
	var found []difference
	switch {
	case ourMap != nil && theirMap != nil:
		for _, key := range tree.Keys(tree.Merge(ourMap, theirMap)) {
			found = append(found, compareNodes(tree.Field(path, key), ourMap[key], theirMap[key])...)
		}
		return found
	case len(ourList) > 0 && len(ourList) == len(theirList):
		for i := range ourList {
			found = append(found, compareNodes(tree.Item(path, i), ourList[i], theirList[i])...)
		}
		return found
	case strings.HasPrefix(path, "ConfigMap/"):
		found = compareDocuments(path, ours, theirs)
	}
	if found == nil {
		found = []difference{{path: path, ours: ours, theirs: theirs}}
	}
	return found
}

// compareDocuments finds nothing if the two differ only in spelling, so that the whole text differs.
func compareDocuments(path string, ours, theirs any) []difference {
	parse := func(value any) tree.Map {
		source, _ := value.(string)
		var document tree.Map
		if yaml.Unmarshal([]byte(source), &document) != nil {
			return nil
		}
		return document
	}
	ourDocument := parse(ours)
	theirDocument := parse(theirs)
	if ourDocument == nil || theirDocument == nil {
		return nil
	}
	return compareNodes(path, ourDocument, theirDocument)
}
