package v1alpha1

// AWS says how to reach AWS.
type AWS struct {
	// Credentials are the identity that the provider starts from.
	Credentials AWSCredentials `json:"credentials"`

	// AssumeRoleChain lists roles to assume in order, each with the one before it.
	// +optional
	// +kubebuilder:validation:MaxItems=8
	AssumeRoleChain []AssumeRole `json:"assumeRoleChain,omitempty"`

	// Endpoint replaces AWS's own address for every call, STS included.
	// +optional
	Endpoint *AWSEndpoint `json:"endpoint,omitempty"`

	// DefaultTags are put on every object. A resource's own tag of the same key wins.
	// +optional
	DefaultTags AWSTags `json:"defaultTags,omitempty"`

	// CheckRegion is the region in which STS is asked whether the credentials work. The
	// default is that of a profile under this config, or else one that fits the partition.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^[a-z]+(-[a-z]+)+-[0-9]+$`
	CheckRegion string `json:"checkRegion,omitempty"`

	// AllowedClusters are those that a profile may belong to, as <region>/<cluster>.
	// Omitted, all are; an empty list allows none.
	// +optional
	// +kubebuilder:validation:MaxItems=1024
	AllowedClusters []NamePattern `json:"allowedClusters,omitzero"`

	// AllowedRoles are the pod execution roles that a profile may have. Omitted, all
	// are; an empty list allows none.
	// +optional
	// +kubebuilder:validation:MaxItems=1024
	AllowedRoles []RolePattern `json:"allowedRoles,omitzero"`

	// Selectors is OwnNamespace if a profile may select only the pods of its own
	// namespace. The default is Any.
	// +optional
	Selectors SelectorScope `json:"selectors,omitempty"`
}

// AWSCredentials locate an AWS identity.
// +kubebuilder:validation:XValidation:rule="self.source == 'Secret' ? self.?secretRef.key.hasValue() : !has(self.secretRef)",message="source Secret needs secretRef with a key, and no other source takes secretRef"
// +kubebuilder:validation:XValidation:rule="(self.source == 'WebIdentity') == has(self.webIdentity)",message="source WebIdentity needs webIdentity, and no other source takes it"
type AWSCredentials struct {
	// Source is Secret for access keys, InjectedIdentity for the provider's own
	// identity (IRSA or Pod Identity), or WebIdentity to exchange an OIDC token.
	// +kubebuilder:validation:Enum=Secret;InjectedIdentity;WebIdentity
	Source CredentialsSource `json:"source"`

	// SecretRef names the access keys: an AWS credentials file, lines that set the
	// AWS_* variables, or the JSON that the AWS CLI prints.
	// +optional
	SecretRef *SecretRef `json:"secretRef,omitempty"`

	// Profile is the section to read from a credentials file. Omitted, it is
	// default, or else the only section that holds keys.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Profile string `json:"profile,omitempty"`

	// WebIdentity names the role and the token for the source WebIdentity.
	// +optional
	WebIdentity *WebIdentity `json:"webIdentity,omitempty"`
}

// WebIdentity exchanges an OIDC token for a role.
type WebIdentity struct {
	// RoleARN is the role to assume.
	RoleARN RoleARN `json:"roleARN"`

	// RoleSessionName appears in CloudTrail. The default is provider-appstack.
	// +optional
	// +kubebuilder:validation:Pattern=`^[\w+=,.@-]{2,64}$`
	RoleSessionName string `json:"roleSessionName,omitempty"`

	// TokenConfig locates the token. Omitted, it is the file that the provider's
	// AWS_WEB_IDENTITY_TOKEN_FILE names.
	// +optional
	TokenConfig *TokenConfig `json:"tokenConfig,omitempty"`
}

// TokenConfig locates an OIDC token.
// +kubebuilder:validation:XValidation:rule="self.source == 'Secret' ? self.?secretRef.key.hasValue() && !has(self.fs) : has(self.fs) && !has(self.secretRef)",message="source Secret takes secretRef with a key, and source Filesystem takes fs"
type TokenConfig struct {
	// Source is Secret, or Filesystem for a file in the provider's pod.
	// +kubebuilder:validation:Enum=Secret;Filesystem
	Source CredentialsSource `json:"source"`

	// SecretRef names the token.
	// +optional
	SecretRef *SecretRef `json:"secretRef,omitempty"`

	// Fs names the token's file.
	// +optional
	Fs *File `json:"fs,omitempty"`
}

// A File is a file in the provider's pod.
type File struct {
	// Path of the file.
	// +kubebuilder:validation:MinLength=1
	Path string `json:"path"`
}

// AssumeRole is one hop of a role chain.
type AssumeRole struct {
	// RoleARN is the role to assume.
	RoleARN RoleARN `json:"roleARN"`

	// ExternalID is sent when the role's trust policy demands one.
	// +optional
	// +kubebuilder:validation:MaxLength=1224
	ExternalID string `json:"externalID,omitempty"`

	// Tags are session tags. They need the permission sts:TagSession.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []SessionTag `json:"tags,omitempty"`

	// TransitiveTagKeys are the session tags that pass on to later hops.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	TransitiveTagKeys []string `json:"transitiveTagKeys,omitempty"`
}

// A SessionTag is a tag on an assumed role's session.
type SessionTag struct {
	// Key of the tag.
	Key string `json:"key"`

	// Value of the tag.
	Value string `json:"value"`
}

// AWSEndpoint is an address that replaces AWS's own.
type AWSEndpoint struct {
	// URL of the endpoint, such as http://127.0.0.1:4566.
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
