package lifecycle

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

// maxMessage keeps a large Diff from making the status too large to read.
const maxMessage = 4096

// completeStatus adds to the runtime's status what the note knows.
func completeStatus(mg Managed, n *note) {
	status := mg.ManagedStatus()
	set := func(c xpv2.Condition) {
		c.Message = text.Shorten(c.Message, maxMessage)
		c.ObservedGeneration = mg.GetGeneration()
		// SetConditions would keep an equal condition that has no generation.
		if i := slices.IndexFunc(status.Conditions, func(old xpv2.Condition) bool { return old.Type == c.Type }); i >= 0 {
			status.Conditions[i] = c
		} else {
			status.Conditions = append(status.Conditions, c)
		}
	}

	if c, ok := n.verdict.condition(); ok {
		set(c)
	}
	synced := mg.GetCondition(xpv2.TypeSynced)
	if synced.Reason == xpv2.ReasonReconcilePaused {
		set(xpv2.PausedUnknown())
		keepTransitionTimes(status, n.before)
		return
	}

	status.ObservedGeneration = mg.GetGeneration()
	if token, ok := meta.GetReconcileRequest(mg); ok {
		status.LastHandledReconcileAt = token
	}
	synced = syncedCondition(synced, n)
	set(synced)
	if c, ok := readyCondition(mg, synced, n); ok {
		set(c)
	}
	if c, ok := upToDateCondition(mg, n); ok {
		set(c)
	}
	keepTransitionTimes(status, n.before)
}

// syncedCondition gives a fault's class as the reason. A wait is no failure.
func syncedCondition(c xpv2.Condition, n *note) xpv2.Condition {
	// The runtime can fail on its own after Observe's error, in publishing.
	if n.step == stepObserve && n.exists() && c.Status == corev1.ConditionFalse {
		return c
	}
	err := n.err
	// A write that has failed stays in view while it is tried again.
	if err == nil || fault.Is(err, fault.Waiting) {
		err = cmp.Or(n.memory.repeats.failure(), err)
	}
	if err == nil {
		return c
	}
	c = xpv2.ReconcileError(err)
	if class := fault.Of(err).Class; class != "" {
		c.Reason = xpv2.ConditionReason(class)
	}
	if fault.Is(err, fault.Waiting) {
		c.Status = corev1.ConditionTrue
	}
	if fault.Is(err, fault.Throttled) {
		c.Message += hiddenFailure(n.before.GetCondition(xpv2.TypeSynced))
	}
	return c
}

// hiddenFailure keeps in view the failure that throttling has interrupted.
func hiddenFailure(last xpv2.Condition) string {
	const lead = "; the failure before that: "
	switch _, kept, found := strings.Cut(last.Message, lead); {
	case last.Reason == xpv2.ConditionReason(fault.Throttled) && found:
		return lead + kept
	case last.Reason == xpv2.ConditionReason(fault.Invalid), last.Reason == xpv2.ReasonReconcileError:
		return lead + last.Message
	default:
		return ""
	}
}

// readyCondition returns false if the pass learned nothing about readiness.
func readyCondition(mg Managed, synced xpv2.Condition, n *note) (xpv2.Condition, bool) {
	ready := mg.GetCondition(xpv2.TypeReady)
	switch {
	case meta.WasDeleted(mg):
		return xpv2.Deleting().WithMessage(synced.Message), true
	case n.exists() || n.observation != nil && n.err == nil:
		return ready, true
	case ready.Status == corev1.ConditionTrue:
		// What cannot be reached is not gone.
		return ready, false
	}
	c := xpv2.Unavailable().WithMessage(synced.Message)
	if class := fault.Of(n.err).Class; class != "" {
		c.Reason = xpv2.ConditionReason(class)
	}
	return c, true
}

// upToDateCondition returns false if the pass compared nothing.
func upToDateCondition(mg Managed, n *note) (xpv2.Condition, bool) {
	o := n.observation
	if o == nil || meta.WasDeleted(mg) {
		return xpv2.Condition{}, false
	}
	if o.ResourceExists && o.ResourceUpToDate || n.step == stepCreate && n.err == nil {
		return xpv2.ObserveMatched(), true
	}

	diff, remedy := o.Diff, policy.Update
	if !o.ResourceExists {
		diff, remedy = Absent().Diff, policy.Create
	}
	switch {
	case !policy.Allows(mg, remedy), n.step == stepObserve && fault.Is(n.err, fault.Invalid):
		return xpv2.UpdateRestricted().WithMessage(diff), true
	case n.err != nil && !fault.Is(n.err, fault.Waiting):
		return xpv2.UpdateFailed().WithMessage(diff), true
	default:
		return xpv2.UpdateRequested().WithMessage(diff), true
	}
}

// keepTransitionTimes undoes the effect of values that a condition held only
// within the pass, which would make an unchanged status look new.
func keepTransitionTimes(status *xpv2.ManagedResourceStatus, before Managed) {
	for i, c := range status.Conditions {
		if old := before.GetCondition(c.Type); old.Status == c.Status && !old.LastTransitionTime.IsZero() {
			status.Conditions[i].LastTransitionTime = old.LastTransitionTime
		}
	}
}

// apply renames the reason of Ready. Only what a person must mend counts as failed, and
// a refused review does not, since a grant may be on its way.
func (r *Reasons) apply(mg Managed, n *note) {
	conditions := mg.ManagedStatus().Conditions
	i := slices.IndexFunc(conditions, func(c xpv2.Condition) bool { return c.Type == xpv2.TypeReady })
	synced := mg.GetCondition(xpv2.TypeSynced)
	if r == nil || i < 0 || meta.WasDeleted(mg) || synced.Reason == xpv2.ReasonReconcilePaused {
		return
	}
	ready := &conditions[i]
	if ready.Status == corev1.ConditionTrue {
		ready.Reason = r.Ready
		return
	}
	ready.Reason, ready.Message = r.Pending, cmp.Or(synced.Message, ready.Message)
	if fault.Is(n.err, fault.Invalid) && (n.verdict == nil || !n.verdict.refused) {
		ready.Reason = r.Failed
	}
}
