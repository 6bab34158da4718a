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

// A world is a Secret and an external system, with a controller that keeps to the
// protocol of package credential and remembers nothing.
type world struct {
	*testing.T
	*rand.Rand

	want Want
	now  time.Time
	log  []string

	// versions is the Secret's history; a zero Record stands for no Secret.
	versions []Record
	outside  map[string]*Credential
	issued   int
	// worked are the credentials that became ready, to which a failed revocation returns.
	worked map[string]bool
	// restored says that the Secret has been put back, or deleted, since our last write.
	restored bool
	// leaked are the credentials that existed when revoke was last set, and replaced
	// says when each other left the Secret.
	leaked   map[string]bool
	replaced map[string]time.Time
	// forgetful says that a leak was handled while a list hid a leaked credential.
	forgetful bool
	// calm ends all trouble.
	calm bool
}

func (w *world) secret() Record { return w.versions[len(w.versions)-1] }

func (w *world) note(format string, args ...any) { w.log = append(w.log, fmt.Sprintf(format, args...)) }

func (w *world) require(holds bool, format string, args ...any) {
	w.Helper()
	if !holds {
		w.Fatalf(format+"\nafter %q", append(args, w.log[max(0, len(w.log)-25):])...)
	}
}

func (w *world) happens(percent int) bool { return !w.calm && w.IntN(100) < percent }

func (w *world) ids() []string { return slices.Sorted(maps.Keys(w.outside)) }

// pass runs the controller once. It can read an old Secret, miss a new credential
// in a list, and crash after any step.
func (w *world) pass() {
	version := len(w.versions)
	if w.happens(20) {
		version = 1 + w.IntN(version)
	}
	stored := w.versions[version-1]
	var seen []Credential
	for _, id := range w.ids() {
		if slices.Contains(stored.IDs(), id) || !w.happens(15) {
			seen = append(seen, *w.outside[id])
		}
	}

	plan := Decide(w.want, stored, seen, w.now)
	if plan.Publish != nil && plan.Publish.String() != stored.String() {
		if version != len(w.versions) || w.happens(15) {
			return
		}
		w.forgetful = w.forgetful || len(seen) < len(w.outside) && plan.Publish.Revoke != stored.Revoke
		w.publish(*plan.Publish)
		version, plan = version+1, Decide(w.want, w.secret(), seen, w.now)
	}
	// This is the uncached read.
	if version != len(w.versions) {
		return
	}
	for _, c := range seen {
		w.require(!w.leaked[c.ID] || c.State == Revoking || slices.Contains(plan.Revoke, c) || w.forgetful, "%s has leaked, and is not revoked at once", c.ID)
	}
	for _, c := range plan.Revoke {
		if w.happens(15) {
			return
		}
		w.revoke(c.ID)
	}
	if plan.Issue != nil && !w.happens(15) {
		w.issue(*plan.Issue)
	}
}

func (w *world) publish(r Record) {
	w.note("publish %s", r)
	c, before := w.outside[r.Published], w.secret().Published
	w.require(c != nil && c.State == Ready, "published %s, which is not valid", r.Published)
	if before != r.Published {
		w.replaced[before] = w.now
	}
	// Through its text, as a real record goes.
	r, _ = ParseRecord(r.String())
	w.versions, w.restored = append(w.versions, r), false
}

func (w *world) revoke(id string) {
	w.note("revoke %s", id)
	if c := w.outside[id]; c.State == Ready && !w.leaked[id] {
		w.require(id != w.secret().Published, "revoked %s, which is published", id)
		at, wasPublished := w.replaced[id]
		w.require(!wasPublished || !w.now.Before(at.Add(w.want.Overlap)), "revoked %s within its overlap", id)
	}
	w.outside[id].State = Revoking
}

// issue refuses a serial twice, as a name would be.
func (w *world) issue(stamp Stamp) {
	if slices.ContainsFunc(w.ids(), func(id string) bool { return w.outside[id].Stamp.Serial == stamp.Serial }) {
		return
	}
	w.issued++
	id := fmt.Sprintf("c%03d", w.issued)
	w.note("issue %s %s", id, stamp)
	w.outside[id] = &Credential{ID: id, State: Pending, Stamp: ParseStamp(stamp.String()), CreatedAt: w.now}
}

// progress ends some of the external system's operations, and fails a few.
func (w *world) progress() {
	for _, id := range w.ids() {
		switch c := w.outside[id]; {
		case w.happens(40):
		case c.State == Pending && w.happens(20):
			c.State = Failed
		case c.State == Pending:
			c.State, w.worked[id] = Ready, true
		case c.State == Revoking && w.happens(20) && w.worked[id]:
			c.State = Ready
		case c.State == Revoking:
			delete(w.outside, id)
		}
	}
}

func (w *world) disturb() {
	switch token := fmt.Sprint(w.Int()); w.IntN(30) {
	case 0:
		w.note("restore")
		// A restore also brings back the overlaps of its time.
		w.versions, w.restored = append(w.versions, w.versions[w.IntN(len(w.versions))]), true
		clear(w.replaced)
	case 1:
		w.note("delete the Secret")
		w.replaced[w.secret().Published] = w.now
		w.versions, w.restored = append(w.versions, Record{}), true
	case 2:
		w.now = w.now.Add(time.Duration(w.IntN(200)-100) * time.Hour)
		w.note("jump to %s", w.now)
		clear(w.replaced)
	case 3:
		w.note("edit")
		w.want.Inputs = token
	case 4:
		w.note("rotate")
		w.want.Rotate = token
	case 5:
		w.note("leak")
		w.want.Revoke = token
		for id := range w.outside {
			w.leaked[id] = true
		}
	default:
		w.now = w.now.Add(time.Duration(w.IntN(90)) * time.Minute)
	}
}

func (w *world) checkPublished() {
	if id := w.secret().Published; !w.restored && id != "" && !w.leaked[id] {
		w.require(cmp.Or(w.outside[id], &Credential{}).State == Ready, "the Secret holds %s, which is not valid", id)
	}
}

func TestThePublishedCredentialIsAlwaysValid(t *testing.T) {
	rotations := 0
	for seed := range uint64(3000) {
		w := &world{
			T: t, Rand: rand.New(rand.NewPCG(seed, 0)), now: epoch, log: []string{fmt.Sprint("seed ", seed)},
			versions: []Record{{}}, outside: map[string]*Credential{}, worked: map[string]bool{}, leaked: map[string]bool{}, replaced: map[string]time.Time{},
		}
		w.want = Want{Policy: Policy{Every: 5 * time.Hour, Overlap: time.Duration(w.IntN(4)) * 2 * time.Hour}, Inputs: "first", Key: "key", CreatedAt: epoch}
		for range 100 {
			w.disturb()
			w.pass()
			w.progress()
			w.checkPublished()
		}
		rotations += w.issued

		w.calm, w.want.Every = true, 0
		for range 20 {
			w.pass()
			w.progress()
			w.checkPublished()
			w.now = w.now.Add(time.Hour)
		}
		last := cmp.Or(w.outside[w.secret().Published], &Credential{})
		w.require(last.State == Ready && len(w.outside) == 1, "seed %d: in the end %v exist, and the Secret holds %s", seed, w.ids(), w.secret().Published)
		w.require(!w.leaked[last.ID] && last.Stamp.Inputs == w.want.Inputs && w.secret().Rotate == w.want.Rotate, "seed %d: %+v is not what was last asked for", seed, last)
	}
	if rotations < 30_000 {
		t.Errorf("only %d credentials were issued, so little was tested", rotations)
	}
}
