package searchsim

import (
	"regexp"
	"slices"
	"strings"
)

// security starts the name of each of Elasticsearch's security actions.
const security = "cluster:admin/xpack/security/"

// Both engines turn privileges into patterns of actions. These tables hold the
// privileges that bear on a simulated call, with their patterns separated by spaces.
var (
	elasticClusterActions = map[string]string{
		"all":                    "cluster:*",
		"none":                   "",
		"monitor":                "cluster:monitor/*",
		"manage":                 "cluster:monitor/* cluster:other/*",
		"manage_security":        security + "*",
		"manage_api_key":         security + "api_key/*",
		"manage_own_api_key":     security + "api_key/create " + security + "api_key/update " + security + "api_key/own",
		"grant_api_key":          security + "api_key/grant",
		"manage_service_account": security + "service_account/*",
		"read_security":          security + "user/get " + security + "role/get " + security + "api_key/get " + security + "service_account/credential/get",
	}
	elasticIndexActions = map[string]string{
		"all":          "indices:*",
		"none":         "",
		"read":         "indices:data/read/*",
		"write":        "indices:data/write/*",
		"index":        "indices:data/write/index* indices:data/write/update*",
		"create":       "indices:data/write/index*",
		"create_doc":   "indices:data/write/index",
		"delete":       "indices:data/write/delete*",
		"manage":       "indices:admin/* indices:monitor/*",
		"monitor":      "indices:monitor/*",
		"create_index": "indices:admin/create",
		"delete_index": "indices:admin/delete",
	}
	openSearchActions = map[string]string{
		"unlimited":       "*",
		"cluster_all":     "cluster:*",
		"cluster_monitor": "cluster:monitor/*",
		"indices_all":     "indices:*",
		"read":            "indices:data/read*",
		"search":          "indices:data/read/search*",
		"write":           "indices:data/write*",
		"index":           "indices:data/write/index* indices:data/write/update*",
		"crud":            "indices:data/read* indices:data/write*",
		"data_access":     "indices:data/*",
		"create_index":    "indices:admin/create",
		"manage":          "indices:admin/* indices:monitor/*",
	}
)

// The privileges that Elasticsearch knows besides, none of which allows a simulated call.
var (
	otherClusterPrivileges = strings.Fields(`cancel_task manage_behavioral_analytics manage_enrich manage_esql
		manage_index_templates manage_inference manage_ingest_pipelines manage_logstash_pipelines manage_ml
		manage_pipeline manage_search_application manage_search_query_rules manage_search_synonyms manage_transform
		monitor_enrich monitor_esql monitor_inference monitor_ml monitor_transform post_behavioral_analytics_event read_pipeline`)
	otherIndexPrivileges = strings.Fields(`auto_configure maintenance manage_data_stream_lifecycle view_index_metadata`)

	// Serverless lacks these.
	statefulClusterPrivileges = strings.Fields(`create_snapshot cross_cluster_replication cross_cluster_search delegate_pki
		grant_api_key manage_autoscaling manage_ccr manage_ilm manage_oidc manage_rollup manage_saml manage_service_account
		manage_slm manage_token manage_user_profile manage_watcher monitor_rollup monitor_snapshot monitor_stats
		monitor_text_structure monitor_watcher read_ccr read_fleet_secrets read_ilm read_slm transport_client
		write_connector_secrets write_fleet_secrets`)
	statefulIndexPrivileges = strings.Fields(`cross_cluster_replication cross_cluster_replication_internal
		manage_follow_index manage_ilm manage_leader_index read_cross_cluster`)

	restrictedIndices = []string{".security*", ".kibana*", ".fleet-*", ".apm-agent-configuration", ".apm-source-map"}
)

// knows reports whether Elasticsearch accepts a cluster or index privilege's name.
func (s *Server) knows(privilege string, onIndex bool) bool {
	prefix, actions, other, stateful := "cluster:", elasticClusterActions, otherClusterPrivileges, statefulClusterPrivileges
	if onIndex {
		prefix, actions, other, stateful = "indices:", elasticIndexActions, otherIndexPrivileges, statefulIndexPrivileges
	}
	if slices.Contains(stateful, privilege) {
		return s.flavor != Serverless
	}
	_, simulated := actions[privilege]
	return simulated || slices.Contains(other, privilege) || strings.HasPrefix(privilege, prefix) ||
		strings.HasPrefix(privilege, "indices:admin/template/")
}

// actions returns the patterns that a privilege stands for.
func (s *Server) actions(privilege string, onIndex bool) []string {
	table, fallback := elasticClusterActions, "cluster:other/"+privilege
	switch {
	case s.isOpenSearch():
		// OpenSearch takes an unknown name for an action, which then matches nothing.
		table, fallback = openSearchActions, privilege
	case strings.Contains(privilege, ":"):
		fallback = privilege
	case onIndex:
		table, fallback = elasticIndexActions, "indices:admin/other/"+privilege
	}
	if patterns, listed := table[privilege]; listed {
		return strings.Fields(patterns)
	}
	return []string{fallback}
}

// allows reports whether c may take an action on an index, or on the cluster if index is empty.
func (s *Server) allows(c *caller, action, index string) bool {
	grants := func(r *role) bool {
		return slices.ContainsFunc(s.privileges(r, index), func(privilege string) bool {
			return matchesAny(s.actions(privilege, index != ""), action)
		})
	}
	return !slices.ContainsFunc(c.rights, func(layer []*role) bool { return !slices.ContainsFunc(layer, grants) })
}

// holds reports whether c may do all that a privilege allows.
func (s *Server) holds(c *caller, privilege, index string) bool {
	return !slices.ContainsFunc(s.actions(privilege, index != ""), func(action string) bool { return !s.allows(c, action, index) })
}

func (s *Server) privileges(r *role, index string) []string {
	var held []string
	switch {
	case s.isOpenSearch() && index == "":
		return r.open.Cluster
	case index == "":
		return r.elastic.Cluster
	case s.isOpenSearch():
		for _, entry := range r.open.Indices {
			if matchesAny(entry.Patterns, index) {
				held = append(held, entry.Actions...)
			}
		}
	default:
		for _, entry := range r.elastic.Indices {
			if matchesAny(entry.Names, index) && (entry.AllowRestricted || !matchesAny(restrictedIndices, index)) {
				held = append(held, entry.Privileges...)
			}
		}
	}
	return held
}

var wildcards = strings.NewReplacer(`\*`, ".*", `\?`, ".")

// matchesAny knows wildcards and, between slashes, regular expressions.
func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		expression := wildcards.Replace(regexp.QuoteMeta(pattern))
		if len(pattern) > 1 && pattern[0] == '/' && pattern[len(pattern)-1] == '/' {
			expression = pattern[1 : len(pattern)-1]
		}
		matched, _ := regexp.MatchString("^(?:"+expression+")$", name)
		return matched
	})
}
