package rotation

import (
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

func TestWithin(t *testing.T) {
	const day = 24 * time.Hour
	schedule := func(every, overlap, maxWait time.Duration) Policy {
		return Policy{Every: every, Overlap: overlap, MaxWait: maxWait, Renews: every > 0}
	}
	for name, tc := range map[string]struct {
		maxAge    v1alpha1.Duration
		own, want Policy
	}{
		"NoLimit":             {"", schedule(0, day, 0), schedule(0, day, 0)},
		"Centuries":           {"999999d", schedule(0, day, 0), schedule(0, day, 0)},
		"Fits":                {"90d", schedule(day, 89*day, 0), schedule(day, 89*day, 0)},
		"NoSchedule":          {"90d", schedule(0, day, 0), schedule(89*day, day, 0)},
		"OverlapCounts":       {"90d", schedule(90*day, 2*day, 0), schedule(88*day, 2*day, 0)},
		"LongOverlap":         {"90d", schedule(10*day, 365*day, 0), schedule(10*day, 80*day, 0)},
		"BothLong":            {"90d", schedule(365*day, 365*day, 0), schedule(45*day, 45*day, 0)},
		"MaxWaitCounts":       {"90d", schedule(90*day, day, day), schedule(88*day, day, day)},
		"MaxWaitIsCutFirst":   {"10d", schedule(0, 2*day, 30*day), schedule(5*day, 2*day, 3*day)},
		"SumThatOverflows":    {"90d", schedule(100000*day, 100000*day, 0), schedule(45*day, 45*day, 0)},
		"BelowWhatCRDsAccept": {"1s", schedule(0, time.Hour, 0), schedule(30*time.Second, 30*time.Second, 0)},
	} {
		if got := tc.own.Within(MaxAge(&v1alpha1.RotationLimits{MaxAge: tc.maxAge})); got != tc.want {
			t.Errorf("%s: got %+v, want %+v", name, got, tc.want)
		}
	}
}
