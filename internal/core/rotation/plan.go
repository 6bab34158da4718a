// Package rotation decides which credential to issue, publish and revoke. It makes
// no calls, and knows no external system.
package rotation

import (
	"cmp"
	"slices"
	"time"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

// skew is how far two clocks may differ before one counts as having jumped.
const skew = time.Minute

// A State is how far a credential has come.
type State string

// The states of a credential.
const (
	Pending State = "Pending"
	Ready   State = "Ready"
	// Lost may be in use, but its value was shown only once, so it cannot be published.
	Lost State = "Lost"
	// Failed never became usable, and has to be deleted.
	Failed   State = "Failed"
	Revoking State = "Revoking"
)

// A Credential is one of a resource's own, as the external system shows it.
type Credential struct {
	ID        string
	State     State
	Stamp     Stamp
	CreatedAt time.Time
	// Problem says why issuing it failed, or why it is Ready and does not work. If
	// RevokeFailed is set, it says why revoking it failed.
	Problem      string
	RevokeFailed bool
	// CorrelationID is what the external system logged the Problem under.
	CorrelationID string
	// CleaningUp says that the external system is itself trying to delete it.
	CleaningUp bool
	// Static marks what was not issued, and so can be neither replaced nor revoked.
	Static bool
	// Irrevocable marks one of those that has a secret. A request to revoke it is never handled.
	Irrevocable bool
	// Observed marks one that the resource only observes, and that no cutoff may end.
	Observed bool
	Validity Validity
}

// Want is what a resource asks for.
type Want struct {
	Policy

	Windows Windows
	// Latest is how long after a switch the next must come, or zero.
	Latest time.Duration
	// Delivered is the ID of the credential in the Secret, if the pods were listed and none is stale.
	Delivered string
	// RevokeBefore and RotateBefore are the annotations of those names.
	RevokeBefore, RotateBefore Cutoffs
	// Issued has the times of issue that the status shows, by ID.
	Issued map[string]time.Time

	// Inputs is a digest of what a credential is issued from, and Revision one of
	// its target's settings. While either is unknown it is empty, and matches any.
	Inputs, Revision string
	// Rebind makes a new Revision call for a new credential.
	Rebind bool
	// Rotate and Revoke are the user's requests.
	Rotate, Revoke string
	// HandledRevoke is the request that the status shows as carried out, and OwnsSecret says
	// that this very resource has written the Secret. They tell an edit from a restore.
	HandledRevoke string
	OwnsSecret    bool

	// Key is random, and is used if no earlier credential or record has a key.
	Key string
	// CreatedAt is when the resource was created. An older credential keeps its age.
	CreatedAt time.Time
	// JustIssued is the serial of the last credential that this process has issued, if any.
	JustIssued int
	// LastRotation, if set, stands in for the age of a credential that is being adopted.
	LastRotation time.Time
}

// A Reason says why a credential is to be issued.
type Reason string

// The reasons to issue.
const (
	Missing   Reason = "there is none"
	Requested Reason = "an annotation asks for a new one"
	Edited    Reason = "its settings were edited"
	Rebound   Reason = "its target was updated"
	Scheduled Reason = "it is due"
	Expiring  Reason = "it expires soon"
	TooOld    Reason = "it is from before rotate-before"
)

// ComesInBulk reports whether many credentials that still work can have the reason at once.
func (r Reason) ComesInBulk() bool { return r == Scheduled || r == Expiring || r == TooOld }

// A Plan is what to do now.
type Plan struct {
	// Publish is the record that the Secret is to hold, with its credential. It is
	// nil while no credential can be used.
	Publish *Record
	// Revoke is safe whether or not Publish gets written.
	Revoke     []Credential
	Revocation Revocation

	// Reason is set if a new credential is needed. Then, once Publish is written,
	// either Issue is to be made, or Await is an attempt that is pending or has failed.
	Reason Reason
	Issue  *Stamp
	Await  *Credential

	// Stored is about the credential that the Secret holds now, even if Publish has another.
	Stored Times

	// RequeueAt is the next deadline, if there is one.
	RequeueAt time.Time
}

type planner struct {
	want   Want
	stored Record
	// all is in the order of their serials.
	all []Credential
	// recorded is the stored record's history, and history the one that a credential must have to be kept.
	recorded, history History
	now               time.Time
}

// Decide plans from the Secret's record, which is zero if there is none, and the
// credentials that exist. It is right after a crash at any point, and it revokes
// the stored record's credential only on request.
func Decide(want Want, stored Record, credentials []Credential, now time.Time) Plan {
	p := planner{want: want, stored: stored, recorded: stored.history(), now: now.UTC().Truncate(time.Millisecond)}
	p.all = slices.Clone(credentials)
	for i, c := range p.all {
		// The record has the serial of a published credential that has lost its stamp.
		if c.ID == stored.Published && c.Stamp == ParseStamp("") {
			p.all[i].Stamp.Serial = stored.Stamp().Serial
		}
	}
	slices.SortFunc(p.all, func(a, b Credential) int {
		return cmp.Or(cmp.Compare(a.Stamp.Serial, b.Stamp.Serial), a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	p.failExpiredSuccessors()
	p.history = p.wantedHistory()

	plan := Plan{Reason: Missing, Revocation: p.revocation(), Revoke: slices.DeleteFunc(slices.Clone(p.all), p.keeps)}
	plan.Stored = p.storedTimes()
	record, serial, expiry := stored, 0, Expiry{}
	if chosen := p.choose(); chosen != nil {
		record = p.record(*chosen)
		serial = chosen.Stamp.Serial
		plan.Publish = &record
		expiry = p.expiry(*chosen, record)
		plan.Reason = cmp.Or(p.outdated(*chosen), p.due(expiry, record))
		if plan.Reason == "" && slices.ContainsFunc(record.Retired, func(r Retired) bool { return p.anyPodMayHold(r, record) }) {
			// No switch is coming that would make those pods stale, so this does.
			record.PublishedAt = p.now
		}
	}
	if plan.Reason != "" {
		plan.Await = p.last(func(c Credential) bool {
			newer := c.Stamp.Serial > serial && c.ID != stored.Published
			failedForThisSpec := c.State == Failed && p.outdated(c) == ""
			return newer && !p.revoked(c) && (c.State == Pending || failedForThisSpec)
		})
	}
	if plan.Reason != "" && plan.Await == nil {
		plan.Issue = new(p.stamp())
	}
	plan.RequeueAt = p.deadline(expiry, record)
	return plan
}

// last returns the newest credential that matches, or nil.
func (p *planner) last(match func(Credential) bool) *Credential {
	for _, c := range slices.Backward(p.all) {
		if match(c) {
			return &c
		}
	}
	return nil
}

// published returns the credential that the record names, or nil if that does not exist.
func (p *planner) published() *Credential {
	return p.last(func(c Credential) bool { return c.ID == p.stored.Published })
}

func digest(request string) string {
	if request == "" {
		return ""
	}
	return owner.Hash(request)
}

// unhandled reports whether a request is new to both the record and a credential.
func unhandled(request, handled, stamped string) bool {
	return request != "" && request != handled && digest(request) != stamped
}

// outdated returns why c is not what is wanted, or "" if it is.
func (p *planner) outdated(c Credential) Reason {
	inputs := p.inputs(c)
	switch {
	case c.Static:
		return ""
	case unhandled(p.want.Rotate, p.stored.Rotate, c.Stamp.Rotate):
		return Requested
	case p.want.Inputs != "" && inputs != "" && inputs != p.want.Inputs:
		return Edited
	case p.want.Rebind && p.want.Revision != "" && c.Stamp.Key != "" && c.Stamp.Revision != p.want.Revision:
		return Rebound
	case p.issuedBefore(c, p.want.RotateBefore) && !c.Observed:
		return TooOld
	default:
		return ""
	}
}

func (p *planner) inputs(c Credential) string {
	if c.Stamp.Inputs == "" && c.ID == p.stored.Published {
		return p.stored.Inputs
	}
	return c.Stamp.Inputs
}

// keeps reports whether c is to be left alone for now.
func (p *planner) keeps(c Credential) bool {
	retired, isRetired := p.stored.retired(c.ID)
	switch {
	case c.State == Revoking, c.Static:
		return true
	case p.revoked(c):
		return false
	case c.ID == p.stored.Published:
		return true
	default:
		return c.State != Failed && (!isRetired || p.now.Before(p.revokeAt(retired, p.stored)))
	}
}

// choose returns the credential for the Secret, or nil if none can be used.
func (p *planner) choose() *Credential {
	usable := func(c Credential) bool {
		_, retired := p.stored.retired(c.ID)
		return c.State == Ready && !p.revoked(c) && (!retired || c.Static || c.ID == p.stored.Published)
	}
	published := p.last(func(c Credential) bool { return usable(c) && c.ID == p.stored.Published })
	successor := p.last(func(c Credential) bool {
		return usable(c) && p.outdated(c) == "" && (published == nil || c.Stamp.Serial > published.Stamp.Serial)
	})
	return cmp.Or(successor, published, p.last(usable))
}

// record returns the record that goes with publishing c.
func (p *planner) record(c Credential) Record {
	r := p.stored
	r.Published = c.ID
	r.Serial = c.Stamp.Serial
	r.Key = p.key()
	r.Inputs = cmp.Or(p.inputs(c), p.want.Inputs)
	r.SwitchedAt = p.notFuture(p.switchedAt(c).UTC())
	if c.ID != p.stored.Published {
		p.recordSwitch(&r)
	}
	r.PublishedAt = p.notFuture(r.PublishedAt)
	if c.Static || !unhandled(p.want.Rotate, r.Rotate, c.Stamp.Rotate) {
		r.Rotate = cmp.Or(p.want.Rotate, r.Rotate)
	}
	revocation := p.revocation()
	r.Revoke = revocation.Request
	r.Revocations = revocation.Stored()

	r.Retired = nil
	for _, other := range p.all {
		// An entry stays until its credential is gone, since a revocation can fail.
		retired, known := p.stored.retired(other.ID)
		mayBeInUse := other.State == Ready || other.State == Lost
		needsEntry := mayBeInUse || known || p.revoked(other)
		if other.ID == c.ID || !needsEntry {
			continue
		}
		// One that the record does not explain may be in use, so its overlap starts now.
		if !known {
			retired = Retired{ID: other.ID, Since: p.now}
		}
		retired.Since = p.notFuture(retired.Since)
		retired.AtOnce = retired.AtOnce || p.revoked(other)
		r.Retired = append(r.Retired, retired)
	}
	return r
}

// recordSwitch notes in r what it needs to know of the credential that is being replaced.
func (p *planner) recordSwitch(r *Record) {
	r.Former = p.stored.Fingerprint
	r.Fingerprint = ""
	r.PublishedAt = time.Time{}
	// With no record, as after a restore, the pods may hold this one already.
	if p.stored.Published != "" && r.SwitchedAt.Before(p.now) {
		r.PublishedAt = p.now
	}
	r.FormerExpiry = time.Time{}
	r.Scheduled = false
	if former := p.published(); former != nil {
		r.FormerExpiry = former.Validity.Until.UTC()
		stillGood := former.State == Ready && !p.revoked(*former) && p.outdated(*former) == ""
		expiring := p.reached(p.nextRenewal(p.expiry(*former, p.stored), p.stored))
		r.Scheduled = len(p.want.Windows) > 0 && stillGood && !expiring
	}
}

// switchedAt returns the time from which the schedule counts while c is published. A credential
// that may have been published before, as before a restore, keeps its age.
func (p *planner) switchedAt(c Credential) time.Time {
	adopting := p.stored.Published == "" && c.Stamp == ParseStamp("")
	replacesPublished := p.published() != nil && !c.CreatedAt.Before(p.want.CreatedAt)
	switch {
	case c.ID == p.stored.Published:
		return p.stored.SwitchedAt
	case adopting && !p.want.LastRotation.IsZero():
		return p.want.LastRotation
	case c.CreatedAt.IsZero(), c.Stamp.Serial == p.want.JustIssued, replacesPublished:
		return p.now
	default:
		return c.CreatedAt
	}
}

// notFuture keeps a clock that was set back from postponing a deadline.
func (p *planner) notFuture(t time.Time) time.Time {
	if t.After(p.now.Add(skew)) {
		return p.now
	}
	return t
}

func (p *planner) key() string {
	if stamped := p.last(func(c Credential) bool { return c.Stamp.Key != "" }); p.stored.Key == "" && stamped != nil {
		return stamped.Stamp.Key
	}
	return cmp.Or(p.stored.Key, p.want.Key)
}

func (p *planner) stamp() Stamp {
	serial := p.stored.Serial
	if len(p.all) > 0 {
		serial = max(serial, p.all[len(p.all)-1].Stamp.Serial)
	}
	return Stamp{
		Serial:   serial + 1,
		Inputs:   p.want.Inputs,
		Revision: p.want.Revision,
		Rotate:   digest(cmp.Or(p.want.Rotate, p.stored.Rotate)),
		Revoke:   p.history,
		Key:      p.key(),
		IssuedAt: p.now.UnixMilli(),
	}
}
