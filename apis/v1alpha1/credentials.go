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
	// Namespace of the Secret. Required in a ClusterProviderConfig, and not allowed in
	// a ProviderConfig, which reads its own namespace.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`

	// Name of the Secret.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// Key within the Secret.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key,omitempty"`
}

// ServiceManager says how to reach SAP BTP's Service Manager.
type ServiceManager struct {
	// Credentials of a Service Manager OAuth client.
	Credentials ServiceManagerCredentials `json:"credentials"`

	// ClusterID is sent as the label _clusterid, which credentials made for SAP's
	// operator require. The default is the ownerID.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	ClusterID string `json:"clusterID,omitempty"`

	// AllowedPlans are those that an instance may have, as <offering>/<plan>. Omitted,
	// all are; an empty list allows none.
	// +optional
	// +kubebuilder:validation:MaxItems=1024
	AllowedPlans *[]NamePattern `json:"allowedPlans,omitempty"`
}

// ServiceManagerCredentials locate a Service Manager OAuth client.
type ServiceManagerCredentials struct {
	// Source of the credentials.
	// +kubebuilder:validation:Enum=Secret
	Source CredentialsSource `json:"source"`

	// SecretRef names a Secret with one key per field, in the spelling of SAP's
	// operator or of SAP itself; or, with key, one JSON service key.
	SecretRef SecretRef `json:"secretRef"`
}

// Kubernetes says how to reach a Kubernetes cluster.
type Kubernetes struct {
	// Credentials for the cluster.
	Credentials KubernetesCredentials `json:"credentials"`
}

// KubernetesCredentials locate a cluster and an identity in it.
// +kubebuilder:validation:XValidation:rule="self.source == 'Secret' ? self.?secretRef.key.hasValue() : !has(self.secretRef)",message="source Secret needs secretRef with a key, and no other source takes secretRef"
type KubernetesCredentials struct {
	// Source is InjectedIdentity for the provider's own cluster and identity, or
	// Secret for a kubeconfig.
	// +kubebuilder:validation:Enum=Secret;InjectedIdentity
	Source CredentialsSource `json:"source"`

	// SecretRef names the kubeconfig.
	// +optional
	SecretRef *SecretRef `json:"secretRef,omitempty"`
}

// Istio says where Istio's releases come from.
type Istio struct {
	// ReleaseURL is the address of a release archive, with {version} standing for
	// its version. The default is Istio's releases on GitHub.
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
