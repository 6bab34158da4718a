package searchsim

import (
	"encoding/json"
	"net/http"
	"strings"
)

const indexTemplates = "/_index_template/"

// builtInDataStreams are the names for which Elasticsearch comes with a data stream's template.
var builtInDataStreams = strings.Fields(`logs-*-* metrics-*-* synthetics-*-* traces-apm* traces-*.otel-* .monitoring-*-mb`)

// clusterRoutes are what clients ask of the cluster as a whole, and what they store in it.
func clusterRoutes() []route {
	all := []route{
		onCluster("GET", "/_nodes/ingest", "cluster:monitor/nodes/info", `{"nodes":{}}`),
		onCluster("GET", "/_nodes/stats", "cluster:monitor/nodes/stats", `{"nodes":{}}`),
		onCluster("GET", "/_tasks", "cluster:monitor/tasks/lists", `{"nodes":{}}`),
		onCluster("GET", "/_cluster/settings", "cluster:monitor/state", `{}`),
		onCluster("PUT", "/_cluster/settings", "cluster:admin/settings/update", acknowledged),
	}
	all = append(all, definitionRoutes("/_template/", "indices:admin/template/")...)
	all = append(all, definitionRoutes(indexTemplates, "indices:admin/index_template/")...)
	all = append(all, definitionRoutes("/_component_template/", "cluster:admin/component_template/")...)
	return append(all, definitionRoutes("/_ingest/pipeline/", "cluster:admin/ingest/pipeline/")...)
}

// xpackRoutes are those that only Elastic's own distribution has.
func xpackRoutes() []route {
	stateful := append(definitionRoutes("/_ilm/policy/", "cluster:admin/ilm/"),
		onCluster("GET", "/_ilm/policy", "cluster:admin/ilm/get", `{}`),
		onCluster("GET", "/_slm/policy", "cluster:admin/slm/get", `{}`),
	)
	for i := range stateful {
		stateful[i].stateful = true
	}
	return append(stateful,
		onCluster("GET", "/_license", "cluster:monitor/xpack/license/get", `{"license":{"status":"active","uid":"simulated","type":"basic"}}`),
		onCluster("GET", "/_xpack", "cluster:monitor/xpack/info", `{"features":{"ilm":{"available":true,"enabled":true}}}`),
	)
}

// onCluster returns a route with a fixed answer.
func onCluster(methods, path, action, body string) route {
	return route{methods: methods, path: path, scope: Documents, action: action, handle: func(*Server, request) reply { return fixed(body) }}
}

// definitionRoutes keep templates, pipelines or policies, since clients ask for one before they write it.
func definitionRoutes(folder, actions string) []route {
	path := folder + "{name}"
	return []route{
		{methods: "GET", path: path, scope: Documents, action: actions + "get", handle: (*Server).getDefinition},
		{methods: "PUT", path: path, scope: Documents, action: actions + "put", handle: (*Server).putDefinition},
		{methods: "DELETE", path: path, scope: Documents, action: actions + "delete", handle: (*Server).deleteDefinition},
	}
}

// A definition is what matters here of a template, a pipeline or a policy.
type definition struct {
	Patterns   oneOrMore       `json:"index_patterns,omitempty"`
	DataStream json.RawMessage `json:"data_stream,omitempty"`
}

func (s *Server) getDefinition(r request) reply {
	stored, exists := s.definitions[r.URL.Path]
	if !exists {
		return refuse(http.StatusNotFound, "resource_not_found_exception", "[%s] not found", r.name)
	}
	return ok(map[string]definition{r.name: stored})
}

func (s *Server) putDefinition(r request) reply {
	var body definition
	if err := json.Unmarshal(r.body, &body); err != nil {
		return unparsable(err)
	}
	s.definitions[r.URL.Path] = body
	return fixed(acknowledged)
}

func (s *Server) deleteDefinition(r request) reply {
	delete(s.definitions, r.URL.Path)
	return fixed(acknowledged)
}

func (s *Server) isDataStream(index string) bool {
	for path, stored := range s.definitions {
		makesStreams := strings.HasPrefix(path, indexTemplates) && stored.DataStream != nil
		if makesStreams && matchesAny(stored.Patterns, index) {
			return true
		}
	}
	return s.isElastic() && matchesAny(builtInDataStreams, index)
}
