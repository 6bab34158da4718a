package rotation

import (
	"slices"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// life is how long a credential lasts in a model with pods.
const life = 30 * time.Hour

// A pod holds the credential that the Secret had when it began.
type pod struct {
	holds string
	began time.Time
}

// decide plans with the pods as package credential would find them, and checks the times of the plan.
func (m *model) decide(stored Record, seen []Credential) Plan {
	if m.pods == nil {
		return Decide(m.want, stored, seen, m.now)
	}
	want := m.want
	isStale := func(p pod) bool { return p.holds != "" && !p.began.After(stored.InSecretSince()) }
	if listed := !m.happens(15); listed && !slices.ContainsFunc(m.pods, isStale) {
		want.Delivered = stored.Published
	}
	plan := Decide(want, stored, seen, m.now)

	inWindow := m.now.Hour() >= 9 && m.now.Hour() < 15
	m.require(plan.Reason != Scheduled || inWindow, "a scheduled rotation begins at %s", m.now)
	if plan.Publish != nil {
		c := m.external[plan.Publish.Published]
		tooOld := c.CreatedAt.Before(m.want.RotateBefore.Passed(m.now))
		m.require(plan.Reason != "" || !tooOld, "%s is from before rotate-before, and is not replaced", c.ID)
	}
	return plan
}

func (m *model) checkNoPodHolds(id string) {
	if !slices.ContainsFunc(m.pods, func(p pod) bool { return p.holds == id }) {
		return
	}
	// A restore brings back the record of its time, but none from before the credential was made.
	replaced, known := m.replaced[id]
	if !known {
		replaced = m.external[id].CreatedAt
	}
	m.require(!m.now.Before(replaced.Add(m.want.Overlap+m.want.MaxWait)), "revoked %s, which a pod holds, before maxWait", id)
}

// roll starts each pod again, with a chance.
func (m *model) roll(percent int) {
	m.now = m.now.Add(time.Second)
	for i := range m.pods {
		if m.IntN(100) < percent && !m.restored {
			m.pods[i] = pod{holds: m.secret().Published, began: m.now}
		}
	}
}

// annotate sets a cutoff now and then, which may be yet to come, and notes what those that have passed end.
func (m *model) annotate() {
	switch at := m.now.Add(time.Duration(m.IntN(5)-2) * time.Hour); m.IntN(40) {
	case 0:
		m.logf("revoke before %s", at)
		m.want.RevokeBefore = append(m.want.RevokeBefore, at)
	case 1:
		m.logf("rotate before %s", at)
		m.want.RotateBefore = append(m.want.RotateBefore, at)
	}
	for id, c := range m.external {
		m.leaked[id] = m.leaked[id] || c.CreatedAt.Before(m.want.RevokeBefore.Passed(m.now))
	}
}

func TestNoCredentialEndsUnderAPod(t *testing.T) {
	windows, err := ParseWindows(&v1alpha1.Rotation{Windows: &[]v1alpha1.Window{{Cron: "0 9 * * *", Duration: "6h"}}})
	if err != nil {
		t.Fatal(err)
	}
	heldPastOverlap := 0
	seeds := seedCount() / 3
	for seed := range seeds {
		m := newModel(t, seed)
		m.pods = make([]pod, 3)
		m.want.Windows = windows
		m.want.Renews = true
		m.want.MaxWait = time.Duration(1+m.IntN(4)) * 3 * time.Hour
		for range 100 {
			m.disturb()
			m.annotate()
			m.reconcile()
			m.progress()
			m.checkPublished()
			m.roll(8)
			for _, r := range m.secret().Retired {
				if m.now.After(r.Until(m.want.Overlap + 2*time.Hour)) {
					heldPastOverlap++
				}
			}
		}

		// Without faults or a schedule, renewal alone keeps the Secret's credential from expiring.
		m.faultsOff, m.want.Every = true, 0
		m.want.RevokeBefore = Cutoffs{m.want.RevokeBefore.Passed(m.now)}
		m.want.RotateBefore = nil
		for hour := range 70 {
			m.reconcile()
			m.progress()
			m.roll(100)
			if c := m.external[m.secret().Published]; hour > 5 {
				m.require(c != nil && m.now.Before(c.Validity.Until), "the Secret holds %+v at %s", c, m.now)
			}
			m.now = m.now.Add(time.Hour)
		}
		m.want.Renews = false
		m.pods = m.pods[:0]
		m.settle()
	}
	if heldPastOverlap < 10*int(seeds) {
		t.Errorf("a credential outlived its overlap only %d times, so little was tested", heldPastOverlap)
	}
}
