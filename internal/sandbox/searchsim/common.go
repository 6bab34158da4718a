package searchsim

import (
	"net/http"
	"strings"
)

const clusterName = "simulated"

func commonRoutes() []route {
	return []route{
		{methods: "GET", path: "/{$}", scope: Info, handle: (*Server).info, action: "cluster:monitor/main"},
		{methods: "GET", path: "/_cluster/health", scope: Info, action: "cluster:monitor/health", stateful: true,
			handle: func(*Server, request) reply {
				return ok(map[string]string{"cluster_name": clusterName, "status": "green"})
			}},
		onIndex("PUT", "", "indices:admin/create", http.StatusOK, `{"acknowledged":true}`),
		onIndex("DELETE", "", "indices:admin/delete", http.StatusOK, `{"acknowledged":true}`),
		onIndex("GET POST", "/_search", "indices:data/read/search", http.StatusOK, `{"hits":{"total":{"value":0,"relation":"eq"},"hits":[]}}`),
		onIndex("POST", "/_doc", "indices:data/write/index", http.StatusCreated, `{"result":"created"}`),
	}
}

// onIndex returns a route that only checks the caller's rights on an index, and stores nothing.
func onIndex(methods, suffix, action string, status int, body string) route {
	return route{methods: methods, path: "/{name}" + suffix, scope: Documents, handle: func(s *Server, r request) reply {
		for index := range strings.SplitSeq(r.name, ",") {
			switch {
			case index == "" || index[0] == '_' || index != strings.ToLower(index):
				return refuse(http.StatusBadRequest, "invalid_index_name_exception", "Invalid index name [%s]", index)
			case !s.allows(r.caller, action, index):
				return s.forbidden(r, action)
			}
		}
		return reply{status: status, body: []byte(body)}
	}}
}

type versionInfo struct {
	Distribution string `json:"distribution,omitempty"`
	Number       string `json:"number"`
	Flavor       string `json:"build_flavor,omitempty"`
	Type         string `json:"build_type"`
	Hash         string `json:"build_hash"`
	Date         string `json:"build_date"`
	Snapshot     bool   `json:"build_snapshot"`
	Lucene       string `json:"lucene_version"`
	MinimumWire  string `json:"minimum_wire_compatibility_version"`
	MinimumIndex string `json:"minimum_index_compatibility_version"`
}

func (s *Server) info(request) reply {
	tagline := "You Know, for Search"
	version := versionInfo{
		Number: s.version, Flavor: "default", Type: "docker", Hash: "0000000", Date: "2025-01-01T00:00:00Z",
		Snapshot: strings.HasSuffix(s.version, "-SNAPSHOT"), Lucene: "10.2.2", MinimumWire: s.version, MinimumIndex: s.version,
	}
	switch s.flavor {
	case OpenSearch, Unsecured:
		version.Distribution, version.Flavor, tagline = "opensearch", "", "The OpenSearch Project: https://opensearch.org/"
	case Serverless:
		version.Flavor = "serverless"
	case OpenShift:
		version.Flavor = "oss"
	case Elasticsearch:
	}
	return ok(struct {
		Name    string      `json:"name"`
		Cluster string      `json:"cluster_name"`
		UUID    string      `json:"cluster_uuid"`
		Version versionInfo `json:"version"`
		Tagline string      `json:"tagline"`
	}{"node-0", clusterName, s.uuid, version, tagline})
}
