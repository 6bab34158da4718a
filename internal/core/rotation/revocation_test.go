package rotation

import (
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func history(requests ...string) History {
	var h History
	for _, request := range requests {
		h = h.with(request)
	}
	return h
}

func TestWhichCredentialsARevocationEnds(t *testing.T) {
	after := func(id string, serial int, requests ...string) Credential {
		return Credential{ID: id, State: Ready, Stamp: Stamp{Serial: serial, Inputs: "in", Revoke: history(requests...)}}
	}
	type all = []Credential
	first, second, third := after("first", 1), after("second", 2, "a"), after("third", 3, "a", "b")
	onSecond := Record{Published: "second", Serial: 2, Revoke: "a"}
	onThird := Record{Published: "third", Serial: 3, Revoke: "b", Revocations: history("a", "b")}
	restoredToA := Record{Published: "third", Serial: 3, Revoke: "a", Revocations: history("a", "b")}
	live := func(request, handled string) Want {
		return Want{Revoke: request, HandledRevoke: handled, OwnsSecret: true}
	}
	// A released version stamps a credential with the last request alone.
	releasedThird := after("third", 3, "b")
	releasedOnThird := Record{Published: "third", Serial: 3, Revoke: "b"}

	cases := map[string]struct {
		want    Want
		stored  Record
		have    all
		publish string
		revoke  []string
	}{
		"SeenLate":                  {live("a", "a"), onSecond, all{first, second}, "second", []string{"first"}},
		"SeenLateWithNoRequest":     {live("", "a"), onSecond, all{first, second}, "second", []string{"first"}},
		"SeenLateWithNoRecord":      {Want{Revoke: "a"}, Record{}, all{first, second}, "second", []string{"first"}},
		"SeenLateWithNoSecret":      {Want{Revoke: "c", HandledRevoke: "c"}, Record{Revoke: "c"}, all{third}, "", []string{"third"}},
		"SeenLateAfterSerialsReset": {live("c", "c"), Record{Published: "new", Serial: 1, Revoke: "c"}, all{after("new", 1, "c"), third}, "new", []string{"third"}},
		"SeenLateWithOnlyAHistory":  {Want{}, Record{Revocations: history("a")}, all{first}, "", []string{"first"}},
		"SeenLateAfterARevert":      {live("a", "a"), Record{Published: "fourth", Serial: 4, Revoke: "a", Revocations: history("a", "b", "a")}, all{second, after("fourth", 4, "a", "b", "a")}, "fourth", []string{"second"}},
		"SeenLateFromARelease":      {live("b", "b"), releasedOnThird, all{second, releasedThird}, "third", []string{"second"}},
		"Reverted":                  {live("a", "b"), onThird, all{third}, "", []string{"third"}},
		"RevertedWithNoSecret":      {Want{Revoke: "a", HandledRevoke: "b"}, onThird, all{third}, "", []string{"third"}},
		"RestoredBesideItsSecret":   {Want{Revoke: "a"}, onThird, all{third}, "third", nil},
		"RestoredWithNoSecret":      {Want{Revoke: "a"}, Record{}, all{third}, "third", nil},
		"RestoredWithAnOldSecret":   {Want{Revoke: "a"}, onSecond, all{third}, "third", nil},
		"RestoredFromARelease":      {Want{Revoke: "a"}, onSecond, all{releasedThird}, "third", nil},
		"RestoredWithItsStatus":     {Want{Revoke: "a", HandledRevoke: "a"}, releasedOnThird, all{releasedThird}, "third", nil},
		"RestoredWithANewValue":     {Want{Revoke: "c"}, Record{}, all{third}, "", []string{"third"}},
		"AtRestAfterARestore":       {live("a", "a"), restoredToA, all{third}, "third", nil},
		"EditedAfterARestore":       {live("b", "a"), restoredToA, all{third}, "", []string{"third"}},
		"ThatEditCountsOnce":        {live("b", "a"), restoredToA, all{after("fourth", 4, "a", "b", "b")}, "fourth", nil},
		"StatusLagsBehind":          {Want{Revoke: "b", HandledRevoke: "a"}, Record{Published: "third", Revoke: "a"}, all{third}, "third", nil},
		"StampStripped":             {live("b", "b"), onThird, all{{ID: "third", State: Ready, Stamp: ParseStamp("")}}, "third", nil},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			tc.want.Overlap = 48 * time.Hour
			plan := Decide(tc.want, tc.stored, tc.have, epoch)
			got := summarise(plan)
			if got.Publish != tc.publish || !cmp.Equal(got.Revoke, tc.revoke) || len(plan.Revocation.Remaining) != len(tc.revoke) {
				t.Errorf("want to publish %q and revoke %v, got %+v", tc.publish, tc.revoke, plan)
			}
		})
	}
}

func TestAFullHistoryStillGrows(t *testing.T) {
	var h History
	for i := range 40 {
		next := h.with(strconv.Itoa(i))
		if !next.follows(h) || h.follows(next) || !next.Valid() {
			t.Fatalf("%s does not come after %s", next, h)
		}
		h = next
	}
	if !h.has("24") || h.has("23") {
		t.Errorf("%s does not have exactly the last 16 requests", h)
	}
}
