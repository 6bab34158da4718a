package rotation

import (
	"cmp"
	"slices"
	"time"
)

// Delivery is what is known of the pods that use the Secret.
type Delivery struct {
	// Checked is the credential that they were compared with. With any other in the Secret, all count as stale.
	Checked string
	// OldestStale is when the oldest stale pod began, and zero if there is none.
	OldestStale time.Time
}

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

// mayBeHeld reports whether a pod may have begun while a retired credential was in the Secret.
func (p *planner) mayBeHeld(retired Retired, r Record) bool {
	d := p.want.Delivery
	unknown := d.Checked != r.Published
	beganEarlier := !d.OldestStale.IsZero() && d.OldestStale.Before(retired.Since.Add(skew))
	return p.want.MaxWait > 0 && !retired.AtOnce && (unknown || beganEarlier)
}

// revokeAt returns when a retired credential is to be revoked, as things stand.
func (p *planner) revokeAt(retired Retired, r Record) time.Time {
	end := retired.Until(p.want.Overlap)
	if p.mayBeHeld(retired, r) {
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
		return p.mayBeHeld(retired, r) && p.now.Before(p.revokeAt(retired, r))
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
