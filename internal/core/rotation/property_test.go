package rotation

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// A model is a Secret and an external system, with a controller that keeps to the
// protocol of package credential and remembers nothing.
type model struct {
	*testing.T
	*rand.Rand

	want Want
	now  time.Time
	log  []string

	// versions is the Secret's history; a zero Record stands for no Secret.
	versions []Record
	external map[string]*Credential
	issued   int
	// worked are the credentials that became ready, to which a failed revocation returns.
	worked map[string]bool
	// restored says that the Secret has been put back, or deleted, since our last write.
	restored bool
	// leaked are the credentials that existed when revoke was last set, and replaced
	// says when each other left the Secret.
	leaked   map[string]bool
	replaced map[string]time.Time
	// faultsOff turns off all injected faults.
	faultsOff bool
	// pods is nil unless the model has consumers, credentials that expire, windows and cutoffs.
	pods []pod
}

func newModel(t *testing.T, seed uint64) *model {
	t.Helper()
	m := &model{
		T: t, Rand: rand.New(rand.NewPCG(seed, 0)), now: epoch, log: []string{fmt.Sprint("seed ", seed)},
		versions: []Record{{}}, external: map[string]*Credential{}, worked: map[string]bool{}, leaked: map[string]bool{}, replaced: map[string]time.Time{},
	}
	m.want = Want{Policy: Policy{Every: 5 * time.Hour, Overlap: time.Duration(m.IntN(4)) * 2 * time.Hour}, Inputs: "first", Key: "key", CreatedAt: epoch}
	return m
}

func seedCount() uint64 {
	if testing.Short() {
		return 200
	}
	return 3000
}

func (m *model) secret() Record { return m.versions[len(m.versions)-1] }

func (m *model) logf(format string, args ...any) { m.log = append(m.log, fmt.Sprintf(format, args...)) }

func (m *model) require(holds bool, format string, args ...any) {
	m.Helper()
	if !holds {
		m.Fatalf(format+"\nafter %q", append(args, m.log[max(0, len(m.log)-25):])...)
	}
}

func (m *model) happens(percent int) bool { return !m.faultsOff && m.IntN(100) < percent }

func (m *model) ids() []string { return slices.Sorted(maps.Keys(m.external)) }

// reconcile runs the controller once. It can read an old Secret, miss a new credential
// in a list, and crash after any step.
func (m *model) reconcile() {
	version := len(m.versions)
	if m.happens(20) {
		version = 1 + m.IntN(version)
	}
	stored := m.versions[version-1]
	var seen []Credential
	for _, id := range m.ids() {
		if slices.Contains(stored.IDs(), id) || !m.happens(15) {
			seen = append(seen, *m.external[id])
		}
	}

	plan := m.decide(stored, seen)
	if plan.Publish != nil && plan.Publish.String() != stored.String() {
		if version != len(m.versions) || m.happens(15) {
			return
		}
		m.publish(*plan.Publish)
		version, plan = version+1, m.decide(m.secret(), seen)
	}
	// This is the uncached read.
	if version != len(m.versions) {
		return
	}
	for _, c := range seen {
		m.require(!m.leaked[c.ID] || c.State == Revoking || Contains(plan.Revoke, c.ID), "%s has leaked, and is not revoked at once", c.ID)
	}
	for _, c := range plan.Revoke {
		if m.happens(15) {
			return
		}
		m.revoke(c.ID)
	}
	if plan.Issue != nil && !m.happens(15) {
		m.issue(*plan.Issue)
	}
}

func (m *model) publish(r Record) {
	m.logf("publish %s", r)
	c, before := m.external[r.Published], m.secret().Published
	m.require(c != nil && c.State == Ready, "published %s, which is not valid", r.Published)
	if before != r.Published {
		m.replaced[before] = m.now
	}
	// Through its text, as a real record goes.
	r, _ = ParseRecord(r.String())
	m.versions, m.restored = append(m.versions, r), false
}

