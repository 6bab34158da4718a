package lifecycle

import (
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// writeSettles is how long a write that got no answer may still take effect, or be unlisted.
const writeSettles = 15 * time.Second

// inherit doubts a resource that another process has worked on, which may have died in the
// middle of a write. Only Create leaves a trace of that, and Update makes objects too.
func (m *memory) inherit(mg Managed) {
	if meta.FinalizerExists(mg, managed.FinalizerName) && !Unbound(mg) {
		m.unanswered = m.since
	}
}

// noteAnswer takes the outcome of a Create or an Update. A fault with a class is an answer.
func (m *memory) noteAnswer(err error) {
	if err != nil && fault.Of(err).Class == "" {
		m.unanswered = time.Now()
	}
}

// doubtAbsence returns a wait while an object may yet appear that a deletion has not found.
func (m *memory) doubtAbsence(mg Managed, now time.Time) error {
	switch {
	case createUncertain(mg, now):
		return fault.Waitingf("waiting to be sure that a create that got no answer did not take effect")
	case now.Sub(m.unanswered) < writeSettles:
		return fault.Waitingf("waiting to be sure that no write from before a failure or a restart is still under way")
	default:
		return nil
	}
}

// createUncertain reports whether a recent Create may yet take effect.
func createUncertain(mg Managed, now time.Time) bool {
	tried := meta.GetExternalCreatePending(mg)
	if tried.IsZero() || !meta.GetExternalCreateSucceeded(mg).Before(tried) {
		return false
	}
	if failed := meta.GetExternalCreateFailed(mg); failed.After(tried) {
		tried = failed
	}
	return now.Sub(tried).Abs() < writeSettles
}
