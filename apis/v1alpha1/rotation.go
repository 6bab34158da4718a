package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Conditions that kinds with a credential add.
const (
	// TypeAuthorized is the outcome of the access review of a reference across namespaces.
	TypeAuthorized xpv2.ConditionType = "Authorized"
	// TypeRotated says whether the last rotation brought a new secret.
	TypeRotated xpv2.ConditionType = "Rotated"
	// TypeExpiring is there, and True, from when a credential is due for renewal until it is replaced.
	TypeExpiring xpv2.ConditionType = "Expiring"
	// TypeRevocationPending is there, and True, while a revocation is asked for and not confirmed.
	TypeRevocationPending xpv2.ConditionType = "RevocationPending"
)

// ReasonSameExpiry says that a rotation did not put off the end of a credential that expires.
const ReasonSameExpiry xpv2.ConditionReason = "SameExpiry"

// ReasonSameSecret says that a rotation brought the secret that the last credential had.
const ReasonSameSecret xpv2.ConditionReason = "SameSecret"

// A Duration is a Go duration that may also count days, as in 90m, 30d or 1d12h.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(d|h|m|s|ms|us|ns))+)$')",message="must be a duration such as 90m, 72h or 30d"
type Duration string

// Rotation says when a credential is replaced.
type Rotation struct {
	// The time from one rotation to the next, such as 30d or 12h. The minimum is 10s. By default there
	// is no schedule, and only a request, an edit, an expiry or the provider config's maxAge causes a
	// rotation.
	// +optional
	// +kubebuilder:validation:XValidation:rule="!self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(h|m|s|ms|us|ns))+)$') || duration(self) >= duration('10s')",message="must be at least 10s"
	Every Duration `json:"every,omitempty"`

	// How long the old credential stays valid after the Secret gets the new one. Allow enough time for
	// your pods to pick up the new Secret. The default is 1h.
	// +optional
	Overlap Duration `json:"overlap,omitempty"`

	// How long before its expiry the provider replaces a credential that expires, such as a
	// certificate. The default is a third of the credential's life.
	// +optional
	RenewBefore Duration `json:"renewBefore,omitempty"`

	// The times at which a scheduled rotation may begin. By default it may begin at any time. A
	// rotation that an expiry, an edit, an annotation or the provider config's maxAge causes does not
	// wait for a window.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Windows *[]Window `json:"windows,omitempty"`
}

// A Window is a span of time that recurs.
type Window struct {
	// When the window opens, as minute, hour, day, month and weekday, such as "0 9 * * MON-THU".
	// +kubebuilder:validation:MaxLength=128
	Cron string `json:"cron"`

	// How long the window stays open, such as 6h. The minimum is 1m.
	Duration Duration `json:"duration"`

	// The time zone of cron, such as Europe/Berlin. The default is UTC.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`
}

// CredentialObservation is the state of a published credential.
type CredentialObservation struct {
	// The ID of the credential that the Secret holds.
	ID string `json:"id,omitempty"`

	// The name of the Secret that the provider last wrote.
	SecretName string `json:"secretName,omitempty"`

	// A value that changes after the Secret's credentials do, and reveals nothing about them. Copy it
	// into a pod template's annotations to restart the pods at each change.
	SecretHash string `json:"secretHash,omitempty"`

	// When the credential was last replaced, and when it will be next.
	Rotation *RotationStatus `json:"rotation,omitempty"`

	// Whether pods still hold an older credential. It is present only if spec.forProvider.consumers is
	// set.
	Delivery *DeliveryStatus `json:"delivery,omitempty"`

	// The provider configs that have had access to a credential that may still exist, with the one
	// that was used last at the end. The annotation appstack.crossplane.io/revoke-before works on each.
	ProviderConfigs *[]UsedConfig `json:"providerConfigs,omitempty"`

	// A digest of the account in which the provider last reached the credentials. It confirms a
	// revocation only in that account.
	AccountDigest string `json:"accountDigest,omitempty"`
}

// UsedConfigs returns the items of ProviderConfigs, which is a pointer to keep the struct comparable.
func (o *CredentialObservation) UsedConfigs() []UsedConfig { return ptr.Deref(o.ProviderConfigs, nil) }

// A UsedConfig is a provider config through which the provider has reached a resource's credentials.
type UsedConfig struct {
	// The namespace of a ProviderConfig. A ClusterProviderConfig has none.
	Namespace string `json:"namespace,omitempty"`

	// The name of the config.
	Name string `json:"name"`

	// The config has had access to the credentials from before this time. The one in use has none.
	Until *metav1.Time `json:"until,omitempty"`
}

// Reference returns the config's kind and name.
func (u UsedConfig) Reference() *xpv2.ProviderConfigReference {
	if u.Namespace == "" {
		return &xpv2.ProviderConfigReference{Kind: ClusterProviderConfigKind, Name: u.Name}
	}
	return &xpv2.ProviderConfigReference{Kind: ProviderConfigKind, Name: u.Name}
}

// RotationStatus repeats the record on the Secret.
type RotationStatus struct {
	// When the Secret got its current credential.
	Last *metav1.Time `json:"last,omitempty"`

	// When the schedule replaces the current credential.
	Next *metav1.Time `json:"next,omitempty"`

	// When the current credential was issued.
	Issued *metav1.Time `json:"issued,omitempty"`

	// When the current credential expires, if it does.
	Expires *metav1.Time `json:"expires,omitempty"`

	// When the provider replaces a credential that expires. If the resource has no rotation, the
	// provider only warns from this time on.
	RenewAt *metav1.Time `json:"renewAt,omitempty"`

	// The credentials that have been replaced and are still valid.
	Retired []RetiredCredential `json:"retired,omitempty"`

	// The last value of the annotation appstack.crossplane.io/rotate that the provider carried out.
	HandledRotate string `json:"handledRotate,omitempty"`

	// The last value of the annotation appstack.crossplane.io/revoke that the provider carried out. It
	// is set once every older credential is confirmed gone.
	HandledRevoke string `json:"handledRevoke,omitempty"`

	// The latest time of the annotation appstack.crossplane.io/revoke-before for which every older
	// credential is confirmed gone.
	HandledRevokeBefore *metav1.Time `json:"handledRevokeBefore,omitempty"`

	// Digests of the values of the annotation appstack.crossplane.io/revoke, if there were several.
	// The provider uses them to recognize an old value that a restore brings back.
	Revocations string `json:"revocations,omitempty"`
}

// A RetiredCredential has been replaced, and stays valid until its overlap ends.
type RetiredCredential struct {
	// The ID of the credential.
	ID string `json:"id"`

	// When the credential was issued, if that is known.
	Issued *metav1.Time `json:"issued,omitempty"`

	// When the overlap ends and the provider revokes the credential. If spec.forProvider.consumers is
	// set, a pod that still holds the credential can delay that.
	RevokeAt metav1.Time `json:"revokeAt"`
}
