package rotation

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func hours(n float64) time.Time { return epoch.Add(time.Duration(n * float64(time.Hour))) }

// A summary is a Plan in brief, with times in hours.
type summary struct {
	Publish string
	Retired []string
	Revoke  []string
	Reason  Reason
	Issue   int
	Await   string
	Requeue float64
}

func summarise(p Plan) summary {
	s := summary{Reason: p.Reason}
	if p.Publish != nil {
		s.Publish = p.Publish.Published
		for _, r := range p.Publish.Retired {
			s.Retired = append(s.Retired, fmt.Sprint(r.ID, " until ", r.Until(time.Hour).Sub(epoch).Hours()))
		}
	}
	for _, c := range p.Revoke {
		s.Revoke = append(s.Revoke, c.ID)
	}
	if p.Issue != nil {
		s.Issue = p.Issue.Serial
	}
	if p.Await != nil {
		s.Await = p.Await.ID
	}
	if !p.RequeueAt.IsZero() {
		s.Requeue = p.RequeueAt.Sub(epoch).Hours()
	}
	return s
}

func TestDecide(t *testing.T) {
	made := func(id string, serial int, state State) Credential {
		return Credential{ID: id, State: state, CreatedAt: epoch, Stamp: Stamp{Serial: serial, Inputs: "in", Revision: "rev", Key: "key"}}
	}
	type all = []Credential
	a, b := made("a", 1, Ready), made("b", 2, Ready)
	leakFree, adopted := b, Credential{ID: "a", State: Ready, Stamp: ParseStamp(""), CreatedAt: hours(-9)}
	leakFree.Stamp.Revoke = history("leak")
	onA := Record{Published: "a", Serial: 1, SwitchedAt: epoch}
	onB := Record{Published: "b", Serial: 2, SwitchedAt: epoch, Retired: []Retired{{ID: "a", Since: epoch}}}

	cases := map[string]struct {
		reason string
		edit   func(*Want)
		stored Record
		have   all
		now    float64
		want   summary
	}{
		"First":          {"The first has serial 1.", nil, Record{}, nil, 0, summary{Reason: Missing, Issue: 1}},
		"LostValue":      {"What cannot be read back is replaced, and stays meanwhile.", nil, onA, all{made("a", 1, Lost)}, 0, summary{Reason: Missing, Issue: 2, Requeue: 10}},
		"LostReplaced":   {"Pods may still hold it, so it gets an overlap.", nil, onA, all{made("a", 1, Lost), b}, 2, summary{Publish: "b", Retired: []string{"a until 3"}, Requeue: 3}},
		"Static":         {"What was not issued is neither replaced nor revoked.", func(w *Want) { w.Rotate, w.Revoke = "1", "1" }, onA, all{{ID: "a", State: Ready, Static: true}}, 0, summary{Publish: "a", Requeue: 10}},
		"FixedRetired":   {"A forged record cannot have it revoked.", nil, onB, all{{ID: "a", State: Ready, Static: true}}, 2, summary{Publish: "a", Requeue: 12}},
		"Pending":        {"One attempt at a time.", nil, Record{}, all{made("a", 1, Pending)}, 0, summary{Reason: Missing, Await: "a"}},
		"AtRest":         {"A timer is set for the schedule.", nil, onA, all{a}, 9, summary{Publish: "a", Requeue: 10}},
		"Due":            {"It is due at the very moment.", nil, onA, all{a}, 10, summary{Publish: "a", Reason: Scheduled, Issue: 2}},
		"Switch":         {"The overlap counts from the switch.", nil, onA, all{a, b}, 12, summary{Publish: "b", Retired: []string{"a until 13"}, Requeue: 13}},
		"OverlapEnds":    {"Then the old one goes.", nil, onB, all{a, b}, 1, summary{Publish: "b", Retired: []string{"a until 1"}, Revoke: []string{"a"}, Requeue: 10}},
		"NoOverlap":      {"Even then, not before the switch is stored.", func(w *Want) { w.Overlap = 0 }, onA, all{a, b}, 1, summary{Publish: "b", Retired: []string{"a until 2"}, Requeue: 11}},
		"FailedRotation": {"The old one stays.", nil, onA, all{a, made("b", 2, Failed)}, 10, summary{Publish: "a", Reason: Scheduled, Await: "b", Revoke: []string{"b"}}},
		"Edited":         {"New inputs rotate.", func(w *Want) { w.Inputs = "new" }, onA, all{a}, 1, summary{Publish: "a", Reason: Edited, Issue: 2, Requeue: 10}},
		"InputsUnknown":  {"What cannot be read changes nothing.", func(w *Want) { w.Inputs = "" }, onA, all{a}, 1, summary{Publish: "a", Requeue: 10}},
		"TargetUpdated":  {"That rotates only where asked.", func(w *Want) { w.Revision = "new" }, onA, all{a}, 1, summary{Publish: "a", Requeue: 10}},
		"Rebind":         {"Here it is asked.", func(w *Want) { w.Revision, w.Rebind = "new", true }, onA, all{a}, 1, summary{Publish: "a", Reason: Rebound, Issue: 2, Requeue: 10}},
		"Rotate":         {"A new value rotates.", func(w *Want) { w.Rotate = "now" }, onA, all{a}, 1, summary{Publish: "a", Reason: Requested, Issue: 2, Requeue: 10}},
		"Revoke":         {"All older ones go, before any is issued.", func(w *Want) { w.Revoke = "leak" }, onB, all{a, b}, 0, summary{Revoke: []string{"a", "b"}, Reason: Missing, Issue: 3, Requeue: 1}},
		"RevokeOnce":     {"Losing the record repeats no revocation.", func(w *Want) { w.Revoke = "leak" }, Record{}, all{leakFree}, 1, summary{Publish: "b", Requeue: 10}},
		"Lost":           {"A retired one does not come back.", nil, onB, all{a}, 0, summary{Reason: Missing, Issue: 3, Requeue: 1}},
		"Restored":       {"A dead record gives way to what exists, which keeps its age.", nil, onA, all{b}, 5, summary{Publish: "b", Requeue: 10}},
		"RestoredAtOnce": {"It keeps its age, however soon the restore comes.", func(w *Want) { w.CreatedAt = epoch.Add(time.Second) }, onA, all{a, b}, 9.5, summary{Publish: "b", Retired: []string{"a until 10.5"}, Requeue: 10}},
		"JustIssued":     {"A new one counts from the switch.", func(w *Want) { w.JustIssued = 2 }, onA, all{b}, 5, summary{Publish: "b", Requeue: 15}},
		"StampStripped":  {"No serial is used twice.", nil, Record{Published: "a", Serial: 5, SwitchedAt: epoch}, all{adopted}, 10, summary{Publish: "a", Reason: Scheduled, Issue: 6}},
		"Unexplained":    {"It gets a full overlap.", nil, Record{Published: "b", SwitchedAt: epoch}, all{a, b}, 5, summary{Publish: "b", Retired: []string{"a until 6"}, Requeue: 6}},
		"AdoptedAsOf":    {"The user may say when it was last rotated.", func(w *Want) { w.LastRotation = hours(-4) }, Record{}, all{adopted}, 0, summary{Publish: "a", Requeue: 6}},
		"IssuedAsOf":     {"That time is not for one of ours.", func(w *Want) { w.LastRotation = hours(-4) }, Record{}, all{a}, 0, summary{Publish: "a", Requeue: 10}},
		"Adopted":        {"It is kept, and keeps its age.", nil, Record{}, all{adopted}, 0, summary{Publish: "a", Requeue: 1}},
		"ClockSetBack":   {"No deadline is put off.", nil, onB, all{a, b}, -100, summary{Publish: "b", Retired: []string{"a until -99"}, Requeue: -99}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			want := Want{Policy: Policy{Every: 10 * time.Hour, Overlap: time.Hour}, Inputs: "in", Revision: "rev", CreatedAt: epoch}
			if tc.edit != nil {
				tc.edit(&want)
			}
			if diff := cmp.Diff(tc.want, summarise(Decide(want, tc.stored, tc.have, hours(tc.now)))); diff != "" {
				t.Errorf("%s (-want +got):\n%s", tc.reason, diff)
			}
		})
	}
}

