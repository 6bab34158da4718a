package rotation

import (
	"strings"
	"time"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// Cutoffs are the values of the annotation revoke-before, or of rotate-before, on a resource, its
// target and its config. Each applies to the credentials issued before it, once it has passed.
type Cutoffs []time.Time

// ParseCutoff reads such an annotation, and returns none if it is absent. where names its object in the error.
func ParseCutoff(annotations map[string]string, key, where string) (Cutoffs, error) {
	value := strings.ToUpper(strings.TrimSpace(annotations[key]))
	if value == "" {
		return nil, nil
	}
	// A tool may leave a date as it is, or a time with a space in place of the T.
	if len(value) == len(time.DateOnly) {
		value += "T00:00:00Z"
	}
	t, err := time.Parse(time.RFC3339, strings.Replace(value, " ", "T", 1))
	if err != nil {
		return nil, fault.Invalidf("the annotation %s on %s is no time, and so does nothing; write it with its zone, as in 2026-01-31T09:00:00Z", key, where)
	}
	return Cutoffs{t.UTC()}, nil
}

// Passed returns the latest cutoff that has passed, or the zero time. One that is yet to come hides none.
func (c Cutoffs) Passed(now time.Time) time.Time {
	var latest time.Time
	for _, t := range c {
		if !t.After(now) && t.After(latest) {
			latest = t
		}
	}
	return latest
}

// Next returns the first cutoff that is yet to come, or the zero time.
func (c Cutoffs) Next(now time.Time) time.Time { return firstAfter(now, c...) }

// Unconfirmed reports whether a credential from before a cutoff may still exist, going by the status.
func Unconfirmed(cutoff time.Time, status *v1alpha1.RotationStatus) bool {
	if cutoff.IsZero() || status == nil {
		return false
	}
	// The times in a status are rounded down to a second.
	handled := status.HandledRevokeBefore != nil && !status.HandledRevokeBefore.Time.Before(cutoff.Truncate(time.Second))
	onlyNewer := Replaced(cutoff, status) && len(status.Retired) == 0
	return !handled && !onlyNewer
}

// Replaced reports whether the published credential is from a cutoff or later, going by the status.
func Replaced(cutoff time.Time, status *v1alpha1.RotationStatus) bool {
	return status != nil && status.Issued != nil && !status.Issued.Time.Before(cutoff)
}

// PendingRevocation says which annotation asks for a revocation that the status does not confirm, or
// returns "". request is the value of revoke, and cutoff the latest revoke-before that has passed.
func PendingRevocation(request string, cutoff time.Time, status *v1alpha1.RotationStatus) string {
	request = strings.TrimSpace(request)
	switch {
	case Unconfirmed(cutoff, status):
		return "the annotation " + v1alpha1.AnnotationRevokeBefore + " is " + cutoff.Format(time.RFC3339)
	case status != nil && request != "" && request != status.HandledRevoke:
		return "the annotation " + v1alpha1.AnnotationRevoke + " has a new value"
	default:
		return ""
	}
}

// issuedAt returns the zero time if nothing tells, so that every cutoff applies.
func (p *planner) issuedAt(c Credential) time.Time {
	switch {
	case c.Static && c.ID == p.stored.Published:
		// Its value changes in place.
		return p.stored.InSecretSince()
	case c.Static:
		return p.now
	case c.Stamp.IssuedAt != 0:
		return time.UnixMilli(c.Stamp.IssuedAt).UTC()
	case !c.CreatedAt.IsZero():
		return c.CreatedAt
	case !p.want.Issued[c.ID].IsZero():
		// This comes before the record, which a consumer can edit to escape its owner's cutoff.
		return p.want.Issued[c.ID]
	case c.ID == p.stored.Published:
		return p.stored.SwitchedAt
	default:
		return time.Time{}
	}
}

func (p *planner) issuedBefore(c Credential, cutoffs Cutoffs) bool {
	return p.issuedAt(c).Before(cutoffs.Passed(p.now))
}

// cutOff reports whether revoke-before ends c.
func (p *planner) cutOff(c Credential) bool {
	return !c.Static && !c.Observed && p.issuedBefore(c, p.want.RevokeBefore)
}
