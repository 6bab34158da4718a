package v1alpha1

// A CredentialsSource says where credentials come from. No source falls back to another.
type CredentialsSource string

// The sources of credentials.
const (
	SourceSecret           CredentialsSource = "Secret"
	SourceInjectedIdentity CredentialsSource = "InjectedIdentity"
	SourceWebIdentity      CredentialsSource = "WebIdentity"
	SourceFilesystem       CredentialsSource = "Filesystem"
)

// A SecretRef names a Secret, and usually one of its keys.
type SecretRef struct {
	// The namespace of the Secret. It is required in a ClusterProviderConfig. Leave it out in a
	// ProviderConfig, which reads only its own namespace.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`

	// The name of the Secret.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// The key of the Secret that holds the value. It is required, except for Service Manager's
	// credentials.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key,omitempty"`
}

// ServiceManager says how to reach SAP BTP's Service Manager.
type ServiceManager struct {
	// The OAuth client with which the provider logs in to Service Manager.
	Credentials ServiceManagerCredentials `json:"credentials"`

	// The value of the label _clusterid on instances and bindings. Credentials that were made for
	// SAP's operator require that label. The default is the ownerID.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	ClusterID string `json:"clusterID,omitempty"`

	// The plans that a ServiceInstance may have, as <offering>/<plan>, such as xsuaa/application. The
	// default allows all, and an empty list allows none. An instance that already runs another plan
	// keeps it, with a warning.
	// +optional
	// +kubebuilder:validation:MaxItems=1024
	AllowedPlans *[]NamePattern `json:"allowedPlans,omitempty"`
}

// ServiceManagerCredentials locate a Service Manager OAuth client.
type ServiceManagerCredentials struct {
	// Where the credentials come from. The only source is Secret.
	// +kubebuilder:validation:Enum=Secret
	Source CredentialsSource `json:"source"`

	// The Secret that holds the credentials. It can have one key for each field, such as clientid and
	// sm_url, or one JSON service key. Set key if the service key is one of several keys.
	SecretRef SecretRef `json:"secretRef"`
}

// Kubernetes says how to reach a Kubernetes cluster.
type Kubernetes struct {
	// The cluster, and the identity with which the provider acts in it.
	Credentials KubernetesCredentials `json:"credentials"`
}

// KubernetesCredentials locate a cluster and an identity in it.
// +kubebuilder:validation:XValidation:rule="self.source == 'Secret' ? self.?secretRef.key.hasValue() : !has(self.secretRef)",message="source Secret needs secretRef with a key, and no other source takes secretRef"
type KubernetesCredentials struct {
	// Where the credentials come from. InjectedIdentity is the provider's own cluster and
	// ServiceAccount, which only a ClusterProviderConfig may use. Secret is a kubeconfig.
	// +kubebuilder:validation:Enum=Secret;InjectedIdentity
	Source CredentialsSource `json:"source"`

	// The Secret and key that hold the kubeconfig, for the source Secret. It needs an https server,
	// and a token or a client certificate. It may not name a command, an auth plugin, a file or a
	// proxy.
	// +optional
	SecretRef *SecretRef `json:"secretRef,omitempty"`
}

// Istio says where Istio's releases come from.
type Istio struct {
	// The address of a release archive, with {version} in place of the version. Set it to use a
	// mirror. The default is Istio's releases on GitHub.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	ReleaseURL string `json:"releaseURL,omitempty"`
}

// SecretRefs returns every Secret that the settings name.
func (s *Settings) SecretRefs() []SecretRef {
	var refs []SecretRef
	add := func(ref *SecretRef) {
		if ref != nil {
			refs = append(refs, *ref)
		}
	}
	if s.AWS != nil {
		add(s.AWS.Credentials.SecretRef)
		if web := s.AWS.Credentials.WebIdentity; web != nil && web.TokenConfig != nil {
			add(web.TokenConfig.SecretRef)
		}
	}
	if s.ServiceManager != nil {
		add(&s.ServiceManager.Credentials.SecretRef)
	}
	if s.Kubernetes != nil {
		add(s.Kubernetes.Credentials.SecretRef)
	}
	return refs
}
