package searchsim

import (
	"slices"
	"strings"
)

// security starts the name of each of Elasticsearch's security actions.
const security = "cluster:admin/xpack/security/"

// Patterns that several privileges share.
const (
	templateActions     = "indices:admin/template/* indices:admin/index_template/* cluster:admin/component_template/* "
	readTemplateActions = "indices:admin/template/get indices:admin/index_template/get cluster:admin/component_template/get "
	pipelineActions     = "cluster:admin/ingest/pipeline/* "
	bulkActions         = "indices:data/write/bulk* "

	openSearchRead       = "indices:data/read* indices:admin/mappings/fields/get* indices:admin/resolve/index "
	openSearchWrite      = "indices:data/write* indices:admin/mapping/put "
	openSearchMultiReads = `indices:data/read/mget indices:data/read/msearch indices:data/read/mtv indices:data/read/scroll
		indices:admin/aliases/exists* indices:admin/aliases/get* indices:admin/resolve/index `
)

// Both engines turn privileges into patterns of actions. These tables hold the privileges that bear on a simulated
// call, with their patterns separated by spaces. They follow Elasticsearch's ClusterPrivilegeResolver and
// IndexPrivilege, and the static action groups of OpenSearch's security plugin.
var (
	elasticClusterActions = map[string]string{
		"all":     "cluster:* " + templateActions,
		"none":    "",
		"monitor": "cluster:monitor/* " + readTemplateActions,
		// This is all but security, which patterns cannot say.
		"manage": templateActions + pipelineActions + `cluster:monitor/* cluster:other/* cluster:admin/ilm/* cluster:admin/slm/*
			cluster:admin/settings/* cluster:admin/xpack/monitoring/* cluster:admin/xpack/watcher/*`,
		"manage_index_templates":  templateActions,
		"manage_pipeline":         pipelineActions,
		"manage_ingest_pipelines": pipelineActions,
		"read_pipeline":           "cluster:admin/ingest/pipeline/get cluster:admin/ingest/pipeline/simulate",
		"manage_ilm":              "cluster:admin/ilm/*",
		"read_ilm":                "cluster:admin/ilm/get cluster:admin/ilm/operation_mode/get",
		"manage_slm":              "cluster:admin/slm/* cluster:admin/ilm/start cluster:admin/ilm/stop cluster:admin/ilm/operation_mode/get",
		"read_slm":                "cluster:admin/slm/get cluster:admin/slm/status cluster:admin/ilm/operation_mode/get",
		"manage_watcher":          "cluster:admin/xpack/watcher/* cluster:monitor/xpack/watcher/*",
		"manage_security":         security + "*",
		"manage_api_key":          security + "api_key/*",
		"manage_own_api_key":      security + "api_key/create " + security + "api_key/update " + security + "api_key/own",
		"grant_api_key":           security + "api_key/grant",
		"manage_service_account":  security + "service_account/*",
		"read_security":           security + "user/get " + security + "role/get " + security + "api_key/get " + security + "service_account/credential/get",
	}
	elasticIndexActions = map[string]string{
		"all":            "indices:*",
		"none":           "",
		"read":           "indices:data/read/* indices:admin/resolve/index",
		"write":          "indices:data/write/* " + autoPutMapping,
		"index":          bulkActions + "indices:data/write/index* indices:data/write/update*",
		"create":         bulkActions + "indices:data/write/index*",
		"create_doc":     bulkActions + "indices:data/write/index indices:data/write/index[* indices:data/write/index:op_type/create",
		"delete":         bulkActions + "indices:data/write/delete*",
		"manage":         "indices:admin/* indices:monitor/* indices:data/read/field_caps*",
		"monitor":        "indices:monitor/*",
		"maintenance":    "indices:admin/refresh* indices:admin/flush* indices:admin/synced_flush indices:admin/forcemerge*",
		"manage_ilm":     "indices:admin/ilm/*",
		"auto_configure": autoCreate + " " + autoPutMapping,
		"create_index":   "indices:admin/create indices:admin/data_stream/create " + autoCreate,
		"delete_index":   "indices:admin/delete indices:admin/data_stream/delete",
		"view_index_metadata": `indices:admin/get indices:admin/aliases/get indices:admin/mappings/get indices:admin/mappings/fields/get*
			indices:monitor/settings/get indices:admin/ilm/explain indices:admin/data_stream/get indices:admin/resolve/index
			indices:admin/validate/query* indices:data/read/field_caps*`,
	}
	openSearchActions = map[string]string{
		"unlimited":                      "*",
		"cluster_all":                    "cluster:*",
		"cluster_monitor":                "cluster:monitor/*",
		"cluster_composite_ops_ro":       openSearchMultiReads,
		"cluster_composite_ops":          openSearchMultiReads + "indices:data/write/bulk indices:data/write/reindex indices:admin/aliases*",
		"cluster_manage_index_templates": templateActions,
		"cluster_manage_pipelines":       pipelineActions,
		"indices_all":                    "indices:*",
		"indices_monitor":                "indices:monitor/*",
		"read":                           openSearchRead,
		"get":                            "indices:data/read/get* indices:data/read/mget*",
		"search":                         "indices:data/read/search* indices:data/read/msearch* indices:data/read/suggest* indices:admin/resolve/index",
		"write":                          openSearchWrite,
		"index":                          bulkActions + "indices:data/write/index* indices:data/write/update* indices:admin/mapping/put",
		"delete":                         "indices:data/write/delete*",
		"crud":                           openSearchRead + openSearchWrite,
		"data_access":                    openSearchRead + openSearchWrite + "indices:data/*",
		"create_index":                   "indices:admin/create indices:admin/mapping/put",
		"manage":                         "indices:admin/* indices:monitor/*",
		"manage_aliases":                 "indices:admin/aliases*",
		"manage_data_streams":            "indices:admin/data_stream/* indices:monitor/data_stream/stats",
	}
)

