package access

import (
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// The reasons of Authorized while that is False.
const (
	// ReasonRefused is for a grant that is missing.
	ReasonRefused xpv2.ConditionReason = "Refused"
	// ReasonNamespaceDeleted is for a target whose namespace is gone or going.
	ReasonNamespaceDeleted xpv2.ConditionReason = "NamespaceDeleted"
	// ReasonLingering is for a grant that only an old credential needs.
	ReasonLingering xpv2.ConditionReason = "Lingering"
)

// A Consumer is what Decide needs to know about the resource under review.
type Consumer struct {
	// DeniedSince is when the present denial began.
	DeniedSince time.Time
	// GracePeriod is how long a denial may last before the credentials are revoked.
	GracePeriod time.Duration
	Deleted     bool
	// MayDelete says that the management policies allow Delete.
	MayDelete bool
	// ObserveOnly says that the provider may change nothing, and so revokes nothing.
	ObserveOnly bool
}

// A Decision says what a consumer may do now. The zero value is for a resource that needs no review.
type Decision struct {
	Reviewed bool
	Granted  []Link
	// Remark is the message of Authorized while that is True.
	Remark string

	// Err is nil if the consumer may use its target. It is a denial if Denied is set, and
	// otherwise the reason that the review failed.
	Err    error
	Denied bool
	// NamespaceDeleted says that the denial comes from the deletion of the target's namespace.
	NamespaceDeleted bool
	// GracePeriodExpired says that all of the consumer's credentials must be revoked.
	GracePeriodExpired bool
	// Orphaning says that a denied consumer is deleted, with policies that would leave its credentials.
	Orphaning bool

	// RefusedEdit says why the consumer must go on with the spec that it had before an edit.
	RefusedEdit error

	// OldCredentialDenial is the denial of a right that only an old credential needs.
	OldCredentialDenial error
	// RevokeOldCredential is set halfway through that denial's grace period. If the old
	// credential is still there at the end, the new one is revoked with it.
	RevokeOldCredential bool

	// RequeueAt is when the decision will change by the passing of time alone, if it will.
	RequeueAt time.Time
}

// Decide turns a review into a decision.
func Decide(review Review, c Consumer, now time.Time) Decision {
	d := Decision{Reviewed: true, Granted: review.Granted, Remark: review.Remark, Err: review.Err}
	if review.Denial == nil {
		if review.EditDenial != nil {
			d.RefusedEdit = fault.Invalidf("the edit is refused, and the credential keeps the rights that it had: %w", review.EditDenial)
		}
		return d
	}

	deadline := c.DeniedSince.Add(c.GracePeriod)
	if now.Before(deadline) {
		d.RequeueAt = deadline
	}
	expired := !now.Before(deadline) && !c.ObserveOnly
	if review.OnlyOldCredential && !expired && !c.Deleted {
		halfway := c.DeniedSince.Add(c.GracePeriod / 2)
		d.OldCredentialDenial = review.Denial
		d.RevokeOldCredential = !now.Before(halfway)
		if !d.RevokeOldCredential {
			d.RequeueAt = halfway
		}
		return d
	}

	d.Granted = nil
	d.Denied = true
	d.NamespaceDeleted = review.NamespaceDeleted
	d.Err = review.Denial
	if c.ObserveOnly {
		return d
	}
	d.Err = fault.Invalidf("%w (any credentials are revoked when this has lasted %s)", review.Denial, c.GracePeriod)
	d.GracePeriodExpired = expired
	d.Orphaning = c.Deleted && !c.MayDelete
	return d
}

// OverridesPolicies reports whether the consumer's pause annotation and management policies
// are to be ignored. A consumer could otherwise use them to keep a credential.
func (d Decision) OverridesPolicies() bool { return d.GracePeriodExpired || d.Orphaning }

// Covers reports whether a consumer in the namespace may use a link. A kind asks this after
// it has read its target again, because the target may have changed since the review.
func (d Decision) Covers(namespace string, link Link) bool {
	return link.Key.Namespace == namespace || slices.Contains(d.Granted, link.right())
}

// Condition returns the Authorized condition. It returns false if there was no review, or the review failed.
func (d Decision) Condition(now time.Time) (xpv2.Condition, bool) {
	c := xpv2.Condition{Type: v1alpha1.TypeAuthorized, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(now)}
	switch {
	case d.NamespaceDeleted:
		c.Reason = ReasonNamespaceDeleted
		c.Message = d.Err.Error()
	case d.Denied:
		c.Reason = ReasonRefused
		c.Message = d.Err.Error()
	case d.OldCredentialDenial != nil:
		c.Reason = ReasonLingering
		c.Message = "an earlier credential is about to be revoked: " + d.OldCredentialDenial.Error()
	case d.Reviewed && d.Err == nil:
		c.Status = corev1.ConditionTrue
		c.Reason = "Granted"
		c.Message = d.Remark
	default:
		return xpv2.Condition{}, false
	}
	return c, true
}
