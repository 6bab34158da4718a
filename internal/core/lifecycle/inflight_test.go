package lifecycle

import (
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

func TestDeletionWaitsForAWriteInFlight(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	timeout := errors.New("timeout")
	cases := map[string]struct {
		history func(*writeInFlight, *instance)
		waits   time.Duration
	}{
		"NoWrite":  {func(*writeInFlight, *instance) {}, 0},
		"Accepted": {func(w *writeInFlight, _ *instance) { w.afterWrite(nil, start) }, 0},
		"Rejected": {func(w *writeInFlight, _ *instance) { w.afterWrite(fault.Invalidf("no"), start) }, 0},
		"TimedOut": {func(w *writeInFlight, _ *instance) { w.afterWrite(timeout, start) }, 15 * time.Second},
		"RestartBeforeAnyWrite": {func(w *writeInFlight, mg *instance) {
			meta.AddFinalizer(mg, managed.FinalizerName)
			w.assumeAfterRestart(mg, start)
		}, 0},
		"RestartAfterAWrite": {func(w *writeInFlight, mg *instance) {
			meta.AddFinalizer(mg, managed.FinalizerName)
			meta.SetExternalName(mg, "id")
			w.assumeAfterRestart(mg, start)
		}, 15 * time.Second},
		"CreatePending": {func(_ *writeInFlight, mg *instance) { meta.SetExternalCreatePending(mg, start.Add(-5*time.Second)) }, 10 * time.Second},
		"CreateFailedLater": {func(_ *writeInFlight, mg *instance) {
			meta.SetExternalCreatePending(mg, start.Add(-time.Minute))
			meta.SetExternalCreateFailed(mg, start)
		}, 15 * time.Second},
		"CreateSucceeded": {func(_ *writeInFlight, mg *instance) {
			meta.SetExternalCreatePending(mg, start)
			meta.SetExternalCreateSucceeded(mg, start)
		}, 0},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var w writeInFlight
			mg := newInstance()
			tc.history(&w, mg)
			var waited time.Duration
			for waited < time.Hour && w.await(mg, start.Add(waited)) != nil {
				waited += time.Second
			}
			if waited != tc.waits {
				t.Errorf("the deletion waited %s, want %s", waited, tc.waits)
			}
		})
	}
}
