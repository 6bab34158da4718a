package rotation

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

// maxHistory keeps a stamp within the 255 characters of a label, and of a token's name.
const maxHistory = 16 * owner.HashLength

// A History lists the values of the revoke annotation that were carried out. It joins their
// digests, newest first, and is a stored format. Each credential is stamped with the history
// of its time, so one with another history than the present was issued before a revocation.
type History string

var validHistory = regexp.MustCompile(`^([0-9a-f]{8}){0,16}$`)

// Valid reports whether h has the stored format. An edited one might not fit in a stamp.
func (h History) Valid() bool { return validHistory.MatchString(string(h)) }

func (h History) with(request string) History { return History(digest(request) + string(h)).cut() }

func (h History) cut() History { return h[:min(len(h), maxHistory)] }

func (h History) last() History { return h[:min(len(h), owner.HashLength)] }

// endsWith reports whether request is the last one that was carried out.
func (h History) endsWith(request string) bool {
	return request != "" && h.last() == History(digest(request))
}

func (h History) has(request string) bool {
	for at := 0; at < len(h); at += owner.HashLength {
		if h[at:].endsWith(request) {
			return true
		}
	}
	return false
}

// follows reports whether h is earlier, with more requests after it.
func (h History) follows(earlier History) bool {
	if h == earlier {
		return false
	}
	for added := owner.HashLength; added < len(h); added += owner.HashLength {
		if (h[:added] + earlier).cut() == h {
			return true
		}
	}
	return earlier == ""
}

// Revocation is how far the annotations revoke and revoke-before have been carried out.
type Revocation struct {
	// Request is the last value of the annotation.
	Request string
	History History
	// Remaining are the credentials from before it that are not yet confirmed gone.
	Remaining []Credential

	// Cutoff is the latest revoke-before that has passed, and BeforeCutoff are the credentials that it leaves to end.
	Cutoff       time.Time
	BeforeCutoff []Credential

	// EndsPublished says that either annotation applies to the credential in the Secret.
	EndsPublished bool
}

// Covers reports whether either annotation asks for the end of a credential.
func (r Revocation) Covers(id string) bool {
	return Contains(r.Remaining, id) || Contains(r.BeforeCutoff, id)
}

// Contains reports whether one of the credentials has an ID.
func Contains(credentials []Credential, id string) bool {
	return slices.ContainsFunc(credentials, func(c Credential) bool { return c.ID == id })
}

// Stored returns the history to store beside Request. It is empty if that is the only one.
func (r Revocation) Stored() History {
	if r.History == History(digest(r.Request)) {
		return ""
	}
	return r.History
}

func (p *planner) revocation() Revocation {
	r := Revocation{Request: cmp.Or(p.want.Revoke, p.stored.Revoke), History: p.history, Cutoff: p.want.RevokeBefore.Passed(p.now)}
	for _, c := range p.all {
		outOfReach := c.Irrevocable && c.ID == p.stored.Published && p.want.Revoke != ""
		if p.beforeRequest(c) || outOfReach {
			r.Remaining = append(r.Remaining, c)
		}
		if hasSecret := !c.Static || c.Irrevocable; hasSecret && p.issuedBefore(c, p.want.RevokeBefore) {
			r.BeforeCutoff = append(r.BeforeCutoff, c)
		}
	}
	published := cmp.Or(p.published(), &Credential{ID: p.stored.Published})
	r.EndsPublished = published.ID != "" && p.revoked(*published)
	return r
}

// revoked reports whether either annotation ends c.
func (p *planner) revoked(c Credential) bool { return p.beforeRequest(c) || p.cutOff(c) }

// beforeRequest reports whether c was issued before the last value of the revoke annotation.
func (p *planner) beforeRequest(c Credential) bool {
	// The record vouches for the published credential, and for a retired one that has lost its stamp.
	retired, isRetired := p.stored.retired(c.ID)
	inUse := c.ID == p.stored.Published || (isRetired && !retired.AtOnce && c.Stamp.Inputs == "")
	history := c.Stamp.Revoke
	if inUse && !history.follows(p.recorded) {
		history = p.recorded
	}
	// Two tries to issue for one request can differ, if the history was lost between them.
	otherRequest := history.last() != p.history.last()
	return !c.Static && (otherRequest || p.history.follows(history))
}

// wantedHistory returns the history that every credential is to have. It adds the revoke
// annotation to what was carried out, if that is a new request.
func (p *planner) wantedHistory() History {
	request, latest := p.want.Revoke, p.latestHistory()
	if request == "" || request == p.stored.Revoke {
		return latest
	}

	// A restored resource has yet to write the Secret, and its status is empty or out of date.
	restored := !p.want.OwnsSecret && !latest.endsWith(p.want.HandledRevoke)
	carriedOutEarlier := latest.has(request) || request == p.want.HandledRevoke
	// After such a restore, an edit to the last value that was carried out is a change too.
	editedAfterRestore := latest == p.stored.Revocations && p.stored.Revoke != "" && !latest.endsWith(p.stored.Revoke)
	switch {
	case restored && carriedOutEarlier:
		return latest
	case latest.endsWith(request) && !editedAfterRestore:
		return latest
	default:
		return latest.with(request)
	}
}

// latestHistory returns the record's history, unless a credential shows a later one. That
// is so before a new credential is published, and when the Secret is lost or is an old copy.
func (p *planner) latestHistory() History {
	withdrawn := p.stored.Published == "" && p.recorded != ""
	recordMayBeOld := p.published() == nil && !withdrawn

	latest := p.recorded
	for _, c := range p.all {
		if c.Static || c.Stamp.Serial < p.stored.Serial {
			continue
		}
		history := c.Stamp.Revoke
		// A history that was lost starts again, so a later one need not follow the record's.
		mayBeLater := c.Stamp.Serial > p.stored.Serial && !p.recorded.follows(history)
		forNewRequest := p.want.Revoke != p.stored.Revoke && history.endsWith(p.want.Revoke)
		switch {
		case history.follows(latest):
			latest = history
		case mayBeLater && (recordMayBeOld || forNewRequest):
			latest = history
		}
	}
	return latest
}
