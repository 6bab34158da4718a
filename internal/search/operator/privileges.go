package operator

import (
	"slices"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
)

// The cluster privileges that presets use, by Elasticsearch's names.
const (
	monitor = v1alpha1.PrivilegeMonitor
	readILM = "read_ilm"
	// readPipeline is narrower than read_pipeline, which also runs any pipeline that it is sent.
	readPipeline    = "cluster:admin/ingest/pipeline/get"
	manageTemplates = "manage_index_templates"
	// readVersion allows GET / on both engines, which clients send at their start.
	readVersion = "cluster:monitor/main"
)

const (
	openSearchMonitor = "cluster_monitor"
	clearScroll       = "indices:data/read/scroll/clear"
)

// An indexPrivilege is what one of the API's index privileges means.
type indexPrivilege struct {
	elastic    string
	openSearch []string
	// openSearchCluster is needed too, since OpenSearch checks a request for several indices at the cluster's level first.
	openSearchCluster []string
	// partOf is a wider privilege that allows all that this one does, on both engines.
	partOf v1alpha1.IndexPrivilege
}

var indexPrivileges = map[v1alpha1.IndexPrivilege]indexPrivilege{
	v1alpha1.PrivilegeAll: {
		elastic:           "all",
		openSearch:        []string{"indices_all"},
		openSearchCluster: []string{"cluster_composite_ops", clearScroll},
	},
	v1alpha1.PrivilegeRead: {
		elastic:           "read",
		openSearch:        []string{"read"},
		openSearchCluster: []string{"cluster_composite_ops_ro", clearScroll},
		partOf:            v1alpha1.PrivilegeAll,
	},
	v1alpha1.PrivilegeWrite: {
		elastic:           "write",
		openSearch:        []string{"write"},
		openSearchCluster: []string{"cluster_composite_ops"},
		partOf:            v1alpha1.PrivilegeAll,
	},
	v1alpha1.PrivilegeCreateDoc: {
		elastic:           "create_doc",
		openSearch:        []string{"indices:data/write/bulk*", "indices:data/write/index"},
		openSearchCluster: []string{"indices:data/write/bulk"},
		partOf:            v1alpha1.PrivilegeWrite,
	},
	v1alpha1.PrivilegeManage: {
		elastic:    "manage",
		openSearch: []string{"manage"},
		partOf:     v1alpha1.PrivilegeAll,
	},
	v1alpha1.PrivilegeCreateIndex: {
		elastic:    "create_index",
		openSearch: []string{"create_index"},
		partOf:     v1alpha1.PrivilegeManage,
	},
	// OpenSearch checks an automatic creation or mapping update like an explicit one.
	v1alpha1.PrivilegeAutoConfigure: {
		elastic:    "auto_configure",
		openSearch: []string{"create_index"},
		partOf:     v1alpha1.PrivilegeManage,
	},
	v1alpha1.PrivilegeViewIndexMetadata: {
		elastic: "view_index_metadata",
		openSearch: []string{
			"indices:admin/aliases/get", "indices:admin/data_stream/get", "indices:admin/get", "indices:admin/mappings/fields/get*",
			"indices:admin/mappings/get", "indices:admin/resolve/index", "indices:monitor/settings/get",
		},
		partOf: v1alpha1.PrivilegeManage,
	},
	v1alpha1.PrivilegeMonitorIndex: {
		elastic:    "monitor",
		openSearch: []string{"indices_monitor"},
		partOf:     v1alpha1.PrivilegeManage,
	},
	v1alpha1.PrivilegeMaintenance: {
		elastic:    "maintenance",
		openSearch: []string{"indices:admin/flush*", "indices:admin/forcemerge*", "indices:admin/refresh*"},
		partOf:     v1alpha1.PrivilegeManage,
	},
}

// holds reports whether some privileges include another. They include none that this version does not know.
func holds(held []v1alpha1.IndexPrivilege, wanted v1alpha1.IndexPrivilege) bool {
	privilege, known := indexPrivileges[wanted]
	return known && (slices.Contains(held, wanted) || holds(held, privilege.partOf))
}

// presetPrivileges has the names of a preset's cluster privileges where they differ from
// Elasticsearch's. An empty name says that the engine has no such feature.
var presetPrivileges = map[Engine]map[string]string{
	// Serverless takes no names of actions.
	Serverless: {readILM: "", readPipeline: "read_pipeline", readVersion: monitor},
	OpenSearch: {
		monitor:         openSearchMonitor,
		readILM:         "",
		manageTemplates: "cluster_manage_index_templates",
	},
}
