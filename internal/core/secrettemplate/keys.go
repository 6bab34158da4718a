package secrettemplate

import (
	"maps"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const (
	// maxListedDepth reaches .credentials.uaa. Further down, a broker's keys may be data.
	maxListedDepth = 3
	maxListed      = 400
)

// offeredKeys has the keys of each map in a template's data, by its path, such as .credentials.
type offeredKeys map[string][]string

func keysOf(value any, path string, depth int) offeredKeys {
	offered := offeredKeys{}
	switch v := value.(type) {
	case map[string]string:
		offered[path] = slices.Collect(maps.Keys(v))
	case Data:
		offered[path] = slices.Collect(maps.Keys(v))
		for key, child := range v {
			if depth > 1 {
				maps.Copy(offered, keysOf(child, path+"."+key, depth-1))
			}
		}
	}
	return offered
}

// near lists the keys of the last map on the way to a missing field.
func (o offeredKeys) near(field string) string {
	path := strings.TrimPrefix(field, "$")
	for path != "" && o[path] == nil {
		path = path[:max(strings.LastIndex(path, "."), 0)]
	}
	list := text.Shorten(strings.Join(slices.Sorted(slices.Values(o[path])), ", "), maxListed)
	if path == "" {
		return "the template is given " + list
	}
	return path + " has " + list
}
