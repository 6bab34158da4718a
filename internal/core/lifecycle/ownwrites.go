package lifecycle

import (
	"slices"
	"sync"
)

// maxOwnWrites covers the writes of a few reconciles, for an informer that lags.
const maxOwnWrites = 8

// ownWrites tells our own writes to a resource from other people's edits. A reconcile for
// each of our writes would repeat external calls, and cut a backoff short.
type ownWrites struct {
	mu sync.Mutex
	// versions are the resourceVersions of our last writes.
	versions []string
	// pending are the versions that the informer reported during a reconcile. It can report
	// one of our writes before the reply to that write arrives.
	pending     []string
	reconciling bool
}

// isEdit reports whether someone else wrote a version. During a reconcile it returns false,
// and end decides.
func (w *ownWrites) isEdit(version string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.reconciling {
		w.pending = append(w.pending, version)
		return false
	}
	return !slices.Contains(w.versions, version)
}

func (w *ownWrites) begin() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reconciling = true
}

func (w *ownWrites) record(version string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.versions) == maxOwnWrites {
		w.versions = w.versions[1:]
	}
	w.versions = append(w.versions, version)
}

// end reports whether someone else edited the resource during the reconcile.
func (w *ownWrites) end() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	edited := slices.ContainsFunc(w.pending, func(version string) bool { return !slices.Contains(w.versions, version) })
	w.pending = nil
	w.reconciling = false
	return edited
}
