package lifecycle

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

// The event of a failure that lasts is refreshed less and less often, and well within the hour after which it would expire.
const (
	firstRefresh = 30 * time.Second
	maxRefresh   = 15 * time.Minute
)

// A lastingFailure is the warning event for what Synced says.
type lastingFailure struct {
	message string
	series  kube.Series
	// due is when the event is next refreshed, and interval is how long after the last time that is.
	due      time.Time
	interval time.Duration
}

// reportFailure records a warning when Synced has a new failure. While that lasts, it keeps the
// event alive, with the number of reconciles that have failed.
func (r *Reconciler[T, S]) reportFailure(ctx context.Context, rec *reconciliation) {
	before, after := rec.before.GetCondition(xpv2.TypeSynced), rec.mg.GetCondition(xpv2.TypeSynced)
	failure := &rec.state.failure
	switch {
	case !rec.statusSaved:
		return
	case after.Status != corev1.ConditionFalse, after.Reason == xpv2.ReasonReconcilePaused:
		*failure = lastingFailure{}
		return
	}

	warning := event.Warning(rec.failureReason(), errors.New(after.Message))
	isNew := after.Reason != before.Reason || after.Message != before.Message
	if isNew || failure.message != after.Message {
		*failure = lastingFailure{message: after.Message, due: rec.now().Add(firstRefresh), interval: firstRefresh}
	}
	if isNew {
		failure.series = r.writeEvent(ctx, rec, warning)
		return
	}

	failure.series.Count++
	if rec.now().Before(failure.due) {
		return
	}
	failure.interval = min(2*failure.interval, maxRefresh)
	failure.due = rec.now().Add(failure.interval)
	if err := r.events.Refresh(ctx, rec.before, &failure.series, string(warning.Reason), text.Shorten(warning.Message, maxEvent)); err != nil {
		log.FromContext(ctx).V(1).Info("Cannot refresh an event", "cause", err.Error())
	}
}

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