func (m *model) revoke(id string) {
	m.logf("revoke %s", id)
	if c := m.external[id]; c.State == Ready && !m.leaked[id] {
		m.require(id != m.secret().Published, "revoked %s, which is published", id)
		at, wasPublished := m.replaced[id]
		m.require(!wasPublished || !m.now.Before(at.Add(m.want.Overlap)), "revoked %s within its overlap", id)
		m.checkNoPodHolds(id)
	}
	m.external[id].State = Revoking
}

// issue refuses a serial twice, as a name would be.
func (m *model) issue(stamp Stamp) {
	if slices.ContainsFunc(m.ids(), func(id string) bool { return m.external[id].Stamp.Serial == stamp.Serial }) {
		return
	}
	m.issued++
	id := fmt.Sprintf("c%03d", m.issued)
	m.logf("issue %s %s", id, stamp)
	m.external[id] = &Credential{ID: id, State: Pending, Stamp: ParseStamp(stamp.String()), CreatedAt: m.now}
	if m.pods != nil {
		m.external[id].Validity = Validity{From: m.now, Until: m.now.Add(life)}
	}
}

// progress ends some of the external system's operations, and fails a few.
func (m *model) progress() {
	for _, id := range m.ids() {
		switch c := m.external[id]; {
		case m.happens(40):
		case c.State == Pending && m.happens(20):
			c.State = Failed
		case c.State == Pending:
			c.State, m.worked[id] = Ready, true
		case c.State == Revoking && m.happens(20) && m.worked[id]:
			c.State = Ready
		case c.State == Revoking:
			delete(m.external, id)
		}
	}
}

func (m *model) disturb() {
	switch token := fmt.Sprint(m.Int()); m.IntN(30) {
	case 0:
		m.logf("restore")
		// A restore also brings back the overlaps of its time.
		m.versions, m.restored = append(m.versions, m.versions[m.IntN(len(m.versions))]), true
		clear(m.replaced)
	case 1:
		m.logf("delete the Secret")
		m.replaced[m.secret().Published] = m.now
		m.versions, m.restored = append(m.versions, Record{}), true
	case 2:
		if m.pods != nil {
			// Pods and cutoffs are told apart by their times.
			return
		}
		m.now = m.now.Add(time.Duration(m.IntN(200)-100) * time.Hour)
		m.logf("jump to %s", m.now)
		clear(m.replaced)
	case 3:
		m.logf("edit")
		m.want.Inputs = token
	case 4:
		m.logf("rotate")
		m.want.Rotate = token
	case 5:
		m.logf("leak")
		m.want.Revoke = token
		for id := range m.external {
			m.leaked[id] = true
		}
	default:
		m.now = m.now.Add(time.Duration(m.IntN(90)) * time.Minute)
	}
}

func (m *model) checkPublished() {
	if id := m.secret().Published; !m.restored && id != "" && !m.leaked[id] {
		m.require(cmp.Or(m.external[id], &Credential{}).State == Ready, "the Secret holds %s, which is not valid", id)
	}
}

// settle ends the faults and the schedule, and checks that one credential is left, as it was last asked for.
func (m *model) settle() {
	m.faultsOff, m.want.Every = true, 0
	for range 20 {
		m.reconcile()
		m.progress()
		m.checkPublished()
		m.now = m.now.Add(time.Hour)
	}
	last := cmp.Or(m.external[m.secret().Published], &Credential{})
	m.require(last.State == Ready && len(m.external) == 1, "in the end %v exist, and the Secret holds %s", m.ids(), m.secret().Published)
	m.require(!m.leaked[last.ID] && last.Stamp.Inputs == m.want.Inputs && m.secret().Rotate == m.want.Rotate, "%+v is not what was last asked for", last)
}

func TestThePublishedCredentialIsAlwaysValid(t *testing.T) {
	rotations := 0
	seeds := seedCount()
	for seed := range seeds {
		m := newModel(t, seed)
		for range 100 {
			m.disturb()
			m.reconcile()
			m.progress()
			m.checkPublished()
		}
		rotations += m.issued

		m.settle()
	}
	if rotations < 10*int(seeds) {
		t.Errorf("only %d credentials were issued, so little was tested", rotations)
	}
}
