package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	// Every is the time from one switch of the Secret to the next, at least 10s.
	// Omitted, the credential is replaced only on request or on an edit.
	// +optional
	// +kubebuilder:validation:XValidation:rule="!self.matches('^(0|([0-9]{1,6}([.][0-9]+)?(h|m|s|ms|us|ns))+)$') || duration(self) >= duration('10s')",message="must be at least 10s"
	Every Duration `json:"every,omitempty"`

	// Overlap is how long a replaced credential stays valid, counted from the
	// switch. The default is 1h.
	// +optional
	Overlap Duration `json:"overlap,omitempty"`

	// RenewBefore is how long before its end a credential that expires by itself is
	// replaced. The default is a third of its life.
	// +optional
	RenewBefore Duration `json:"renewBefore,omitempty"`

	// Windows are the times at which a scheduled rotation may begin. An expiry, an edit
	// and an annotation do not wait for one. Omitted, that is any time.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Windows *[]Window `json:"windows,omitempty"`
}

// A Window is a span of time that recurs.
type Window struct {
	// Cron says when it opens, as minute, hour, day, month and weekday: "0 9 * * MON-THU".
	// +kubebuilder:validation:MaxLength=128
	Cron string `json:"cron"`

	// Duration is how long it stays open, at least 1m.
	Duration Duration `json:"duration"`

	// TimeZone of the cron, such as Europe/Berlin. The default is UTC.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`
}

// CredentialObservation is the state of a published credential.
type CredentialObservation struct {
	// ID of the credential that the Secret holds.
	ID string `json:"id,omitempty"`

	// SecretName is the Secret that was last written.
	SecretName string `json:"secretName,omitempty"`

	// SecretHash changes after the Secret's credentials do. Put it in a pod
	// template to roll the pods then.
	SecretHash string `json:"secretHash,omitempty"`

	// Rotation says when the credential was replaced, and will be.
	Rotation *RotationStatus `json:"rotation,omitempty"`

	// Delivery says how far the credential has reached the pods. It needs consumers in the spec.
	Delivery *DeliveryStatus `json:"delivery,omitempty"`
}

// RotationStatus repeats the record on the Secret.
type RotationStatus struct {
	// Last is when the Secret switched to its credential.
	Last *metav1.Time `json:"last,omitempty"`

	// Next is when the schedule replaces it.
	Next *metav1.Time `json:"next,omitempty"`

	// Issued is when the credential was issued.
	Issued *metav1.Time `json:"issued,omitempty"`

	// Expires is when the credential ends by itself, if it does.
	Expires *metav1.Time `json:"expires,omitempty"`

	// RenewAt is when such a credential is replaced, or without a rotation, is warned of.
	RenewAt *metav1.Time `json:"renewAt,omitempty"`

	// Retired are the replaced credentials that are still valid.
	Retired []RetiredCredential `json:"retired,omitempty"`

	// HandledRotate is the last value of the rotate annotation that was carried out.
	HandledRotate string `json:"handledRotate,omitempty"`

	// HandledRevoke is the last value of the revoke annotation that was carried out. It is
	// set once every older credential is confirmed gone.
	HandledRevoke string `json:"handledRevoke,omitempty"`

	// HandledRevokeBefore is the latest revoke-before for which every older credential is confirmed gone.
	HandledRevokeBefore *metav1.Time `json:"handledRevokeBefore,omitempty"`

	// Revocations has digests of the values of that annotation, if there were several. By
	// them the provider knows an old value that a restore brings back.
	Revocations string `json:"revocations,omitempty"`
}

// A RetiredCredential has been replaced, and stays valid until its overlap ends.
type RetiredCredential struct {
	// ID of the credential.
	ID string `json:"id"`

	// Issued is when it was issued, if that is known.
	Issued *metav1.Time `json:"issued,omitempty"`

	// RevokeAt is when the overlap ends. With consumers, a stale pod can keep it valid for longer.
	RevokeAt metav1.Time `json:"revokeAt"`
}
