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

// nextByTheSchedule returns when a scheduled rotation may begin, or the zero time if there is no
// schedule. It does not know how long pods will hold that up.
func (p *planner) nextByTheSchedule(r Record, notBefore time.Time) time.Time {
	if p.want.Every == 0 {
		return time.Time{}
	}
	next := p.want.Windows.Next(slices.MaxFunc([]time.Time{r.SwitchedAt.Add(p.want.Every), notBefore}, time.Time.Compare))
	if latest := r.SwitchedAt.Add(p.want.Latest); p.want.Latest > 0 && latest.Before(next) {
		return latest
	}
	return next
}

// reached is false for the zero time.
func (p *planner) reached(t time.Time) bool { return !t.IsZero() && !p.now.Before(t) }

// due returns why time alone calls for a new credential, or "".
func (p *planner) due(e Expiry, r Record) Reason {
	awaitsPods := slices.ContainsFunc(r.Retired, func(retired Retired) bool {
		return p.stalePodMayHold(retired, r) && p.now.Before(p.revokeAt(retired, r))
	})
	overdue := p.want.Latest > 0 && p.reached(r.SwitchedAt.Add(p.want.Latest))
	switch {
	case p.reached(p.nextRenewal(e, r)):
		return Expiring
	case p.reached(p.nextByTheSchedule(r, p.now)) && (overdue || !awaitsPods):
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
	if p.want.Latest > 0 {
		deadlines = append(deadlines, r.SwitchedAt.Add(p.want.Latest))
	}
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
