package lifecycle

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

// maxMessage keeps a large Diff from making the status too large to read.
const maxMessage = 4096

// completeStatus adds what the reconciliation knows to the conditions that Crossplane has set.
func (rec *reconciliation) completeStatus(ctx context.Context, reasons *Reasons) {
	mg := rec.mg
	rec.setWarnings()
	if authorized, ok := rec.access.Condition(rec.now()); ok {
		rec.setCondition(authorized)
	}
	if isPaused(mg) {
		rec.setCondition(xpv2.PausedUnknown())
		rec.setCredentialConditions(ctx)
		rec.tidyConditions()
		return
	}

	status := mg.ManagedStatus()
	status.ObservedGeneration = mg.GetGeneration()
	if token, ok := meta.GetReconcileRequest(mg); ok {
		status.LastHandledReconcileAt = token
	}
	synced := rec.syncedCondition()
	rec.setCondition(synced)
	if ready, ok := rec.readyCondition(synced); ok {
		rec.setCondition(ready)
	}
	rec.checkSecret(ctx, synced)
	if upToDate, ok := rec.upToDateCondition(); ok {
		rec.setCondition(upToDate)
	}
	rec.setCredentialConditions(ctx)
	if reasons != nil && !meta.WasDeleted(mg) {
		rec.renameReadyReason(*reasons)
	}
	rec.setHealth()
	rec.tidyConditions()
}

func (rec *reconciliation) tidyConditions() {
	rec.keepTransitionTimes()
	rec.orderConditions()
}

// RemoveConditions removes the conditions of some types.
func RemoveConditions(mg Managed, types ...xpv2.ConditionType) {
	status := mg.ManagedStatus()
	status.Conditions = slices.DeleteFunc(status.Conditions, func(c xpv2.Condition) bool { return slices.Contains(types, c.Type) })
}

// setCondition sets a condition for the current generation. SetConditions would instead keep
// an equal condition that has no generation.
func (rec *reconciliation) setCondition(c xpv2.Condition) {
	c.Message = text.Shorten(c.Message, maxMessage)
	c.ObservedGeneration = rec.mg.GetGeneration()
	if stored := rec.condition(c.Type); stored != nil {
		*stored = c
		return
	}
	status := rec.mg.ManagedStatus()
	status.Conditions = append(status.Conditions, c)
}

// condition returns the resource's condition of a type, to be changed in place, or nil.
func (rec *reconciliation) condition(t xpv2.ConditionType) *xpv2.Condition {
	conditions := rec.mg.ManagedStatus().Conditions
	if i := slices.IndexFunc(conditions, func(c xpv2.Condition) bool { return c.Type == t }); i >= 0 {
		return &conditions[i]
	}
	return nil
}

// keepTransitionTimes restores the time of each condition whose status ends as it began. A
// value that it held only within the reconcile would make an unchanged status look new.
func (rec *reconciliation) keepTransitionTimes() {
	conditions := rec.mg.ManagedStatus().Conditions
	for i, c := range conditions {
		old := rec.before.GetCondition(c.Type)
		// The time of Reconciling is when its present wait or edit began.
		startsAgain := c.Type == v1alpha1.TypeReconciling && (old.Reason != c.Reason || old.ObservedGeneration != c.ObservedGeneration)
		if old.Status == c.Status && !old.LastTransitionTime.IsZero() && !startsAgain {
			conditions[i].LastTransitionTime = old.LastTransitionTime
		}
	}
}

// syncedCondition gives a fault's class as the reason. A wait is no failure, so it leaves Synced True.
func (rec *reconciliation) syncedCondition() xpv2.Condition {
	synced := rec.mg.GetCondition(xpv2.TypeSynced)
	failedToPublish := rec.step == stepObserve && rec.exists() && synced.Status == corev1.ConditionFalse
	if failedToPublish {
		return synced
	}

	err := rec.reportedErr()
	// Synced shows a failed write for as long as it is tried again.
	if err == nil || fault.Is(err, fault.Waiting) {
		err = cmp.Or(rec.state.repeatedWrites.failure(), rec.access.RefusedEdit, err)
	}
	if err == nil {
		return synced
	}

	synced = withClass(xpv2.ReconcileError(err), err)
	if fault.Is(err, fault.Waiting) {
		synced.Status = corev1.ConditionTrue
	}
	if fault.Is(err, fault.Throttled) {
		synced.Message += failureBeforeThrottling(rec.before.GetCondition(xpv2.TypeSynced))
	}
	return synced
}

