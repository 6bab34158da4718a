package rotation

import (
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

func TestWithin(t *testing.T) {
	const day = 24 * time.Hour
	for name, tc := range map[string]struct {
		maxAge    v1alpha1.Duration
		own, want Policy
	}{
		"NoLimit":             {"", Policy{0, day}, Policy{0, day}},
		"Centuries":           {"999999d", Policy{0, day}, Policy{0, day}},
		"Fits":                {"90d", Policy{day, 89 * day}, Policy{day, 89 * day}},
		"NoSchedule":          {"90d", Policy{0, day}, Policy{89 * day, day}},
		"OverlapCounts":       {"90d", Policy{90 * day, 2 * day}, Policy{88 * day, 2 * day}},
		"LongOverlap":         {"90d", Policy{10 * day, 365 * day}, Policy{10 * day, 80 * day}},
		"BothLong":            {"90d", Policy{365 * day, 365 * day}, Policy{45 * day, 45 * day}},
		"SumThatOverflows":    {"90d", Policy{100000 * day, 100000 * day}, Policy{45 * day, 45 * day}},
		"BelowWhatCRDsAccept": {"1s", Policy{0, time.Hour}, Policy{30 * time.Second, 30 * time.Second}},
	} {
		if got := tc.own.Within(MaxAge(&v1alpha1.RotationLimits{MaxAge: tc.maxAge})); got != tc.want {
			t.Errorf("%s: got %+v, want %+v", name, got, tc.want)
		}
	}
}
