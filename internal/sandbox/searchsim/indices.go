package searchsim

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
)

const (
	acknowledged = `{"acknowledged":true}`
	shardsDone   = `{"_shards":{"total":1,"successful":1,"failed":0}}`
)

// indexRoutes check the caller's rights on the indices in the path.
func indexRoutes() []route {
	return []route{
		{methods: "PUT", path: "/{name}", scope: Documents, handle: creating("indices:admin/create")},
		{methods: "PUT", path: "/_data_stream/{name}", scope: Documents, handle: creating("indices:admin/data_stream/create")},
		{methods: "GET", path: "/{name}", scope: Documents, handle: describing("indices:admin/get")},
		{methods: "GET", path: "/_data_stream/{name}", scope: Documents, handle: describing("indices:admin/data_stream/get")},
		{methods: "DELETE", path: "/{name}", scope: Documents, handle: deleting("indices:admin/delete")},
		{methods: "DELETE", path: "/_data_stream/{name}", scope: Documents, handle: deleting("indices:admin/data_stream/delete")},
		{methods: "GET", path: "/_resolve/index/{name}", scope: Documents, handle: describing("indices:admin/resolve/index")},
		{methods: "GET", path: "/_cat/shards/{name}", scope: Documents, action: "cluster:monitor/state", handle: describing("indices:monitor/stats")},
		onIndex("GET", "/_mapping", "indices:admin/mappings/get", `{}`),
		onIndex("PUT POST", "/_mapping", putMapping, acknowledged),
		onIndex("GET", "/_settings", "indices:monitor/settings/get", `{}`),
		onIndex("PUT", "/_settings", "indices:admin/settings/update", acknowledged),
		onIndex("GET", "/_alias", "indices:admin/aliases/get", `{}`),
		onIndex("GET", "/_stats", "indices:monitor/stats", `{"indices":{}}`),
		onIndex("GET", "/_stats/{metric}", "indices:monitor/stats", `{"indices":{}}`),
		onIndex("GET POST", "/_refresh", "indices:admin/refresh", shardsDone),
		onIndex("GET POST", "/_flush", "indices:admin/flush", shardsDone),
		onIndex("POST", "/_forcemerge", "indices:admin/forcemerge", shardsDone),
		onIndex("POST", "/_rollover", "indices:admin/rollover", acknowledged),
		onIndex("GET", "/_doc/{id}", "indices:data/read/get", `{"found":true,"_source":{}}`),
		onIndex("POST", "/_delete_by_query", "indices:data/write/delete/byquery", `{"deleted":0}`),
	}
}

// onIndex returns a route with a fixed answer.
func onIndex(methods, suffix, action, body string) route {
	return route{methods: methods, path: "/{name}" + suffix, scope: Documents, handle: func(s *Server, r request) reply {
		if problem := s.checkTargets(r, action, r.name); problem != nil {
			return *problem
		}
		return fixed(body)
	}}
}

func fixed(body string) reply { return reply{status: http.StatusOK, body: []byte(body)} }

func creating(action string) func(*Server, request) reply {
	return func(s *Server, r request) reply {
		if problem := cmp.Or(checkIndexName(r.name), s.checkTargets(r, action, r.name)); problem != nil {
			return *problem
		}
		var body struct{ Aliases map[string]json.RawMessage }
		_ = json.Unmarshal(r.body, &body)
		if len(body.Aliases) > 0 {
			names := append(slices.Sorted(maps.Keys(body.Aliases)), r.name)
			if problem := s.checkTargets(r, "indices:admin/aliases", strings.Join(names, ",")); problem != nil {
				return *problem
			}
		}
		if _, exists := s.indices[r.name]; exists {
			return refuse(http.StatusBadRequest, "resource_already_exists_exception", "index [%s] already exists", r.name)
		}
		s.indices[r.name] = 0
		return fixed(acknowledged)
	}
}

func describing(action string) func(*Server, request) reply {
	return func(s *Server, r request) reply {
		if problem := s.checkTargets(r, action, r.name); problem != nil {
			return *problem
		}
		if _, exists := s.indices[r.name]; !exists && !hasWildcard(r.name) {
			return refuse(http.StatusNotFound, "index_not_found_exception", "no such index [%s]", r.name)
		}
		return fixed(`{}`)
	}
}

func deleting(action string) func(*Server, request) reply {
	return func(s *Server, r request) reply {
		if problem := s.checkTargets(r, action, r.name); problem != nil {
			return *problem
		}
		delete(s.indices, r.name)
		return fixed(acknowledged)
	}
}

// checkTargets checks an action on indices and patterns that are joined by commas.
func (s *Server) checkTargets(r request, action, targets string) *reply {
	for target := range strings.SplitSeq(targets, ",") {
		if problem := checkIndexName(strings.ReplaceAll(target, "*", "x")); problem != nil {
			return problem
		}
		if !s.allowsOnTarget(r.caller, action, target) {
			return new(s.forbidden(r, action))
		}
	}
	return nil
}

// allowsOnTarget treats a wildcard as each engine does. Elasticsearch narrows it to the indices that the caller has.
// OpenSearch wants the right on each index that it matches, or on the pattern itself if there is none.
func (s *Server) allowsOnTarget(c *caller, action, target string) bool {
	if !hasWildcard(target) {
		return s.allows(c, action, target)
	}
	if s.isElastic() {
		return s.allowsAcrossIndices(c, action)
	}
	matched := slices.DeleteFunc(slices.Collect(maps.Keys(s.indices)), func(index string) bool { return !matches(target, index) })
	if len(matched) == 0 {
		matched = []string{target}
	}
	return !slices.ContainsFunc(matched, func(index string) bool { return !s.allows(c, action, index) })
}

func checkIndexName(index string) *reply {
	if index == "" || index[0] == '_' || index != strings.ToLower(index) || strings.ContainsAny(index, `*?,# "<>|\`) {
		return new(refuse(http.StatusBadRequest, "invalid_index_name_exception", "Invalid index name [%s]", index))
	}
	return nil
}

// Indices returns how many documents were written to each index or data stream.
func (s *Server) Indices() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.indices)
}
