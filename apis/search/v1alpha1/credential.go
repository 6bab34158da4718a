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
	// Patterns name the indices. A * matches any run of characters.
	Patterns Names `json:"patterns"`

	// Privileges on those indices.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=10
	Privileges []IndexPrivilege `json:"privileges"`

	// AllowRestrictedIndices lets the patterns match Elasticsearch's system indices too.
	// +optional
	AllowRestrictedIndices bool `json:"allowRestrictedIndices,omitempty"`
}

// Rights are privileges on a cluster and on its indices.
type Rights struct {
	// Cluster privileges.
	// +optional
	Cluster []string `json:"cluster,omitempty"`

	// Indices, and the privileges on them.
	// +optional
	Indices []IndexRights `json:"indices,omitempty"`
}

// ApplicationRights are rights within Kibana.
// +kubebuilder:validation:XValidation:rule="size(self.privileges) > 0",fieldPath=".privileges",message="name at least one privilege"
type ApplicationRights struct {
	// Application is kibana-.kibana by default.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Application string `json:"application,omitempty"`

	// Privileges such as feature_discover.read.
	Privileges Names `json:"privileges"`

	// Resources such as space:default. The default is all.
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
	// Type of the credential. PassThrough publishes the login of a cluster that is run
	// elsewhere, and None publishes only how to reach the cluster. An edit replaces the credential.
	// +optional
	// +kubebuilder:default=User
	Type CredentialType `json:"type,omitempty"`

	// Preset gives the least rights that a known client needs. The rights below are added to it.
	// +optional
	Preset Preset `json:"preset,omitempty"`

	// IndexPrefix stands in for the preset's usual indices. The client must be told to use it.
	// +optional
	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9.][-a-z0-9._]*$')",message="must be the start of an index's name, in small letters and with no *, as in team-a.logs"
	IndexPrefix string `json:"indexPrefix,omitempty"`

	// Indices that it may use.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	Indices []IndexRights `json:"indices,omitempty"`

	// Cluster privileges: monitor, or the engine's own names.
	// +optional
	Cluster Names `json:"cluster,omitempty"`

	// Roles that the cluster already has.
	// +optional
	Roles Names `json:"roles,omitempty"`

	// Applications are rights within Kibana.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	Applications []ApplicationRights `json:"applications,omitempty"`

	// ServiceAccount of a ServiceToken, such as elastic/kibana.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[a-z0-9][-a-z0-9_]*/[a-z0-9][-a-z0-9_]*$`
	ServiceAccount string `json:"serviceAccount,omitempty"`

	// CommonName of a ClientCertificate, which OpenShift's image maps to rights. The
	// default is user.jaeger.
	// +optional
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][-A-Za-z0-9._]{0,63}$`
	CommonName string `json:"commonName,omitempty"`
}
