package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// The reasons of RevocationPending.
const (
	reasonInProgress xpv2.ConditionReason = "InProgress"
	reasonIsPaused   xpv2.ConditionReason = "Paused"
	reasonNotAllowed xpv2.ConditionReason = "NotAllowed"
	reasonOutage     xpv2.ConditionReason = "Outage"
	reasonRejected   xpv2.ConditionReason = "Rejected"
)

// AdviceWithoutRotation is for a credential that expires, and that nothing renews.
const AdviceWithoutRotation = "set spec.forProvider.rotation to have it renewed, or replace it once with the annotation " + v1alpha1.AnnotationRotate

// setCredentialConditions goes by the status alone, so it also works in an outage, or while the resource is paused.
func (rec *reconciliation) setCredentialConditions(ctx context.Context) {
	holder, ok := rec.mg.(withCredential)
	if !ok {
		return
	}
	RemoveConditions(rec.mg, v1alpha1.TypeExpiring, v1alpha1.TypeRevocationPending)
	status := holder.CredentialStatus().Rotation
	if status == nil {
		return
	}
	rec.setExpiring(ctx, status, rotation.Renews(holder.RotationPolicy(), status))
	if request := rec.pendingRevocation(ctx, status); request != "" {
		reason, why := rec.whyNotRevoked()
		rec.setTrue(v1alpha1.TypeRevocationPending, reason, request+", and a credential may still work: "+why)
	}
}

func (rec *reconciliation) setTrue(t xpv2.ConditionType, reason xpv2.ConditionReason, message string) {
	rec.setCondition(xpv2.Condition{Type: t, Status: corev1.ConditionTrue, Reason: reason, Message: message, LastTransitionTime: metav1.NewTime(rec.now())})
}

// setExpiring also turns Ready False once the credential has expired.
func (rec *reconciliation) setExpiring(ctx context.Context, status *v1alpha1.RotationStatus, renews bool) {
	if status.Expires == nil || status.RenewAt == nil {
		return
	}
	now, end := rec.now(), status.Expires.UTC().Format(time.RFC3339)
	scope.From(ctx).RequeueAt(rotation.Cutoffs{status.RenewAt.Time, status.Expires.Time}.Next(now))

	reason, outlook := xpv2.ConditionReason("Renewing"), "a new one is being issued; if this lasts, see Synced"
	switch rotated := rec.mg.GetCondition(v1alpha1.TypeRotated); {
	case rotated.Reason == v1alpha1.ReasonSameExpiry:
		reason = rotated.Reason
		outlook = rotated.Message
	case !renews:
		reason = "NoRotation"
		outlook = AdviceWithoutRotation
	case isPaused(rec.mg), !policy.Allows(rec.mg, policy.Update):
		reason = reasonNotAllowed
		outlook = "it is not renewed while the resource is paused, or may not update"
	}
	switch {
	case !now.Before(status.Expires.Time):
		message := fmt.Sprintf("the credential expired at %s; %s", end, outlook)
		rec.setTrue(v1alpha1.TypeExpiring, reason, message)
		if !meta.WasDeleted(rec.mg) {
			rec.setCondition(xpv2.Unavailable().WithMessage(message))
		}
	case !now.Before(status.RenewAt.Time):
		rec.setTrue(v1alpha1.TypeExpiring, reason, fmt.Sprintf("the credential expires at %s; %s", end, outlook))
	}
}

// pendingRevocation says what asks for a revocation that is not confirmed yet, or returns "".
func (rec *reconciliation) pendingRevocation(ctx context.Context, status *v1alpha1.RotationStatus) string {
	annotations := rec.mg.GetAnnotations()
	// Synced reports a value that is no time.
	cutoffs, _ := rotation.ParseCutoff(annotations, v1alpha1.AnnotationRevokeBefore, "")
	cutoffs = slices.Concat(cutoffs, rec.ownersCutoffs)
	scope.From(ctx).RequeueAt(cutoffs.Next(rec.now()))

	if rec.access.GracePeriodExpired {
		// The status is cleared once all are revoked.
		return "access is denied"
	}
	return rotation.PendingRevocation(annotations[v1alpha1.AnnotationRevoke], cutoffs.Passed(rec.now()), status)
}

func (rec *reconciliation) whyNotRevoked() (xpv2.ConditionReason, string) {
	err := cmp.Or(rec.revocationErr, rec.err)
	why := "its end is yet to be confirmed"
	// An error may describe a namespace or a config that the consumer has no access to.
	if err != nil && rec.access.Err == nil && !rec.configDenied {
		why = err.Error()
	}
	switch triedAnyway := rec.revocationErr != nil; {
	case isPaused(rec.mg) && !triedAnyway:
		return reasonIsPaused, "the resource is paused"
	case !policy.Allows(rec.mg, policy.Update) && !triedAnyway:
		return reasonNotAllowed, "managementPolicies or --observe-only forbid Update"
	case fault.IsOutage(err):
		return reasonOutage, why
	case fault.Is(err, fault.Invalid):
		return reasonRejected, why
	default:
		return reasonInProgress, why
	}
}
