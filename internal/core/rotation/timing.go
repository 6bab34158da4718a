package rotation

import (
	"cmp"
	"slices"
	"time"
)

// Times are when a credential began, and when it is to end. Each is zero if it is unknown, or never comes.
type Times struct {
	Issued time.Time
	// Next is when the schedule replaces it.
	Next   time.Time
	Expiry Expiry
}

func (p *planner) storedTimes() Times {
	if p.stored.Published == "" {
		return Times{}
	}
	c := cmp.Or(p.published(), &Credential{ID: p.stored.Published})
	return Times{Issued: p.issuedAt(*c), Next: p.next(p.stored), Expiry: p.expiry(*c, p.stored)}
}

// anyPodMayHold reports whether a credential was found after the last switch, as when the Secret is
// an old copy. Nothing then says which pods began with it.
func (p *planner) anyPodMayHold(retired Retired, r Record) bool {
	return p.want.MaxWait > 0 && !retired.AtOnce && r.InSecretSince().Before(retired.Since) && r.InSecretSince().Before(p.now)
}

// stalePodMayHold reports whether a retired credential has to wait for pods that are not known to hold the published one.
func (p *planner) stalePodMayHold(retired Retired, r Record) bool {
	return p.want.MaxWait > 0 && !retired.AtOnce && p.want.Delivered != r.Published
}

// revokeAt returns when a retired credential is to be revoked, as things stand.
func (p *planner) revokeAt(retired Retired, r Record) time.Time {
	end := retired.Until(p.want.Overlap)
	if p.stalePodMayHold(retired, r) || p.anyPodMayHold(retired, r) {
		return end.Add(p.want.MaxWait)
	}
	return end
}

// awaitsPodsUntil returns when stale pods stop holding up the schedule, or the zero time if none does.
func (p *planner) awaitsPodsUntil(r Record) time.Time {
	var last time.Time
	for _, retired := range r.Retired {
		if end := p.revokeAt(retired, r); p.stalePodMayHold(retired, r) && end.After(p.now) && end.After(last) {
			last = end
		}
	}
	return last
}

// latest returns when the config's limit calls for a new credential, or the zero time.
func (p *planner) latest(r Record) time.Time {
	if p.want.Latest == 0 {
		return time.Time{}
	}
	c := cmp.Or(p.last(func(c Credential) bool { return c.ID == r.Published }), &Credential{})
	// A tenant can edit the record's time, and not the credential's.
	if issued := p.issuedAt(*c); !issued.IsZero() && issued.Add(skew).Before(r.SwitchedAt) {
		return issued.Add(p.want.Latest)
	}
	return r.SwitchedAt.Add(p.want.Latest)
}

// nextByTheSchedule returns when a scheduled rotation may begin as things stand, or the zero time if there is no schedule.
func (p *planner) nextByTheSchedule(r Record, notBefore time.Time) time.Time {
	if p.want.Every == 0 {
		return time.Time{}
	}
	due := r.SwitchedAt.Add(p.want.Every)
	if p.reached(due) {
		due = slices.MaxFunc([]time.Time{due, notBefore, p.awaitsPodsUntil(r)}, time.Time.Compare)
	}
	next := p.want.Windows.Next(due)
	if latest := p.latest(r); !latest.IsZero() && latest.Before(next) {
		return latest
	}
	return next
}

// reached is false for the zero time.
func (p *planner) reached(t time.Time) bool { return !t.IsZero() && !p.now.Before(t) }

// due returns why time alone calls for a new credential, or "".
func (p *planner) due(e Expiry, r Record) Reason {
	switch {
	case p.reached(p.nextRenewal(e, r)):
		return Expiring
	case p.reached(p.nextByTheSchedule(r, p.now)):
		return Scheduled
	default:
		return ""
	}
}

// next returns when the schedule is to replace the credential. That stays in the past while a rotation that may begin has not.
func (p *planner) next(r Record) time.Time {
	if upcoming := p.nextByTheSchedule(r, p.now); upcoming.After(p.now) {
		return upcoming
	}
	return p.nextByTheSchedule(r, time.Time{})
}

// deadline returns the next time at which the plan changes by itself, or the zero time.
func (p *planner) deadline(e Expiry, r Record) time.Time {
	deadlines := slices.Concat([]time.Time{p.nextByTheSchedule(r, p.now), p.nextRenewal(e, r)}, p.want.RevokeBefore, p.want.RotateBefore)
	for _, retired := range r.Retired {
		deadlines = append(deadlines, p.revokeAt(retired, r))
	}
	return firstAfter(p.now, deadlines...)
}

func firstAfter(now time.Time, times ...time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if t.After(now) && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
