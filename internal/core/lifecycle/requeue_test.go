package lifecycle

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

func TestRequeuePolicy(t *testing.T) {
	const poll = 5 * time.Minute
	failed, creating := outcome{err: errors.New("boom")}, outcome{progress: "Creating"}
	repeat := func(o outcome, n int) []outcome { return slices.Repeat([]outcome{o}, n) }
	cases := map[string]struct {
		reason   string
		outcomes []outcome
		// apart is the time between two outcomes.
		apart time.Duration
		want  []float64
	}{
		"AtRest":    {"Nothing is due.", repeat(outcome{}, 1), 0, []float64{300}},
		"Progress":  {"The delay is a tenth of the time so far, up to 15 s.", repeat(creating, 4), time.Minute, []float64{0.65, 6, 12, 15}},
		"Slow":      {"The 15 s include the reconcile.", repeat(outcome{progress: "Creating", took: time.Second}, 2), time.Hour, []float64{0.65, 14}},
		"Backlog":   {"Polls make way for a backlog, up to 5 s.", []outcome{{progress: "Creating", queued: 1000}, {progress: "Creating", queued: 9000}}, 0, []float64{2, 5}},
		"NewStage":  {"Each stage starts quickly.", []outcome{creating, creating, {progress: "Deleting"}}, time.Minute, []float64{0.65, 6, 0.65}},
		"Wait":      {"A wait is progress.", repeat(outcome{err: fault.Waitingf("x")}, 2), time.Minute, []float64{0.65, 6}},
		"Queued":    {"A wait that is watched needs no polling.", repeat(outcome{err: fault.Queuedf("x")}, 1), 0, []float64{300}},
		"Refused":   {"A refused change costs writes, so it backs off.", repeat(outcome{err: fault.Waitingf("x"), fromWrite: true}, 6), 0, []float64{1, 2, 4, 8, 15, 15}},
		"Failure":   {"Failures back off to a minute.", repeat(failed, 8), 0, []float64{1, 2, 4, 8, 16, 32, 60, 60}},
		"Invalid":   {"What needs a person backs off to the poll.", repeat(outcome{err: fault.Invalidf("x")}, 10), 0, []float64{1, 2, 4, 8, 16, 32, 64, 128, 256, 300}},
		"Throttled": {"Retry-After is honoured.", repeat(outcome{err: fault.Throttledf(10*time.Minute, "x")}, 1), 0, []float64{600}},
		"Edited":    {"An edit starts the backoff again.", []outcome{failed, failed, {err: failed.err, generation: 2}}, 0, []float64{1, 2, 1}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var p requeuePolicy
			got := make([]float64, len(tc.outcomes))
			for i, o := range tc.outcomes {
				o.poll = poll
				delay, _ := p.next(o, time.Unix(0, 0).Add(time.Duration(i)*tc.apart))
				got[i] = delay.Seconds()
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s Seconds (-want +got):\n%s", tc.reason, diff)
			}
		})
	}
}

func TestAPollThatReviewsAccessGoesBeforeNewResources(t *testing.T) {
	for name, tc := range map[string]struct {
		review *access.Review
		want   int
	}{
		"NoTarget":         {nil, priorityPoll},
		"OwnNamespace":     {&access.Review{}, priorityPoll},
		"AnotherNamespace": {&access.Review{CrossesNamespaces: true}, priorityProgress},
	} {
		rec := &reconciliation{review: tc.review}
		if got := *rec.requeueAfter(time.Minute, priorityPoll).Priority; got != tc.want {
			t.Errorf("%s: the priority is %d, want %d", name, got, tc.want)
		}
	}
}
