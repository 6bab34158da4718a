package lifecycle

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	changelogs "github.com/crossplane/crossplane-runtime/v2/apis/changelogs/proto/v1alpha1"
	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

// maxEvent is the longest message that Kubernetes' newer events API accepts.
const maxEvent = 1000

// The reasons of events. They are Crossplane's where it has one, since users alert on them.
const (
	reasonCreated  event.Reason = "CreatedExternalResource"
	reasonUpdated  event.Reason = "UpdatedExternalResource"
	reasonDeleted  event.Reason = "DeletedExternalResource"
	reasonPaused   event.Reason = "ReconciliationPaused"
	reasonRevoking event.Reason = "RevokingCredentials"
	reasonWarning  event.Reason = "ConfigurationWarning"
)

// recordEvents logs and records an event for each real change. Crossplane's own events are
// off, because it records one for every failed reconcile.
func (r *Reconciler[T, S]) recordEvents(ctx context.Context, rec *reconciliation) {
	logger := log.FromContext(ctx)
	correlationID := fault.CorrelationID(rec.err)
	if correlationID != "" && correlationID != rec.state.correlationID {
		// A failure that repeats gives no further event, but each try has its own ID.
		rec.state.correlationID = correlationID
		logger.Info("An external request failed", "correlationID", correlationID, "cause", rec.err.Error())
	}

	for _, e := range slices.Concat(rec.changeEvents(), rec.statusEvents()) {
		suffix := ""
		if correlationID != "" && e.Type == event.TypeWarning {
			suffix = " (correlation ID " + correlationID + ")"
		}
		message := text.Shorten(e.Message, maxEvent-len(suffix)) + suffix
		logger.Info(message, "reason", e.Reason, "type", e.Type)
		if err := r.events.Write(ctx, rec.before, string(e.Type), string(e.Reason), message); err != nil {
			// A terminating namespace accepts no events, and the log has the message anyway.
			logger.V(1).Info("Cannot record an event", "cause", err.Error())
		}
	}

	if err := rec.logRevocations(ctx); err != nil {
		logger.Info("Cannot record a change log entry", "cause", err.Error())
	}
}

// logRevocations adds to the change log the revocations that Crossplane has not logged,
// which are those outside Update and Delete.
func (rec *reconciliation) logRevocations(ctx context.Context) error {
	logs := rec.env.Runtime.ChangeLogOptions
	if logs == nil || len(rec.revoked) == 0 || rec.step.writes() {
		return nil
	}
	operation := changelogs.OperationType_OPERATION_TYPE_UPDATE
	if meta.WasDeleted(rec.mg) {
		operation = changelogs.OperationType_OPERATION_TYPE_DELETE
	}
	return logs.ChangeLogger.Log(ctx, rec.before, operation, nil, managed.AdditionalDetails{"revoke": strings.Join(rec.revoked, ", ")})
}

// changeEvents returns an event for what the reconcile changed in the external system.
func (rec *reconciliation) changeEvents() []event.Event {
	switch {
	case rec.wrote():
		return []event.Event{rec.writeEvent()}
	case len(rec.revoked) == 0:
		return nil
	}
	// These credentials were revoked by another step, or by a write that then failed.
	reason := reasonUpdated
	if meta.WasDeleted(rec.mg) {
		reason = reasonDeleted
	}
	return []event.Event{event.Normal(reason, "Requested to revoke "+strings.Join(rec.revoked, ", "))}
}

func (rec *reconciliation) writeEvent() event.Event {
	what := "the external resource"
	if name := meta.GetExternalName(rec.mg); name != "" {
		what = strconv.Quote(name)
	}
	switch rec.step {
	case stepCreate:
		return event.Normal(reasonCreated, "Requested creation of "+what)
	case stepDelete:
		return event.Normal(reasonDeleted, "Requested deletion of "+what)
	default:
		var actions []string
		for _, verb := range slices.Sorted(maps.Keys(rec.actions)) {
			actions = append(actions, verb+" "+rec.actions[verb])
		}
		return event.Normal(reasonUpdated, fmt.Sprintf("Requested to %s, because of %s", strings.Join(actions, " and "), rec.observation.Diff))
	}
}

// statusEvents returns the events for what has changed in the conditions.
func (rec *reconciliation) statusEvents() []event.Event {
	if !rec.statusSaved {
		return nil
	}
	events := rec.warningEvents()
	stoppedBeingReady := IsReady(rec.before) && !IsReady(rec.mg)
	if rec.access.Err != nil && stoppedBeingReady && !meta.WasDeleted(rec.mg) {
		events = append(events, event.Warning(reasonRevoking, errors.WithMessage(rec.access.Err, "Revoking the credentials")))
	}

	before, after := rec.before.GetCondition(xpv2.TypeSynced), rec.mg.GetCondition(xpv2.TypeSynced)
	unchanged := after.Reason == before.Reason && after.Message == before.Message
	switch {
	case unchanged, after.Status == corev1.ConditionTrue:
		return events
	case after.Reason == xpv2.ReasonReconcilePaused:
		return append(events, event.Normal(reasonPaused, "Reconciliation is paused"))
	default:
		return append(events, event.Warning(rec.failureReason(), errors.New(after.Message)))
	}
}

// warningEvents returns an event for each new warning in the status.
func (rec *reconciliation) warningEvents() []event.Event {
	var events []event.Event
	for _, warning := range warningsOf(rec.mg) {
		if !slices.Contains(warningsOf(rec.before), warning) {
			events = append(events, event.Warning(reasonWarning, errors.New(warning)))
		}
	}
	return events
}

func warningsOf(mg Managed) []string {
	if w, ok := mg.(withWarnings); ok {
		return w.Warnings()
	}
	return nil
}

// IsReady reports whether mg's Ready condition is True.
func IsReady(mg Managed) bool { return mg.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue }

func (rec *reconciliation) failureReason() event.Reason {
	switch {
	case rec.err == nil:
		return "CannotReconcileManagedResource"
	case errors.As(rec.err, new(deleteError)):
		return "CannotDeleteExternalResource"
	case rec.step == stepResolve:
		return "CannotResolveResourceReferences"
	case rec.step == stepConnect:
		return "CannotConnectToProvider"
	default:
		return event.Reason("Cannot" + rec.step + "ExternalResource")
	}
}