// reportedErr returns the reconcile's error as the conditions are to show it.
func (rec *reconciliation) reportedErr() error { return cmp.Or(rec.wait.err, rec.err) }

// withClass makes err's class, if it has one, the condition's reason.
func withClass(c xpv2.Condition, err error) xpv2.Condition {
	c.Reason = cmp.Or(xpv2.ConditionReason(fault.Of(err).Class), c.Reason)
	return c
}

// failureBeforeThrottling returns a suffix with the failure that throttling would otherwise hide.
func failureBeforeThrottling(last xpv2.Condition) string {
	const prefix = "; the failure before that: "
	switch _, kept, found := strings.Cut(last.Message, prefix); {
	case last.Reason == xpv2.ConditionReason(fault.Throttled) && found:
		return prefix + kept
	case last.Reason == xpv2.ConditionReason(fault.Invalid), last.Reason == xpv2.ReasonReconcileError:
		return prefix + last.Message
	default:
		return ""
	}
}

// readyCondition returns false if the reconcile learned nothing about readiness.
func (rec *reconciliation) readyCondition(synced xpv2.Condition) (xpv2.Condition, bool) {
	ready := rec.mg.GetCondition(xpv2.TypeReady)
	observedWithoutError := rec.observation != nil && rec.err == nil
	switch {
	case meta.WasDeleted(rec.mg):
		return xpv2.Deleting().WithMessage(synced.Message), true
	case rec.publishedInCreate && synced.Status == corev1.ConditionTrue:
		// Crossplane sets Creating after every Create, which would cost a second status write.
		return xpv2.Available(), true
	case rec.exists(), observedWithoutError:
		return ready, true
	case ready.Status == corev1.ConditionTrue:
		// A resource that cannot be read may well still work.
		return ready, false
	default:
		return withClass(xpv2.Unavailable().WithMessage(synced.Message), rec.reportedErr()), true
	}
}

// upToDateCondition returns false if the reconcile compared nothing.
func (rec *reconciliation) upToDateCondition() (xpv2.Condition, bool) {
	o := rec.observation
	if o == nil || meta.WasDeleted(rec.mg) {
		return xpv2.Condition{}, false
	}
	if rec.access.RefusedEdit != nil {
		return xpv2.UpdateRestricted().WithMessage("the spec asks for more than was granted"), true
	}
	matches := o.ResourceExists && o.ResourceUpToDate
	justCreated := rec.step == stepCreate && rec.err == nil
	if matches || justCreated {
		return xpv2.ObserveMatched(), true
	}

	diff, needed := o.Diff, policy.Update
	if !o.ResourceExists {
		diff, needed = absentMessage, policy.Create
	}
	needsPerson := rec.step == stepObserve && fault.Is(rec.err, fault.Invalid)
	switch {
	case !policy.Allows(rec.mg, needed), needsPerson:
		return xpv2.UpdateRestricted().WithMessage(diff), true
	case rec.err != nil && !fault.Is(rec.err, fault.Waiting):
		return xpv2.UpdateFailed().WithMessage(diff), true
	default:
		return xpv2.UpdateRequested().WithMessage(diff), true
	}
}

// renameReadyReason gives Ready one of the kind's own reasons. Only a fault that a person
// must fix counts as failed. A denial does not until it has timed out, because a grant may be on its way.
func (rec *reconciliation) renameReadyReason(reasons Reasons) {
	ready := rec.condition(xpv2.TypeReady)
	if ready.Status == corev1.ConditionTrue {
		ready.Reason = reasons.Ready
		return
	}
	ready.Message = cmp.Or(rec.mg.GetCondition(xpv2.TypeSynced).Message, ready.Message)
	ready.Reason = reasons.Pending
	if rec.wait.timedOut || (fault.Is(rec.err, fault.Invalid) && !rec.access.Denied) {
		ready.Reason = reasons.Failed
	}
}
