package openapi

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

var files = map[searchsim.Flavor]string{
	searchsim.Elasticsearch: "elasticsearch-8.17-security.json",
	searchsim.Serverless:    "elasticsearch-serverless-security.json",
	searchsim.OpenSearch:    "opensearch-security.json",
}

var (
	mu     sync.Mutex
	loaded = map[string]map[searchsim.Flavor]*openapi3.T{}
)

func load(dir string) (map[searchsim.Flavor]*openapi3.T, error) {
	mu.Lock()
	defer mu.Unlock()
	if loaded[dir] == nil {
		specifications := map[searchsim.Flavor]*openapi3.T{}
		for flavor, name := range files {
			specification, err := loadFile(filepath.Join(dir, name))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			specifications[flavor] = specification
		}
		loaded[dir] = specifications
	}
	return loaded[dir], nil
}

func loadFile(path string) (*openapi3.T, error) {
	data, err := os.ReadFile(path) //nolint:gosec // The test names the folder.
	if err != nil {
		return nil, err
	}
	var tree any
	if err := json.Unmarshal(data, &tree); err != nil {
		return nil, err
	}
	relax(tree)
	data, err = json.Marshal(tree)
	if err != nil {
		return nil, err
	}
	return openapi3.NewLoader().LoadFromData(data)
}

// relax fixes two habits of Elastic's generator that refuse valid bodies.
func relax(node any) {
	switch node := node.(type) {
	case []any:
		for _, child := range node {
			relax(child)
		}
	case map[string]any:
		// A map of values of any type is written as a map of objects.
		if values, _ := node["additionalProperties"].(map[string]any); len(values) == 1 && values["type"] == "object" {
			node["additionalProperties"] = true
		}
		// "String or null" is written as one of two strings, so any string matches twice.
		choices, _ := node["oneOf"].([]any)
		for _, choice := range choices {
			if schema, _ := choice.(map[string]any); schema["nullable"] == true {
				node["anyOf"] = choices
				node["nullable"] = true
				delete(node, "oneOf")
			}
		}
		for _, child := range node {
			relax(child)
		}
	}
}
