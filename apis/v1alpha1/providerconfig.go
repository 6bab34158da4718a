package v1alpha1

import (
	"path"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Settings are what both kinds of config hold. Each section is optional.
type Settings struct {
	// A name for this installation of the provider, such as prod-eu. The provider marks every external
	// resource with <ownerID>/<namespace>/<name>, and finds it again by that mark. Give each
	// installation that shares an account its own ownerID. It cannot change.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="ownerID is immutable, because it marks existing objects; create another config and move resources to it with the take-over-from annotation"
	OwnerID string `json:"ownerID"`

	// How to reach AWS. FargateProfiles need this section.
	// +optional
	AWS *AWS `json:"aws,omitempty"`

	// How to reach SAP BTP's Service Manager. ServiceInstances and ServiceBindings need this section.
	// +optional
	ServiceManager *ServiceManager `json:"serviceManager,omitempty"`

	// How to reach the Kubernetes cluster in which search clusters and meshes are installed.
	// SearchClusters, ControlPlanes and Associations to ECK's resources need this section.
	// +optional
	Kubernetes *Kubernetes `json:"kubernetes,omitempty"`

	// Limits on the credentials of every ServiceBinding and Association that uses this config.
	// +optional
	Rotation *RotationLimits `json:"rotation,omitempty"`
}

// ProviderConfigSpec is a tenant's own settings.
// +kubebuilder:validation:XValidation:rule="self.?aws.credentials.source.orValue('None') != 'InjectedIdentity' && self.?kubernetes.credentials.source.orValue('None') != 'InjectedIdentity'",message="a ProviderConfig cannot use the provider's own identity; use a Secret, or a ClusterProviderConfig"
// +kubebuilder:validation:XValidation:rule="!self.?aws.credentials.webIdentity.hasValue() || self.aws.credentials.webIdentity.?tokenConfig.source.orValue('None') == 'Secret'",message="a ProviderConfig cannot read the provider's token files; set webIdentity.tokenConfig.source to Secret, or use a ClusterProviderConfig"
// +kubebuilder:validation:XValidation:rule="[self.?aws.credentials.secretRef.__namespace__, self.?aws.credentials.webIdentity.tokenConfig.secretRef.__namespace__, self.?serviceManager.credentials.secretRef.__namespace__, self.?kubernetes.credentials.secretRef.__namespace__].all(n, !n.hasValue())",message="a ProviderConfig reads Secrets of its own namespace only; remove secretRef.namespace"
type ProviderConfigSpec struct {
	Settings `json:",inline"`
}

// ClusterProviderConfigSpec is settings that an administrator shares with namespaces.
// +kubebuilder:validation:XValidation:rule="[self.?aws.credentials.secretRef.name.hasValue() == self.?aws.credentials.secretRef.__namespace__.hasValue(), self.?aws.credentials.webIdentity.tokenConfig.secretRef.name.hasValue() == self.?aws.credentials.webIdentity.tokenConfig.secretRef.__namespace__.hasValue(), self.?serviceManager.credentials.secretRef.name.hasValue() == self.?serviceManager.credentials.secretRef.__namespace__.hasValue(), self.?kubernetes.credentials.secretRef.name.hasValue() == self.?kubernetes.credentials.secretRef.__namespace__.hasValue()].all(ok, ok)",message="a ClusterProviderConfig has no namespace of its own; set secretRef.namespace"
type ClusterProviderConfigSpec struct {
	Settings `json:",inline"`

	// The namespaces that may use this config. A * matches any run of characters. The default allows
	// all, and an empty list allows none. A namespace that you remove can still delete what it created.
	// +optional
	// +kubebuilder:validation:MaxItems=1024
	AllowedNamespaces []NamespacePattern `json:"allowedNamespaces,omitzero"`

	// The namespaces that may also adopt, observe or take over external resources that they did not
	// create, and install a mesh. They must be allowed too. By default no namespace is trusted.
	// +optional
	// +kubebuilder:validation:MaxItems=1024
	TrustedNamespaces []NamespacePattern `json:"trustedNamespaces,omitzero"`

	// Where the provider downloads Istio's releases from.
	// +optional
	Istio *Istio `json:"istio,omitempty"`
}

// A NamespacePattern is a namespace's name, in which * matches any run of characters.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[a-z0-9*-]+$`
type NamespacePattern string

// MatchesNamespace reports whether any of the patterns matches a namespace.
func MatchesNamespace(patterns []NamespacePattern, namespace string) bool {
	return slices.ContainsFunc(patterns, func(p NamespacePattern) bool {
		ok, err := path.Match(string(p), namespace)
		return ok && err == nil
	})
}

// A config's default status has a condition, because Argo CD calls a config healthy that has
// users and no conditions.

// +kubebuilder:object:root=true

// A ProviderConfig holds a team's own credentials for AWS, SAP's Service Manager or a Kubernetes
// cluster. Resources of the same namespace use it by naming it in providerConfigRef. It can read
// Secrets of that namespace only, and cannot use the provider's own identity.
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,provider,appstack}
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="OWNER-ID",type="string",JSONPath=".spec.ownerID"
// +kubebuilder:printcolumn:name="USERS",type="integer",JSONPath=".status.users"
// +kubebuilder:printcolumn:name="FAILING",type="string",JSONPath=".status.failing"
// +kubebuilder:printcolumn:name="EXPIRES",type="string",JSONPath=".status.expires"
// +kubebuilder:printcolumn:name="AWS",type="string",JSONPath=".status.aws.identity",priority=1
// +kubebuilder:printcolumn:name="SERVICE-MANAGER",type="string",JSONPath=".status.serviceManager.identity",priority=1
// +kubebuilder:printcolumn:name="KUBERNETES",type="string",JSONPath=".status.kubernetes.identity",priority=1
// +kubebuilder:printcolumn:name="MESSAGE",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].message",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="a config's name has at most 63 characters, because its usages carry it as a label"
type ProviderConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The credentials, and the limits on what resources may do with them.
	Spec ProviderConfigSpec `json:"spec"`

	// Whether the credentials work, and how many resources use this config.
	// +kubebuilder:default={"observedGeneration":-1,"conditions":{{"type":"Ready","status":"Unknown","reason":"Checking","message":"no provider has checked this config yet","lastTransitionTime":"1970-01-01T00:00:00Z"}}}
	Status ProviderConfigStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true