// The privileges that Elasticsearch knows besides, none of which allows a simulated call.
var (
	otherClusterPrivileges = strings.Fields(`cancel_task manage_behavioral_analytics manage_enrich manage_esql
		manage_inference manage_logstash_pipelines manage_ml manage_search_application manage_search_query_rules
		manage_search_synonyms manage_transform monitor_enrich monitor_esql monitor_inference monitor_ml
		monitor_transform post_behavioral_analytics_event`)
	otherIndexPrivileges = strings.Fields(`manage_data_stream_lifecycle`)
)

// Serverless lacks these.
var (
	statefulClusterPrivileges = strings.Fields(`create_snapshot cross_cluster_replication cross_cluster_search delegate_pki
		grant_api_key manage_autoscaling manage_ccr manage_ilm manage_oidc manage_rollup manage_saml manage_service_account
		manage_slm manage_token manage_user_profile manage_watcher monitor_rollup monitor_snapshot monitor_stats
		monitor_text_structure monitor_watcher read_ccr read_fleet_secrets read_ilm read_slm transport_client
		write_connector_secrets write_fleet_secrets`)
	statefulIndexPrivileges = strings.Fields(`cross_cluster_replication cross_cluster_replication_internal
		manage_follow_index manage_ilm manage_leader_index read_cross_cluster`)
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
	onTemplates := strings.HasPrefix(privilege, "indices:admin/template/") || strings.HasPrefix(privilege, "indices:admin/index_template/")
	return simulated || onTemplates || slices.Contains(other, privilege) || strings.HasPrefix(privilege, prefix)
}

// actions returns the patterns that a privilege stands for.
func (s *Server) actions(privilege string, onIndex bool) []string {
	table, fallback := elasticClusterActions, "cluster:other/"+privilege
	switch {
	case s.isOpenSearch():
		// OpenSearch takes an unknown name for an action, which then matches nothing.
		table, fallback = openSearchActions, privilege
	case strings.Contains(privilege, ":"):
		// Elasticsearch takes an action's name for a prefix.
		fallback = strings.TrimSuffix(privilege, "*") + "*"
	case onIndex:
		table, fallback = elasticIndexActions, "indices:admin/other/"+privilege
	}
	if patterns, listed := table[privilege]; listed {
		return strings.Fields(patterns)
	}
	return []string{fallback}
}
