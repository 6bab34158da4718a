package access

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/pkg/errors"
)

func TestDecide(t *testing.T) {
	const grace = 10 * time.Minute
	var (
		start     = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		denied    = Review{Denial: errors.New("denied")}
		oldDenied = Review{Denial: errors.New("denied"), OnlyOldCredential: true}
	)
	type summary struct {
		Reason                      string
		Blocked, Expired, Overrides bool
		RevokeOld                   bool
		RequeueAfterStart           time.Duration
	}
	cases := map[string]struct {
		review    Review
		consumer  Consumer
		deniedFor time.Duration
		want      summary
	}{
		"Granted":               {want: summary{Reason: "Granted"}},
		"ReviewFailed":          {review: Review{Err: errors.New("timeout")}, deniedFor: time.Hour, want: summary{Blocked: true}},
		"Denied":                {review: denied, deniedFor: grace - time.Second, want: summary{Reason: "Refused", Blocked: true, RequeueAfterStart: grace}},
		"GracePeriodExpired":    {review: denied, deniedFor: grace, want: summary{Reason: "Refused", Blocked: true, Expired: true, Overrides: true}},
		"ProviderOnlyObserves":  {review: denied, consumer: Consumer{ObserveOnly: true, Deleted: true}, deniedFor: grace, want: summary{Reason: "Refused", Blocked: true}},
		"Deleted":               {review: denied, consumer: Consumer{Deleted: true, MayDelete: true}, want: summary{Reason: "Refused", Blocked: true, RequeueAfterStart: grace}},
		"Orphaned":              {review: denied, consumer: Consumer{Deleted: true}, want: summary{Reason: "Refused", Blocked: true, Overrides: true, RequeueAfterStart: grace}},
		"OldCredential":         {review: oldDenied, want: summary{Reason: "Lingering", RequeueAfterStart: grace / 2}},
		"OldCredentialHalfway":  {review: oldDenied, deniedFor: grace / 2, want: summary{Reason: "Lingering", RevokeOld: true, RequeueAfterStart: grace}},
		"OldCredentialOutlasts": {review: oldDenied, deniedFor: grace, want: summary{Reason: "Refused", Blocked: true, Expired: true, Overrides: true}},
		"OldCredentialOrphaned": {review: oldDenied, consumer: Consumer{Deleted: true}, want: summary{Reason: "Refused", Blocked: true, Overrides: true, RequeueAfterStart: grace}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			tc.consumer.DeniedSince = start
			tc.consumer.GracePeriod = grace
			now := start.Add(tc.deniedFor)
			d := Decide(tc.review, tc.consumer, now)

			condition, _ := d.Condition(now)
			got := summary{Reason: string(condition.Reason), Blocked: d.Err != nil, Expired: d.GracePeriodExpired, Overrides: d.OverridesPolicies(), RevokeOld: d.RevokeOldCredential}
			if !d.RequeueAt.IsZero() {
				got.RequeueAfterStart = d.RequeueAt.Sub(start)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("decision (-want +got):\n%s", diff)
			}
		})
	}
}
