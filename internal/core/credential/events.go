package credential

import (
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

// causesOfIssue completes "Issued credential …, because".
var causesOfIssue = map[rotation.Reason]string{
	rotation.Missing:   "the resource needs one",
	rotation.Requested: "the annotation " + v1alpha1.AnnotationRotate + " asks for a new one",
	rotation.Edited:    "the last one does not match the settings",
	rotation.Rebound:   "the target was updated",
	rotation.Scheduled: "a rotation is due",
	rotation.Expiring:  "the last one expires",
	rotation.TooOld:    "the annotation " + v1alpha1.AnnotationRotateBefore + " asks for a new one",
}

// causeOfRequest is for a credential that revoke or revoke-before ends.
func (e *External[T]) causeOfRequest(id string) string {
	revocation := e.plan.Revocation
	if rotation.Contains(revocation.BeforeCutoff, id) || revocation.History == "" {
		cutoff := revocation.Cutoff.Format(time.RFC3339)
		return fmt.Sprintf("the annotation %s is %s%s", v1alpha1.AnnotationRevokeBefore, cutoff, e.usersReason(v1alpha1.AnnotationRevokeReason, cutoff))
	}
	return "the annotation " + v1alpha1.AnnotationRevoke + " asks for that" + e.usersReason(v1alpha1.AnnotationRevokeReason, revocation.Request)
}

// usersReason returns a suffix with the reason that was given for a request, or "". That of a
// target or a config is left out, since the consumer may have no right to read those.
func (e *External[T]) usersReason(annotation, request string) string {
	given := rotation.ParseJustification(e.mg.GetAnnotations()[annotation])
	if given.Text == "" || given.Request != request {
		return ""
	}
	return " (reason: " + given.Text + ")"
}

func (e *External[T]) recordIssued(id string) {
	cause := causesOfIssue[e.plan.Reason]
	switch {
	case e.plan.Revocation.EndsPublished:
		cause = e.causeOfRequest(e.record.Published)
	case e.plan.Reason == rotation.TooOld:
		cause += e.usersReason(v1alpha1.AnnotationRotateReason, e.want.RotateBefore.Passed(e.now()).Format(time.RFC3339))
	case e.plan.Reason == rotation.Requested:
		cause += e.usersReason(v1alpha1.AnnotationRotateReason, e.want.Rotate)
	}
	e.recordChange(lifecycle.Change{Reason: lifecycle.Issued, ID: id, Message: fmt.Sprintf("Issued credential %s, because %s", id, cause)})
}

// recordPublished is for a write that has changed the Secret's data. former is the credential that it held.
func (e *External[T]) recordPublished(id, former, difference string) {
	message := fmt.Sprintf("Published credential %s in Secret %q", id, e.mg.SecretName())
	switch former {
	case "":
	case id:
		message += " again, because " + difference
	default:
		message += ", in place of " + former
	}
	e.recordChange(lifecycle.Change{Reason: lifecycle.Published, ID: id, Message: message})
}

func (e *External[T]) recordRepaired(what, cause string) {
	e.recordChange(lifecycle.Change{Reason: lifecycle.Repaired, ID: e.record.Published, Message: fmt.Sprintf("Repaired %s, because %s", what, cause)})
}

func (e *External[T]) recordRevoked(c rotation.Credential) {
	e.recordChange(lifecycle.Change{Reason: lifecycle.Revoked, ID: c.ID, Message: fmt.Sprintf("Revoked credential %s, because %s", c.ID, e.causeOfRevocation(c))})
}

func (e *External[T]) causeOfRevocation(c rotation.Credential) string {
	switch {
	case e.accessEnded:
		return "access to the target is denied"
	case meta.WasDeleted(e.mg) && !policy.Protected(e.mg):
		return "the resource is being deleted"
	case e.plan.Revocation.Covers(c.ID):
		return e.causeOfRequest(c.ID)
	case e.targetEnded:
		return "the target is gone, or has moved"
	case c.State == rotation.Failed:
		return "it cannot be used"
	case e.want.MaxWait > 0 && e.delivered == "":
		return "its overlap has ended, and no pod may keep it valid any longer"
	case e.want.MaxWait > 0:
		return "its overlap has ended, and no pod holds it"
	default:
		return "its overlap has ended"
	}
}
