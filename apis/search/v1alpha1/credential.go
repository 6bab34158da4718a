package v1alpha1

// A CredentialType says how an application logs in.
// +kubebuilder:validation:Enum=User;APIKey;ServiceToken;ClientCertificate;PassThrough;None
type CredentialType string

// The types of credential.
const (
	CredentialUser              CredentialType = "User"
	CredentialAPIKey            CredentialType = "APIKey"
	CredentialServiceToken      CredentialType = "ServiceToken"
	CredentialClientCertificate CredentialType = "ClientCertificate"
	CredentialPassThrough       CredentialType = "PassThrough"
	CredentialNone              CredentialType = "None"
)

// An IndexPrivilege is a right on indices, which is translated for each engine.
// +kubebuilder:validation:Enum=read;write;createIndex;manage;createDoc;autoConfigure;viewIndexMetadata;monitor;maintenance;all
type IndexPrivilege string

// The rights on indices.
const (
	PrivilegeRead              IndexPrivilege = "read"
	PrivilegeWrite             IndexPrivilege = "write"
	PrivilegeCreateIndex       IndexPrivilege = "createIndex"
	PrivilegeManage            IndexPrivilege = "manage"
	PrivilegeCreateDoc         IndexPrivilege = "createDoc"
	PrivilegeAutoConfigure     IndexPrivilege = "autoConfigure"
	PrivilegeViewIndexMetadata IndexPrivilege = "viewIndexMetadata"
	PrivilegeMonitorIndex      IndexPrivilege = "monitor"
	PrivilegeMaintenance       IndexPrivilege = "maintenance"
	PrivilegeAll               IndexPrivilege = "all"
)

// A Preset stands for the least rights that a known client needs.
// +kubebuilder:validation:Enum=Filebeat;Metricbeat;Heartbeat;Auditbeat;Packetbeat;Logstash;APMServer;StackMonitoring;AutoOps;FluentBit;OpenTelemetry;Jaeger
type Preset string

// The presets.
const (
	PresetFilebeat        Preset = "Filebeat"
	PresetMetricbeat      Preset = "Metricbeat"
	PresetHeartbeat       Preset = "Heartbeat"
	PresetAuditbeat       Preset = "Auditbeat"
	PresetPacketbeat      Preset = "Packetbeat"
	PresetLogstash        Preset = "Logstash"
	PresetAPMServer       Preset = "APMServer"
	PresetStackMonitoring Preset = "StackMonitoring"
	PresetAutoOps         Preset = "AutoOps"
	PresetFluentBit       Preset = "FluentBit"
	PresetOpenTelemetry   Preset = "OpenTelemetry"
	PresetJaeger          Preset = "Jaeger"
)

// PrivilegeMonitor is the one cluster privilege that is translated, and needs no escalate.
const PrivilegeMonitor = "monitor"

// Names are patterns, or the names of privileges or roles.
// +kubebuilder:validation:MaxItems=64
// +kubebuilder:validation:items:MinLength=1
// +kubebuilder:validation:items:MaxLength=255
type Names []string

// IndexRights are rights on some indices.
// +kubebuilder:validation:XValidation:rule="size(self.patterns) > 0",fieldPath=".patterns",message="name at least one index or pattern"
type IndexRights struct {
	// The names of the indices. A * matches any run of characters, as in team-a.*.
	Patterns Names `json:"patterns"`

	// What may be done on those indices, such as read, write or createIndex. The provider translates
	// each privilege for Elasticsearch or OpenSearch.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=10
	Privileges []IndexPrivilege `json:"privileges"`

	// Whether the patterns also match Elasticsearch's system indices. The default is false, and
	// OpenSearch does not support it.
	// +optional
	AllowRestrictedIndices bool `json:"allowRestrictedIndices,omitempty"`
}

// Rights are privileges on a cluster and on its indices.
type Rights struct {
	// The privileges on the cluster as a whole.
	// +optional
	Cluster []string `json:"cluster,omitempty"`

	// The indices, and the privileges on them.
	// +optional
	Indices []IndexRights `json:"indices,omitempty"`
}

