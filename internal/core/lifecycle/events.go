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

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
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
	reasonAdopted  event.Reason = "Adopted"
	reasonPaused   event.Reason = "ReconciliationPaused"
	reasonRevoking event.Reason = "RevokingCredentials"
	reasonWarning  event.Reason = "ConfigurationWarning"
)

// The reasons of a Change. A kind with a credential has these in place of Crossplane's.
const (
	Issued    event.Reason = "Issued"
	Published event.Reason = "Published"
	Revoked   event.Reason = "Revoked"
	Repaired  event.Reason = "Repaired"
	Restarted event.Reason = "Restarted"
)

// A Change is something that was done to a credential, its Secret or a workload that uses it.
type Change struct {
	Reason event.Reason
	// ID is the credential's, and Message names it and the cause.
	ID, Message string
}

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

	for _, e := range slices.Concat(rec.adoptionEvents(), rec.changeEvents(), rec.statusEvents()) {
		r.writeEvent(ctx, rec, e)
	}
	r.reportFailure(ctx, rec)

	if err := rec.logRevocations(ctx); err != nil {
		logger.Info("Cannot record a change log entry", "cause", err.Error())
	}
}

func (r *Reconciler[T, S]) writeEvent(ctx context.Context, rec *reconciliation, e event.Event) kube.Series {
	suffix := ""
	if id := fault.CorrelationID(rec.err); id != "" && e.Type == event.TypeWarning {
		suffix = " (correlation ID " + id + ")"
	}
	message := text.Shorten(e.Message, maxEvent-len(suffix)) + suffix
	logger := log.FromContext(ctx)
	logger.Info(message, "reason", e.Reason, "type", e.Type)
	series, err := r.events.Write(ctx, rec.before, string(e.Type), string(e.Reason), message)
	if err != nil {
		// A terminating namespace accepts no events, and the log has the message anyway.
		logger.V(1).Info("Cannot record an event", "cause", err.Error())
	}
	return series
}

// logRevocations adds to the change log the revocations that Crossplane has not logged,
// which are those outside Update and Delete.
func (rec *reconciliation) logRevocations(ctx context.Context) error {
	logs := rec.env.Runtime.ChangeLogOptions
	var revoked []string
	for _, c := range rec.changes {
		if c.Reason == Revoked {
			revoked = append(revoked, c.ID)
		}
	}
	if logs == nil || len(revoked) == 0 || rec.step.writes() {
		return nil
	}
	operation := changelogs.OperationType_OPERATION_TYPE_UPDATE
	if meta.WasDeleted(rec.mg) {
		operation = changelogs.OperationType_OPERATION_TYPE_DELETE
	}
	return logs.ChangeLogger.Log(ctx, rec.before, operation, nil, managed.AdditionalDetails{"revoke": strings.Join(revoked, ", ")})
}

// adoptionEvents returns an event if the resource has just made an object its own that it had not created.
func (rec *reconciliation) adoptionEvents() []event.Event {
	name := owner.UserExternalName(rec.before)
	formerOwner := rec.mg.GetAnnotations()[v1alpha1.AnnotationTakenOver]
	switch {
	case !rec.statusSaved:
		return nil
	case formerOwner != rec.before.GetAnnotations()[v1alpha1.AnnotationTakenOver]:
		return []event.Event{event.Normal(reasonAdopted, fmt.Sprintf("Took over %q from %s, because the annotation %s names that owner",
			meta.GetExternalName(rec.mg), formerOwner, v1alpha1.AnnotationTakeOverFrom))}
	case name != "" && rec.exists() && !hasAccount(rec.before) && hasAccount(rec.mg):
		return []event.Event{event.Normal(reasonAdopted, fmt.Sprintf("Adopted %q, because the annotation %s names it", name, meta.AnnotationKeyExternalName))}
	default:
		return nil
	}
}

func hasAccount(mg Managed) bool { return mg.GetAnnotations()[v1alpha1.AnnotationAccount] != "" }

// changeEvents returns an event for each change that the reconcile made outside the resource.
func (rec *reconciliation) changeEvents() []event.Event {
	if _, recordsItsOwn := rec.mg.(withCredential); !recordsItsOwn && rec.wrote() {
		return []event.Event{rec.stepEvent()}
	}
	var events []event.Event
	for _, c := range rec.changes {
		events = append(events, event.Normal(c.Reason, c.Message))
	}
	return events
}

func (rec *reconciliation) stepEvent() event.Event {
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
		return event.Normal(reasonUpdated, fmt.Sprintf("Requested to %s, because the spec differs in %s", strings.Join(actions, " and "), rec.observation.Diff))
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

	if isPaused(rec.mg) && !isPaused(rec.before) {
		events = append(events, event.Normal(reasonPaused, "Reconciliation is paused"))
	}
	return events
}

func isPaused(mg Managed) bool {
	return mg.GetCondition(xpv2.TypeSynced).Reason == xpv2.ReasonReconcilePaused
}

// IsReady reports whether mg's Ready condition is True.
func IsReady(mg Managed) bool { return mg.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue }
