package credential

import (
	"cmp"

	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A situation is a plan, and what limits the steps that can be taken now.
type situation struct {
	plan           rotation.Plan
	hasCredentials bool

	mayCreate, mayUpdate bool
	// These two say that the last try has failed, and the next is not due yet.
	issueBackingOff, revokeBackingOff bool
	// rateLimited says that a scheduled rotation must wait for its turn.
	rateLimited bool
}

// isFailedIssue reports whether c is what the last failed try to issue has left behind.
func (s situation) isFailedIssue(c rotation.Credential) bool {
	return s.plan.Await != nil && s.plan.Await.ID == c.ID && !c.RevokeFailed
}

// steps are the changes that one reconcile makes, and what it reports.
type steps struct {
	revoke []string
	issue  *rotation.Stamp
	// repair is nil unless there is drift that can be corrected in place.
	repair Repairer
	// pending is the ID of a new credential that is not ready yet.
	pending string

	drift drift.Report
	// problem is what stays wrong, whatever the steps do.
	problem error
}

// chooseSteps picks the parts of the plan that can be carried out now. It makes no calls.
func chooseSteps(s situation) steps {
	var chosen steps
	for _, c := range s.plan.Revoke {
		chosen.drift.Add("credential "+c.ID, drift.None, "one that is to be revoked")
		if err := s.revocationBlocked(c); err != nil {
			chosen.problem = cmp.Or(chosen.problem, err)
		} else {
			chosen.revoke = append(chosen.revoke, c.ID)
		}
	}
	if s.plan.Reason == "" || s.rateLimited {
		return chosen
	}

	chosen.drift = append(chosen.drift, "credential: "+string(s.plan.Reason))
	needsCreate := s.plan.Reason == rotation.Missing
	forbidden := (needsCreate && !s.mayCreate) || (s.hasCredentials && !s.mayUpdate)
	switch await := s.plan.Await; {
	case await != nil && await.State == rotation.Pending:
		chosen.pending = await.ID
	case !forbidden:
		chosen.issue = s.plan.Issue
	}
	return chosen
}

// revocationBlocked returns why c is not revoked now, or nil. A failed credential is kept
// during a backoff, because it holds the cause that the status shows.
func (s situation) revocationBlocked(c rotation.Credential) error {
	backingOff := (s.isFailedIssue(c) && s.issueBackingOff) || (c.RevokeFailed && s.revokeBackingOff)
	switch {
	case !s.mayUpdate && c.Problem != "":
		return fault.Invalidf("%s; allow Update in managementPolicies to have that tried again", c.Problem)
	case backingOff:
		return fault.WithCorrelationID(fault.Retriedf("%s", c.Problem), c.CorrelationID)
	case c.CleaningUp:
		return fault.WithCorrelationID(fault.Retriedf("%s (it is itself asking the broker to delete it)", c.Problem), c.CorrelationID)
	default:
		return nil
	}
}
