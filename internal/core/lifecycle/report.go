package lifecycle

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

// maxEvent is the longest message that Kubernetes' newer events API accepts.
const maxEvent = 1000

// report updates the metrics, and logs and records an event for each real
// change. The runtime's own events, one for every failed pass, are off.
func (r *reconciler) report(ctx context.Context, n *note) {
	correlationID := fault.CorrelationID(n.err)
	if correlationID != "" && correlationID != n.memory.correlationID {
		// A failure that repeats gives no further event, but each try has its own ID.
		n.memory.correlationID = correlationID
		log.FromContext(ctx).Info("An external request failed", "correlationID", correlationID, "cause", n.err.Error())
	}
	for _, e := range events(n) {
		suffix := ""
		if correlationID != "" && e.Type == event.TypeWarning {
			suffix = " (correlation ID " + correlationID + ")"
		}
		e.Message = text.Shorten(e.Message, maxEvent-len(suffix)) + suffix
		log.FromContext(ctx).Info(e.Message, "reason", e.Reason, "type", e.Type)
		if err := r.events.Write(ctx, n.before, string(e.Type), string(e.Reason), e.Message); err != nil {
			// A terminating namespace takes none, and the log has it all the same.
			log.FromContext(ctx).V(1).Info("Cannot record an event", "cause", err.Error())
		}
	}
	if n.after != nil {
		r.env.Metrics.record(r.gvk, n.after)
	}
}

// events uses the runtime's reasons where it has one, since users alert on them.
func events(n *note) []event.Event {
	var all []event.Event
	if n.changed() {
		all = append(all, changeEvent(n))
	}
	if n.after == nil {
		return all
	}
	ready := func(mg Managed) bool { return mg.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue }
	if n.verdict.failure() != nil && ready(n.before) && !ready(n.after) && !meta.WasDeleted(n.after) {
		all = append(all, event.Event{Type: event.TypeWarning, Reason: "RevokingCredentials", Message: "Revoking the credentials: " + n.verdict.err.Error()})
	}
	before, after := n.before.GetCondition(xpv2.TypeSynced), n.after.GetCondition(xpv2.TypeSynced)
	switch {
	case after.Status == corev1.ConditionTrue, after.Reason == before.Reason && after.Message == before.Message:
	case after.Reason == xpv2.ReasonReconcilePaused:
		all = append(all, event.Normal("ReconciliationPaused", "Reconciliation is paused"))
	default:
		all = append(all, event.Event{Type: event.TypeWarning, Reason: failureReason(n), Message: after.Message})
	}
	return all
}

func changeEvent(n *note) event.Event {
	mg := n.after
	if mg == nil {
		mg = n.before
	}
	what := "the external resource"
	if name := meta.GetExternalName(mg); name != "" {
		what = fmt.Sprintf("%q", name)
	}
	switch n.step {
	case stepCreate:
		return event.Normal("CreatedExternalResource", "Requested creation of "+what)
	case stepDelete:
		return event.Normal("DeletedExternalResource", "Requested deletion of "+what)
	default:
		var actions []string
		for _, verb := range slices.Sorted(maps.Keys(n.actions)) {
			actions = append(actions, verb+" "+n.actions[verb])
		}
		return event.Normal("UpdatedExternalResource", fmt.Sprintf("Requested to %s, because of %s", strings.Join(actions, " and "), n.observation.Diff))
	}
}

func failureReason(n *note) event.Reason {
	switch {
	case n.err == nil:
		return "CannotReconcileManagedResource"
	case n.step == stepResolve:
		return "CannotResolveResourceReferences"
	case n.step == stepConnect:
		return "CannotConnectToProvider"
	default:
		return event.Reason("Cannot" + n.step + "ExternalResource")
	}
}
