package credential

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

// show sets the status from the record, and Ready from what the Secret holds.
func (e *External[T]) show(mg T) {
	held, _ := rotation.ParseRecord(e.slot.Record())
	i := slices.IndexFunc(e.credentials, func(c rotation.Credential) bool { return c.ID == held.Published && c.State == rotation.Ready })
	switch {
	case e.unready != nil:
		mg.SetConditions(xpv2.Unavailable().WithMessage(e.unready.Error()))
	case i >= 0 && e.credentials[i].Trouble != "" && !e.credentials[i].Unrevoked:
		mg.SetConditions(xpv2.Unavailable().WithMessage(e.credentials[i].Trouble))
	case i >= 0:
		mg.SetConditions(xpv2.Available())
	case slices.ContainsFunc(e.credentials, func(c rotation.Credential) bool { return c.State == rotation.Pending }):
		mg.SetConditions(xpv2.Creating())
	default:
		mg.SetConditions(xpv2.Unavailable().WithMessage("the Secret holds no valid credential from this resource"))
	}
	if held.Published == "" {
		return
	}

	shown := &v1alpha1.RotationStatus{Last: new(metav1.NewTime(held.SwitchedAt)), HandledRotate: held.Rotate, HandledRevoke: held.Revoke}
	if e.want.Every > 0 {
		shown.Next = new(metav1.NewTime(held.SwitchedAt.Add(e.want.Every)))
	}
	for _, r := range held.Retired {
		shown.Retired = append(shown.Retired, v1alpha1.RetiredCredential{ID: r.ID, RevokeAt: metav1.NewTime(r.Until(e.want.Overlap))})
	}
	status := mg.CredentialStatus()
	status.ID, status.Rotation = held.Published, shown
	e.Show(held.Published)
	owner.FollowExternalName(mg, held.Published)
	if held.Former != "" {
		mg.SetConditions(rotated(held).WithObservedGeneration(mg.GetGeneration()))
	}
}

func rotated(r rotation.Record) xpv2.Condition {
	c := xpv2.Condition{Type: v1alpha1.TypeRotated, Status: corev1.ConditionTrue, Reason: "NewSecret", LastTransitionTime: metav1.Now()}
	if r.Former == r.Fingerprint {
		c.Status, c.Reason = corev1.ConditionFalse, "SameSecret"
		c.Message = "the new credential has the same secret as the one before, so rotating does not end a leak; ask the service, through its parameters, for a secret per credential"
	}
	return c
}

// recordFromStatus keeps the schedule when the Secret has been deleted or stripped.
func recordFromStatus(mg Resource) rotation.Record {
	status := mg.CredentialStatus()
	if status.ID == "" || status.Rotation == nil || status.Rotation.Last == nil {
		return rotation.Record{}
	}
	shown := status.Rotation
	r := rotation.Record{Published: status.ID, SwitchedAt: shown.Last.UTC(), Rotate: shown.HandledRotate, Revoke: shown.HandledRevoke}
	schedule, _ := rotation.ParsePolicy(mg.RotationPolicy())
	for _, retired := range shown.Retired {
		since := retired.RevokeAt.Add(-schedule.Overlap).UTC()
		if mg.ManagedStatus().ObservedGeneration != mg.GetGeneration() {
			// revokeAt may rest on another overlap.
			since = r.SwitchedAt
		}
		r.Retired = append(r.Retired, rotation.Retired{ID: retired.ID, Since: since})
	}
	return r
}