// Secrets and external systems hold these, so they must always be readable.
func TestStoredFormats(t *testing.T) {
	const text = `{"v":1,"published":"b","serial":2,"switchedAt":"2030-01-01T00:00:00Z","inputs":"in","rotate":"r","revoke":"k",` +
		`"retired":[{"id":"a","since":"2030-01-01T00:00:00Z","atOnce":true}],"key":"key","fingerprint":"f2","former":"f1"}`
	record := Record{Version: 1, Published: "b", Serial: 2, SwitchedAt: epoch, Inputs: "in", Rotate: "r", Revoke: "k", Retired: []Retired{{"a", epoch, true}}, Key: "key", Fingerprint: "f2", Former: "f1"}
	if got, _ := ParseRecord(text); !cmp.Equal(record, got) || record.String() != text {
		t.Errorf("read %+v, wrote %s", got, record)
	}
	stamp := Stamp{Serial: 2, Inputs: "in", Revision: "rev", Revoke: history("abc"), Key: "key"}
	if text := "2.in.rev..ba7816bf.key"; ParseStamp(text) != stamp || stamp.String() != text {
		t.Errorf("read %+v, wrote %s", ParseStamp(text), stamp)
	}
	if got := history("abc", "a"); got != "ca978112ba7816bf" {
		t.Errorf("the history of two requests is %s", got)
	}
}

func TestParsePolicy(t *testing.T) {
	const day = 24 * time.Hour
	for spec, want := range map[v1alpha1.Rotation]Policy{
		{}:                               {Overlap: time.Hour},
		{Every: "10s", Overlap: "0"}:     {Every: 10 * time.Second},
		{Every: "30d", Overlap: "1d12h"}: {Every: 30 * day, Overlap: 36 * time.Hour},
		{Every: "1.5d", Overlap: "90m"}:  {Every: 36 * time.Hour, Overlap: 90 * time.Minute},
		{RenewBefore: "2d"}:              {Overlap: time.Hour, RenewBefore: 2 * day},
	} {
		want.Renews = true
		if got, err := ParsePolicy(&spec, nil); got != want || err != nil {
			t.Errorf("%+v: want %+v, got %+v, %v", spec, want, got, err)
		}
	}
	for _, spec := range []v1alpha1.Rotation{{Every: "0d9s"}, {Every: "999999d"}, {Overlap: "999999d"}, {RenewBefore: "999999d"}} {
		if got, err := ParsePolicy(&spec, nil); err == nil || got.Every != 0 || got.Overlap < time.Hour {
			t.Errorf("%+v: want an error and a cautious policy, got %+v, %v", spec, got, err)
		}
	}
}

func TestParseLastRotation(t *testing.T) {
	for annotation, want := range map[string]time.Time{"": {}, "2030-01-01T02:00:00+01:00\n": hours(1)} {
		if got, err := ParseLastRotation(annotation); err != nil || !got.Equal(want) {
			t.Errorf("%q: want %v, got %v and %v", annotation, want, got, err)
		}
	}
	if _, err := ParseLastRotation("yesterday"); err == nil {
		t.Error("a word was taken for a time")
	}
}
