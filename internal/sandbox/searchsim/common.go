package searchsim

import "strings"

const clusterName = "simulated"

func commonRoutes() []route {
	return []route{
		{methods: "GET", path: "/{$}", scope: Info, handle: (*Server).info, action: "cluster:monitor/main"},
		{methods: "GET", path: "/_cluster/health", scope: Info, action: "cluster:monitor/health", stateful: true,
			handle: func(*Server, request) reply {
				return ok(map[string]string{"cluster_name": clusterName, "status": "green"})
			}},
	}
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
