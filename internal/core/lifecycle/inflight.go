package lifecycle

import (
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// inFlightFor is how long a write that got no answer may still take effect, or be missing from lists.
const inFlightFor = 15 * time.Second

// writeInFlight delays the removal of the finalizer while an external write may still take
// effect. The object that the write creates would otherwise be orphaned.
type writeInFlight struct{ since time.Time }

// assumeAfterRestart assumes a write in flight for a resource that another process has
// worked on. That process may have died during an Update that creates an object, and
// Crossplane records only pending Creates.
func (w *writeInFlight) assumeAfterRestart(mg Managed, now time.Time) {
	if meta.FinalizerExists(mg, managed.FinalizerName) && !Unbound(mg) {
		w.since = now
	}
}

// afterWrite takes the result of a Create or an Update. A fault with a class is an answer.
// Any other error, such as a timeout, leaves the outcome open.
func (w *writeInFlight) afterWrite(err error, now time.Time) {
	if err != nil && fault.Of(err).Class == "" {
		w.since = now
	}
}

// await returns a wait while an object may still appear that a deletion has not found.
func (w *writeInFlight) await(mg Managed, now time.Time) error {
	switch {
	case createInFlight(mg, now):
		return fault.Waitingf("waiting to be sure that a create that got no answer did not take effect")
	case now.Sub(w.since) < inFlightFor:
		return fault.Waitingf("waiting to be sure that no write from before a failure or a restart is still under way")
	default:
		return nil
	}
}

// createInFlight reports, from Crossplane's annotations, whether a recent Create may still take effect.
func createInFlight(mg Managed, now time.Time) bool {
	tried := meta.GetExternalCreatePending(mg)
	if tried.IsZero() || !meta.GetExternalCreateSucceeded(mg).Before(tried) {
		return false
	}
	if failed := meta.GetExternalCreateFailed(mg); failed.After(tried) {
		tried = failed
	}
	return now.Sub(tried).Abs() < inFlightFor
}
