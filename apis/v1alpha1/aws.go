package v1alpha1

// AWS says how to reach AWS.
type AWS struct {
	// The identity with which the provider logs in to AWS.
	Credentials AWSCredentials `json:"credentials"`

	// Roles to assume after logging in. The provider assumes them in order, each with the one before
	// it, and calls EKS with the last.
	// +optional
	// +kubebuilder:validation:MaxItems=8
	AssumeRoleChain []AssumeRole `json:"assumeRoleChain,omitempty"`

	// An address to use in place of AWS's own for every call, including those to STS.
	// +optional
	Endpoint *AWSEndpoint `json:"endpoint,omitempty"`

	// Tags to put on every Fargate profile that uses this config. A resource's own tag with the same
	// key wins.
	// +optional
	DefaultTags AWSTags `json:"defaultTags,omitempty"`

	// The region in which the provider asks STS whether the credentials work. The default is the
	// region of a profile that uses this config, or else one in the roles' partition.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^[a-z]+(-[a-z]+)+-[0-9]+$`
	CheckRegion string `json:"checkRegion,omitempty"`

	// The EKS clusters that a FargateProfile may belong to, as <region>/<cluster>. The default allows
	// all, and an empty list allows none. A profile that already runs in another cluster stays, with a
	// warning.
	// +optional
	// +kubebuilder:validation:MaxItems=1024
	AllowedClusters []NamePattern `json:"allowedClusters,omitzero"`

	// The pod execution roles that a FargateProfile may have. The default allows all, and an empty
	// list allows none. A profile that already has another role keeps it, with a warning.
	// +optional
	// +kubebuilder:validation:MaxItems=1024
	AllowedRoles []RolePattern `json:"allowedRoles,omitzero"`

	// Which pods a FargateProfile may select. Any, the default, allows all namespaces. OwnNamespace
	// allows only the resource's own namespace.
	// +optional
	Selectors SelectorScope `json:"selectors,omitempty"`
}

// AWSCredentials locate an AWS identity.
// +kubebuilder:validation:XValidation:rule="self.source == 'Secret' ? self.?secretRef.key.hasValue() : !has(self.secretRef)",message="source Secret needs secretRef with a key, and no other source takes secretRef"
// +kubebuilder:validation:XValidation:rule="(self.source == 'WebIdentity') == has(self.webIdentity)",message="source WebIdentity needs webIdentity, and no other source takes it"
type AWSCredentials struct {
	// Where the credentials come from. Secret reads access keys. InjectedIdentity is the provider's
	// own identity, from IRSA or Pod Identity, which only a ClusterProviderConfig may use. WebIdentity
	// exchanges an OIDC token for a role.
	// +kubebuilder:validation:Enum=Secret;InjectedIdentity;WebIdentity
	Source CredentialsSource `json:"source"`

	// The Secret and key that hold the access keys, for the source Secret. The value can be an AWS
	// credentials file, lines that set the AWS variables, the AWS CLI's JSON or the console's CSV.
	// +optional
	SecretRef *SecretRef `json:"secretRef,omitempty"`

	// The section to read from a credentials file. The default is the section named default, or else
	// the only one that holds keys.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Profile string `json:"profile,omitempty"`

	// The role and the token, for the source WebIdentity.
	// +optional
	WebIdentity *WebIdentity `json:"webIdentity,omitempty"`
}

// WebIdentity exchanges an OIDC token for a role.
type WebIdentity struct {
	// The ARN of the role to assume with the token.
	RoleARN RoleARN `json:"roleARN"`

	// The name of the session, as CloudTrail shows it. The default is provider-appstack.
	// +optional
	// +kubebuilder:validation:Pattern=`^[\w+=,.@-]{2,64}$`
	RoleSessionName string `json:"roleSessionName,omitempty"`

	// Where the OIDC token is. The default is the file that AWS_WEB_IDENTITY_TOKEN_FILE names in the
	// provider's pod. A ProviderConfig must name a Secret.
	// +optional
	TokenConfig *TokenConfig `json:"tokenConfig,omitempty"`
}

// TokenConfig locates an OIDC token.
// +kubebuilder:validation:XValidation:rule="self.source == 'Secret' ? self.?secretRef.key.hasValue() && !has(self.fs) : has(self.fs) && !has(self.secretRef)",message="source Secret takes secretRef with a key, and source Filesystem takes fs"
type TokenConfig struct {
	// Where the token comes from: Secret, or Filesystem for a file in the provider's pod.
	// +kubebuilder:validation:Enum=Secret;Filesystem
	Source CredentialsSource `json:"source"`

	// The Secret and key that hold the token, for the source Secret.
	// +optional
	SecretRef *SecretRef `json:"secretRef,omitempty"`

	// The file that holds the token, for the source Filesystem.
	// +optional
	Fs *File `json:"fs,omitempty"`
}

// A File is a file in the provider's pod.
type File struct {
	// The path of the file in the provider's pod.
	// +kubebuilder:validation:MinLength=1
	Path string `json:"path"`
}

// AssumeRole is one role of the chain.
type AssumeRole struct {
	// The ARN of the role to assume.
	RoleARN RoleARN `json:"roleARN"`

	// The external ID to send, if the role's trust policy demands one.
	// +optional
	// +kubebuilder:validation:MaxLength=1224
	ExternalID string `json:"externalID,omitempty"`

	// Tags for the role's session. They need the permission sts:TagSession.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []SessionTag `json:"tags,omitempty"`

	// The keys of the session tags that pass on to later roles of the chain.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	TransitiveTagKeys []string `json:"transitiveTagKeys,omitempty"`
}

// A SessionTag is a tag on an assumed role's session.
type SessionTag struct {
	// The key of the tag.
	Key string `json:"key"`

	// The value of the tag.
	Value string `json:"value"`
}

// AWSEndpoint is an address that replaces AWS's own.
type AWSEndpoint struct {
	// The http or https URL of the endpoint, such as http://127.0.0.1:4566.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/?#@ ]+(/[^?# ]*)?$')",message="must be an http or https URL with no user, query or fragment"
	URL string `json:"url"`
}

// A RoleARN is the ARN of an IAM role, in any partition.
// +kubebuilder:validation:MaxLength=2048
// +kubebuilder:validation:Pattern=`^arn:aws[a-z-]*:iam::[0-9]{12}:role/[!-~]+$`
type RoleARN string

// AWSTags are tags on an AWS object. AWS allows 50, of which the provider uses two.
// +kubebuilder:validation:MaxProperties=48
// +kubebuilder:validation:XValidation:rule="self.all(k, size(k) >= 1 && size(k) <= 128)",message="a tag's key has 1 to 128 characters"
// +kubebuilder:validation:XValidation:rule="self.all(k, !k.matches('^(?i)aws:') && !self[k].matches('^(?i)aws:'))",message="the prefix aws: is reserved by AWS for keys and values; leave such tags out, they stay in place"
// +kubebuilder:validation:XValidation:rule="self.all(k, !k.matches('^(?i)appstack[.]crossplane[.]io/'))",message="the prefix appstack.crossplane.io/ is reserved for the provider's own tags"
type AWSTags map[string]AWSTagValue

// An AWSTagValue is the value of a tag.
// +kubebuilder:validation:MaxLength=256
type AWSTagValue string
