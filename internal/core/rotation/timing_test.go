package rotation

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

func TestTiming(t *testing.T) {
	issued := func(id string, serial int, at float64) Credential {
		return Credential{ID: id, State: Ready, Stamp: Stamp{Serial: serial, Key: "key", IssuedAt: hours(at).UnixMilli()}}
	}
	lasting := func(c Credential, from, until float64) Credential {
		c.Validity = Validity{From: hours(from), Until: hours(until)}
		return c
	}
	mornings, _ := parseWindows(v1alpha1.Window{Cron: "0 9 * * *", Duration: "2h"})
	type all = []Credential
	a, b := issued("a", 1, -10), issued("b", 2, 0)
	onB := Record{Published: "b", Serial: 2, SwitchedAt: epoch}
	overlapping := onB
	overlapping.Retired = []Retired{{ID: "a", Since: epoch}}
	renewed := onB
	renewed.FormerExpiry = hours(2)
	observed := b
	observed.Observed = true
	retiredA := []string{"a until 1"}

	consumers := Policy{Overlap: time.Hour, MaxWait: 5 * time.Hour, Every: 2 * time.Hour}
	renews := Policy{Renews: true}
	for name, tc := range map[string]struct {
		want        Want
		record      Record
		credentials all
		now         float64
		plan        summary
	}{
		"StalePodHoldsUpBoth":          {Want{Policy: consumers}, overlapping, all{a, b}, 3, summary{Publish: "b", Retired: retiredA, Requeue: 6}},
		"DeliveryOfTheLastIsOutOfDate": {Want{Policy: consumers, Delivered: "a"}, overlapping, all{a, b}, 3, summary{Publish: "b", Retired: retiredA, Requeue: 6}},
		"NoStalePod":                   {Want{Policy: consumers, Delivered: "b"}, overlapping, all{a, b}, 1, summary{Publish: "b", Retired: retiredA, Revoke: []string{"a"}, Requeue: 2}},
		"MaxWaitEnds":                  {Want{Policy: consumers}, overlapping, all{a, b}, 6, summary{Publish: "b", Retired: retiredA, Revoke: []string{"a"}, Reason: Scheduled, Issue: 3}},
		"MaxAgeWaitsForNoPod":          {Want{Policy: consumers, Latest: 3 * time.Hour}, overlapping, all{a, b}, 3, summary{Publish: "b", Retired: retiredA, Reason: Scheduled, Issue: 3, Requeue: 6}},
		"LeakWaitsForNoPod":            {Want{Policy: consumers, RevokeBefore: Cutoffs{hours(-1)}}, overlapping, all{a, b}, 0, summary{Publish: "b", Retired: []string{"a until 0"}, Revoke: []string{"a"}, Requeue: 2}},
		"OutsideTheWindow":             {Want{Policy: Policy{Every: time.Hour}, Windows: mornings}, onB, all{b}, 12, summary{Publish: "b", Requeue: 33}},
		"InsideTheWindow":              {Want{Policy: Policy{Every: time.Hour}, Windows: mornings}, onB, all{b}, 10, summary{Publish: "b", Reason: Scheduled, Issue: 3}},
		"MaxAgeWaitsForNoWindow":       {Want{Policy: Policy{Every: time.Hour}, Windows: mornings, Latest: 3 * time.Hour}, onB, all{b}, 3, summary{Publish: "b", Reason: Scheduled, Issue: 3}},
		"LastThird":                    {Want{Policy: renews}, onB, all{lasting(b, 0, 9)}, 1, summary{Publish: "b", Requeue: 6}},
		"ExpiryWaitsForNoWindow":       {Want{Policy: renews, Windows: mornings}, onB, all{lasting(b, 0, 9)}, 6, summary{Publish: "b", Reason: Expiring, Issue: 3}},
		"NoRotation":                   {Want{}, onB, all{lasting(b, 0, 9)}, 10, summary{Publish: "b"}},
		"RenewBeforeAboveItsLife": {
			Want{Policy: Policy{Renews: true, RenewBefore: 99 * time.Hour}}, renewed, all{lasting(b, 0, 8)}, 1, summary{Publish: "b", Requeue: 4},
		},
		"DueAMomentAfterItCame":    {Want{Policy: Policy{Renews: true, RenewBefore: 8 * time.Hour}}, onB, all{lasting(b, 0.5, 8.5)}, 1, summary{Publish: "b", Requeue: 4.25}},
		"ExpiredSuccessor":         {Want{Policy: renews}, onB, all{lasting(b, 0, 9), lasting(issued("c", 3, 6), -9, 0)}, 6, summary{Publish: "b", Revoke: []string{"c"}, Reason: Expiring, Await: "c"}},
		"MaxAgeDistrustsTheRecord": {Want{Policy: Policy{Every: 5 * time.Hour}, Latest: 5 * time.Hour}, Record{Published: "a", Serial: 1, SwitchedAt: epoch}, all{a}, 1, summary{Publish: "a", Reason: Scheduled, Issue: 2}},
		"RetiredWithoutATimeOfItsOwn": {
			Want{Policy: Policy{Overlap: time.Hour}, RevokeBefore: Cutoffs{hours(-99)}, Issued: map[string]time.Time{"a": hours(-10)}},
			overlapping, all{{ID: "a", State: Ready, Stamp: Stamp{Serial: 1}}, b}, 0, summary{Publish: "b", Retired: retiredA, Requeue: 1},
		},
		"SameCertificate":          {Want{Policy: renews}, renewed, all{lasting(b, -7, 2)}, 1, summary{Publish: "b", Requeue: 2}},
		"OneMoreTryAsItEnds":       {Want{Policy: renews}, renewed, all{lasting(b, -7, 2)}, 2, summary{Publish: "b", Reason: Expiring, Issue: 3}},
		"SuccessorCameExpired":     {Want{Policy: renews}, renewed, all{lasting(b, -7, -1)}, 50, summary{Publish: "b"}},
		"CutoffToCome":             {Want{RevokeBefore: Cutoffs{hours(4)}}, onB, all{b}, 1, summary{Publish: "b", Requeue: 4}},
		"CutoffToComeHidesNoOther": {Want{RevokeBefore: Cutoffs{hours(4), hours(1)}}, onB, all{b}, 1, summary{Revoke: []string{"b"}, Reason: Missing, Issue: 3, Requeue: 4}},
		"CutoffThatWasCarriedOut":  {Want{RevokeBefore: Cutoffs{epoch}, RotateBefore: Cutoffs{epoch}}, Record{}, all{b}, 1, summary{Publish: "b"}},
		"RotateBefore":             {Want{RotateBefore: Cutoffs{hours(1)}}, onB, all{b}, 1, summary{Publish: "b", Reason: TooOld, Issue: 3}},
		"OnlyObserved":             {Want{RevokeBefore: Cutoffs{hours(1)}, RotateBefore: Cutoffs{hours(1)}}, onB, all{observed}, 1, summary{Publish: "b"}},
	} {
		if diff := cmp.Diff(tc.plan, summarise(Decide(tc.want, tc.record, tc.credentials, hours(tc.now)))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestParseCutoff(t *testing.T) {
	for value, want := range map[string]Cutoffs{
		"":                              nil,
		"2030-01-01T02:00:00+01:00\r\n": {hours(1)},
		"2030-01-01t01:00:00z":          {hours(1)},
		"2030-01-01 01:00:00Z":          {hours(1)},
		"2030-01-01":                    {epoch},
	} {
		if got, err := ParseCutoff(map[string]string{"key": value}, "key", ""); err != nil || !cmp.Equal(want, got) {
			t.Errorf("%q: want %v, got %v and %v", value, want, got, err)
		}
	}
	for _, value := range []string{"now", "true", "2030-01-01T01:00:00", "1893456000"} {
		if _, err := ParseCutoff(map[string]string{"key": value}, "key", ""); err == nil {
			t.Errorf("%q was taken for a time", value)
		}
	}
}

func TestTimeOfIssueInAStamp(t *testing.T) {
	for text, want := range map[string]Stamp{
		"2.in....try":                {Serial: 2, Inputs: "in", Key: "try"},
		"2.in.....try":               {Serial: 2, Inputs: "in", Attempt: "try"},
		"2.in....key..1893456000000": {Serial: 2, Inputs: "in", Key: "key", IssuedAt: epoch.UnixMilli()},
	} {
		if got := ParseStamp(text); got != want || got.String() != text {
			t.Errorf("%s: want %+v, got %+v, which is written as %s", text, want, got, got)
		}
	}
}