// ProviderConfigList is a list of ProviderConfigs.
type ProviderConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ProviderConfig `json:"items"`
}

// +kubebuilder:object:root=true

// A ClusterProviderConfig holds credentials for AWS, SAP's Service Manager or a Kubernetes
// cluster, which an administrator shares with namespaces. A resource uses the one named default
// unless its providerConfigRef names another.
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories={crossplane,provider,appstack}
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="OWNER-ID",type="string",JSONPath=".spec.ownerID"
// +kubebuilder:printcolumn:name="USERS",type="integer",JSONPath=".status.users"
// +kubebuilder:printcolumn:name="FAILING",type="string",JSONPath=".status.failing"
// +kubebuilder:printcolumn:name="EXPIRES",type="string",JSONPath=".status.expires"
// +kubebuilder:printcolumn:name="AWS",type="string",JSONPath=".status.aws.identity",priority=1
// +kubebuilder:printcolumn:name="SERVICE-MANAGER",type="string",JSONPath=".status.serviceManager.identity",priority=1
// +kubebuilder:printcolumn:name="KUBERNETES",type="string",JSONPath=".status.kubernetes.identity",priority=1
// +kubebuilder:printcolumn:name="MESSAGE",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].message",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="a config's name has at most 63 characters, because its usages carry it as a label"
type ClusterProviderConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The credentials, the namespaces that may use them, and the limits on what they may do.
	Spec ClusterProviderConfigSpec `json:"spec"`

	// Whether the credentials work, and how many resources use this config.
	// +kubebuilder:default={"observedGeneration":-1,"conditions":{{"type":"Ready","status":"Unknown","reason":"Checking","message":"no provider has checked this config yet","lastTransitionTime":"1970-01-01T00:00:00Z"}}}
	Status ProviderConfigStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true

// ClusterProviderConfigList is a list of ClusterProviderConfigs.
type ClusterProviderConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterProviderConfig `json:"items"`
}

// +kubebuilder:object:root=true

// A ProviderConfigUsage records that a resource uses a ProviderConfig or a ClusterProviderConfig.
// It keeps that config from being deleted. The provider creates it, so you do not write one.
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,provider}
// +kubebuilder:printcolumn:name="CONFIG-KIND",type="string",JSONPath=".providerConfigRef.kind"
// +kubebuilder:printcolumn:name="CONFIG-NAME",type="string",JSONPath=".providerConfigRef.name"
// +kubebuilder:printcolumn:name="RESOURCE-KIND",type="string",JSONPath=".resourceRef.kind"
// +kubebuilder:printcolumn:name="RESOURCE-NAME",type="string",JSONPath=".resourceRef.name"
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type ProviderConfigUsage struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	xpv2.TypedProviderConfigUsage `json:",inline"`
}

// +kubebuilder:object:root=true

// ProviderConfigUsageList is a list of ProviderConfigUsages.
type ProviderConfigUsageList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ProviderConfigUsage `json:"items"`
}