// ApplicationRights are rights within Kibana.
// +kubebuilder:validation:XValidation:rule="size(self.privileges) > 0",fieldPath=".privileges",message="name at least one privilege"
type ApplicationRights struct {
	// The application that the privileges belong to. The default is kibana-.kibana.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Application string `json:"application,omitempty"`

	// The privileges within the application, such as feature_discover.read.
	Privileges Names `json:"privileges"`

	// Where the privileges apply, such as space:default. The default is everywhere.
	// +optional
	Resources Names `json:"resources,omitempty"`
}

// A Credential says how an application logs in, and what it may do. A User or an
// APIKey that asks for nothing gets monitor.
// +kubebuilder:validation:XValidation:rule="self.type in ['User', 'APIKey'] || !(has(self.indices) && size(self.indices) > 0 || has(self.cluster) && size(self.cluster) > 0 || has(self.applications) && size(self.applications) > 0)",message="only a User or an APIKey can be limited by indices, cluster or applications; remove them, or change the type"
// +kubebuilder:validation:XValidation:rule="self.type == 'User' || !has(self.roles) || size(self.roles) == 0",fieldPath=".roles",message="only a User can have roles; remove them, or change the type"
// +kubebuilder:validation:XValidation:rule="(self.type == 'ServiceToken') == has(self.serviceAccount)",message="a ServiceToken needs serviceAccount, such as elastic/kibana, and no other type takes it"
// +kubebuilder:validation:XValidation:rule="self.type == 'ClientCertificate' || !has(self.commonName)",fieldPath=".commonName",message="only a ClientCertificate takes it"
// +kubebuilder:validation:XValidation:rule="self.type in ['User', 'APIKey'] || !has(self.preset)",fieldPath=".preset",message="only a User or an APIKey takes a preset; remove it, or change the type"
// +kubebuilder:validation:XValidation:rule="has(self.preset) || !has(self.indexPrefix)",fieldPath=".indexPrefix",message="stands in for the indices of a preset; set preset, or list the rights under indices"
type Credential struct {
	// How the application logs in. User, the default, is a name and a password. APIKey and
	// ServiceToken are for Elasticsearch, and ClientCertificate is for OpenShift. PassThrough
	// publishes the target's own login, for a cluster that runs elsewhere or an APM Server. None
	// publishes only how to reach the target. An edit rotates the credential.
	// +optional
	// +kubebuilder:default=User
	Type CredentialType `json:"type,omitempty"`

	// A known client: Filebeat, Metricbeat, Heartbeat, Auditbeat, Packetbeat, Logstash, APMServer,
	// StackMonitoring, AutoOps, FluentBit, OpenTelemetry or Jaeger. The User or APIKey gets the least
	// rights that this client needs on its usual indices. The fields indices and cluster add to them.
	// +optional
	Preset Preset `json:"preset,omitempty"`

	// How the names of the client's indices begin, such as team-a.logs. It replaces the preset's usual
	// indices. You must also configure the client to write there. On a cluster in another namespace,
	// begin it with your namespace's name and a dot or an underscore. Any other prefix, such as
	// team-a-logs, needs a grant from the cluster's owner.
	// +optional
	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9.][-a-z0-9._]*$')",message="must be the start of an index's name, in small letters and with no *, as in team-a.logs"
	IndexPrefix string `json:"indexPrefix,omitempty"`

	// The indices that a User or an APIKey may use, and its privileges on them.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	Indices []IndexRights `json:"indices,omitempty"`

	// The privileges of a User or an APIKey on the cluster as a whole. The provider translates monitor
	// for each engine, and passes on any other name as you write it.
	// +optional
	Cluster Names `json:"cluster,omitempty"`

	// Roles to give a User. They must already exist in the cluster.
	// +optional
	Roles Names `json:"roles,omitempty"`

	// The rights of a User or an APIKey within Kibana. OpenSearch does not support them.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	Applications []ApplicationRights `json:"applications,omitempty"`

	// The Elasticsearch service account of a ServiceToken, such as elastic/kibana. It is required for
	// that type. An edit rotates the token.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[a-z0-9][-a-z0-9_]*/[a-z0-9][-a-z0-9_]*$`
	ServiceAccount string `json:"serviceAccount,omitempty"`

	// The common name of a ClientCertificate, from which OpenShift's Elasticsearch derives its rights.
	// The default is user.jaeger. An edit rotates the certificate.
	// +optional
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][-A-Za-z0-9._]{0,63}$`
	CommonName string `json:"commonName,omitempty"`
}
