package credential

import (
	"cmp"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

const sameExpiry = "a rotation did not put off its end; have the service renew its certificate, or ask it through its parameters " +
	"for one per credential, and then set the annotation " + v1alpha1.AnnotationRotate

// setStatus sets Ready and the rotation status from what the Secret holds.
func (e *External[T]) setStatus() {
	mg := e.mg
	// This goes by the rotation status, so it comes last.
	defer e.recordConfig()
	record, _ := rotation.ParseRecord(e.secret.Record())
	mg.SetConditions(readyCondition(record.Published, e.credentials, e.notReady))
	if record.Published == "" {
		return
	}

	status := mg.CredentialStatus()
	status.ID = record.Published
	status.Rotation = e.rotationStatus(record)
	e.setRevocationStatus()
	e.SetStatus(record.Published)
	owner.FollowExternalName(mg, record.Published)
	if record.Former != "" {
		mg.SetConditions(rotatedCondition(record, e.plan.Stored.Expiry).WithObservedGeneration(mg.GetGeneration()))
	}
}

// recordConfig puts the config in the status. An earlier one stays while a credential from its time may exist.
func (e *External[T]) recordConfig() {
	status := e.mg.CredentialStatus()
	var kept []v1alpha1.UsedConfig
	for _, used := range status.UsedConfigs() {
		used.Until = cmp.Or(used.Until, e.afterLastIssue())
		mayHaveCredential := status.Rotation == nil || rotation.Unconfirmed(used.Until.Time, status.Rotation)
		if mayHaveCredential && !e.config.Is(used) {
			kept = append(kept, used)
		}
	}
	kept = append(kept, v1alpha1.UsedConfig{Namespace: e.config.Namespace, Name: e.config.Name})
	status.ProviderConfigs = &kept
}

// afterLastIssue returns the first whole second after every listed credential was issued.
func (e *External[T]) afterLastIssue() *metav1.Time {
	last := e.now()
	isUndated := func(c rotation.Credential) bool { return c.Stamp.IssuedAt == 0 }
	if len(e.credentials) > 0 && !slices.ContainsFunc(e.credentials, isUndated) {
		newest := slices.MaxFunc(e.credentials, func(a, b rotation.Credential) int { return cmp.Compare(a.Stamp.IssuedAt, b.Stamp.IssuedAt) })
		last = time.UnixMilli(newest.Stamp.IssuedAt)
	}
	return timeOrNil(last.Add(time.Second))
}

// readyCondition is True only while the Secret holds a credential that exists and works.
func readyCondition(published string, credentials []rotation.Credential, notReady error) xpv2.Condition {
	if notReady != nil {
		return xpv2.Unavailable().WithMessage(notReady.Error())
	}
	for _, c := range credentials {
		if c.ID != published || c.State != rotation.Ready {
			continue
		}
		// A credential whose revocation has failed still works.
		if c.Problem != "" && !c.RevokeFailed {
			return xpv2.Unavailable().WithMessage(c.Problem)
		}
		return xpv2.Available()
	}
	if slices.ContainsFunc(credentials, func(c rotation.Credential) bool { return c.State == rotation.Pending }) {
		return xpv2.Creating()
	}
	return xpv2.Unavailable().WithMessage("the Secret holds no valid credential from this resource")
}

// rotationStatus keeps what the last status says of revocations, since the record does not confirm them.
func (e *External[T]) rotationStatus(record rotation.Record) *v1alpha1.RotationStatus {
	last := cmp.Or(e.mg.CredentialStatus().Rotation, &v1alpha1.RotationStatus{})
	status := requestsIn(last)
	status.HandledRotate = record.Rotate
	status.Last = timeOrNil(record.SwitchedAt)
	for _, r := range record.Retired {
		retired := v1alpha1.RetiredCredential{ID: r.ID, Issued: timeOrNil(e.want.Issued[r.ID]), RevokeAt: metav1.NewTime(r.Until(e.want.Overlap))}
		status.Retired = append(status.Retired, retired)
	}
	about := e.plan.Stored
	status.Issued = timeOrNil(about.Issued)
	status.Next = timeOrNil(about.Next)
	status.Expires = timeOrNil(about.Expiry.At)
	status.RenewAt = timeOrNil(about.Expiry.RenewAt)
	return &status
}

// requestsIn returns the part of a status that says which requests were carried out.
func requestsIn(s *v1alpha1.RotationStatus) v1alpha1.RotationStatus {
	return v1alpha1.RotationStatus{HandledRotate: s.HandledRotate, HandledRevoke: s.HandledRevoke, HandledRevokeBefore: s.HandledRevokeBefore, Revocations: s.Revocations}
}

// timeOrNil rounds down as the API server does, so that an unchanged status compares equal.
func timeOrNil(t time.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return new(metav1.NewTime(t.Truncate(time.Second)))
}

// rotatedCondition says whether the last rotation changed the secret.
func rotatedCondition(r rotation.Record, expiry rotation.Expiry) xpv2.Condition {
	c := xpv2.Condition{Type: v1alpha1.TypeRotated, Status: corev1.ConditionTrue, Reason: "NewSecret", LastTransitionTime: metav1.Now()}
	switch {
	case expiry.Futile:
		c.Status = corev1.ConditionFalse
		c.Reason = v1alpha1.ReasonSameExpiry
		c.Message = sameExpiry
	case r.Former == r.Fingerprint:
		c.Status = corev1.ConditionFalse
		c.Reason = v1alpha1.ReasonSameSecret
		c.Message = "the new credential has the same secret as the one before, so rotating does not end a leak; ask the service, through its parameters, for a secret per credential"
	}
	return c
}
