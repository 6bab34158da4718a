package operator

import (
	"cmp"
	"slices"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
)

// A preset is the least that a client needs, once its templates, policies and dashboards are set up.
type preset struct {
	cluster []string
	// indices begins with the client's usual ones, for which an indexPrefix stands in.
	indices []v1alpha1.IndexRights
	// afterPrefix is what the client puts after a prefix, if not just anything.
	afterPrefix string
	// elasticsearchOnly marks a client that works with neither OpenSearch nor serverless.
	elasticsearchOnly bool
}

// An API key's stamp has a digest of its rights, so a change here rotates the keys with that preset.
var presets = map[v1alpha1.Preset]preset{
	v1alpha1.PresetFilebeat:   shipper([]string{monitor, readILM, readPipeline}, "filebeat-*"),
	v1alpha1.PresetMetricbeat: shipper([]string{monitor, readILM}, "metricbeat-*"),
	v1alpha1.PresetHeartbeat:  shipper([]string{monitor, readILM}, "heartbeat-*"),
	v1alpha1.PresetAuditbeat:  shipper([]string{monitor, readILM}, "auditbeat-*"),
	v1alpha1.PresetPacketbeat: shipper([]string{monitor, readILM}, "packetbeat-*"),
	v1alpha1.PresetFluentBit:  shipper(nil, "fluent-bit*"),
	// The Collector's exporter for OpenSearch puts ss4o_ before the names.
	v1alpha1.PresetOpenTelemetry: shipper(nil, "logs-*-*", "metrics-*-*", "traces-*-*", "ss4o_*"),
	// Outside data streams, Logstash asks for its rollover alias and its policy before it writes.
	v1alpha1.PresetLogstash: {
		cluster: []string{monitor, readILM},
		indices: []v1alpha1.IndexRights{
			rightsOn([]string{"logs-*", "metrics-*", "synthetics-*", "traces-*", "logstash", "logstash-*", "ecs-logstash", "ecs-logstash-*"},
				v1alpha1.PrivilegeCreateDoc, v1alpha1.PrivilegeAutoConfigure, v1alpha1.PrivilegeViewIndexMetadata),
		},
	},
	v1alpha1.PresetJaeger: {
		cluster: []string{monitor, manageTemplates},
		indices: []v1alpha1.IndexRights{
			rightsOn([]string{"jaeger-*"}, v1alpha1.PrivilegeCreateIndex, v1alpha1.PrivilegeWrite, v1alpha1.PrivilegeRead),
		},
		afterPrefix: "-jaeger-*",
	},
	v1alpha1.PresetAPMServer: {
		cluster: []string{monitor},
		indices: []v1alpha1.IndexRights{
			rightsOn([]string{"traces-apm*", "metrics-apm*", "logs-apm*"}, v1alpha1.PrivilegeCreateDoc, v1alpha1.PrivilegeAutoConfigure),
			rightsOn([]string{"traces-apm.sampled-*"}, v1alpha1.PrivilegeMaintenance, v1alpha1.PrivilegeMonitorIndex, v1alpha1.PrivilegeRead),
			restricted(rightsOn([]string{".apm-agent-configuration", ".apm-source-map"}, v1alpha1.PrivilegeRead)),
		},
		elasticsearchOnly: true,
	},
	// The Beats beside a watched cluster load their own templates, policies, pipelines and data streams.
	v1alpha1.PresetStackMonitoring: {
		cluster: []string{monitor, manageTemplates, "manage_ingest_pipelines", "manage_ilm"},
		indices: []v1alpha1.IndexRights{
			rightsOn([]string{"metricbeat-*", "filebeat-*", "logs-elastic*"},
				v1alpha1.PrivilegeCreateDoc, v1alpha1.PrivilegeAutoConfigure, v1alpha1.PrivilegeCreateIndex, v1alpha1.PrivilegeViewIndexMetadata),
			rightsOn([]string{".monitoring-*"}, v1alpha1.PrivilegeCreateDoc, v1alpha1.PrivilegeAutoConfigure),
		},
		elasticsearchOnly: true,
	},
	v1alpha1.PresetAutoOps: {
		cluster: []string{monitor, readILM, "read_slm"},
		indices: []v1alpha1.IndexRights{
			restricted(rightsOn([]string{"*"}, v1alpha1.PrivilegeMonitorIndex, v1alpha1.PrivilegeViewIndexMetadata)),
		},
		elasticsearchOnly: true,
	},
}

// shipper returns the preset of a client that only adds documents.
func shipper(cluster []string, patterns ...string) preset {
	return preset{cluster: cluster, indices: []v1alpha1.IndexRights{rightsOn(patterns, v1alpha1.PrivilegeCreateDoc, v1alpha1.PrivilegeAutoConfigure)}}
}

func rightsOn(patterns []string, privileges ...v1alpha1.IndexPrivilege) v1alpha1.IndexRights {
	return v1alpha1.IndexRights{Patterns: patterns, Privileges: privileges}
}

func restricted(rights v1alpha1.IndexRights) v1alpha1.IndexRights {
	rights.AllowRestrictedIndices = true
	return rights
}

// presetRights returns a preset's rights, by Elasticsearch's names. Without a preset there are none.
func presetRights(name v1alpha1.Preset, indexPrefix string) v1alpha1.Rights {
	p, known := presets[name]
	rights := v1alpha1.Rights{Cluster: slices.Clone(p.cluster), Indices: slices.Clone(p.indices)}
	if known && indexPrefix != "" {
		rights.Indices[0] = rightsOn([]string{indexPrefix + cmp.Or(p.afterPrefix, "*")}, p.indices[0].Privileges...)
	}
	return rights
}
