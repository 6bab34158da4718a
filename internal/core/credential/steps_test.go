package credential

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

func TestChooseSteps(t *testing.T) {
	var (
		next       = &rotation.Stamp{Serial: 2}
		retired    = rotation.Credential{ID: "old", State: rotation.Ready}
		failed     = rotation.Credential{ID: "new", State: rotation.Failed, Problem: "quota"}
		pending    = rotation.Credential{ID: "new", State: rotation.Pending}
		undeleted  = rotation.Credential{ID: "old", State: rotation.Ready, Problem: "locked", RevokeFailed: true}
		cleaningUp = rotation.Credential{ID: "new", State: rotation.Failed, Problem: "quota", CleaningUp: true}

		first       = rotation.Plan{Reason: rotation.Missing, Issue: next}
		due         = rotation.Plan{Reason: rotation.Scheduled, Issue: next, Revoke: []rotation.Credential{retired}}
		issueFailed = rotation.Plan{Reason: rotation.Edited, Await: &failed, Revoke: []rotation.Credential{retired, failed}}
		revokeStuck = rotation.Plan{Reason: rotation.Requested, Issue: next, Revoke: []rotation.Credential{undeleted}}
	)
	type summary struct {
		Revoke, Pending string
		Issue           bool
		Drifts          int
		// Problem is the start of the problem's message.
		Problem string
	}
	cases := map[string]struct {
		in   situation
		want summary
	}{
		"AtRest":                  {situation{hasCredentials: true, mayCreate: true, mayUpdate: true}, summary{}},
		"First":                   {situation{plan: first, mayCreate: true}, summary{Issue: true, Drifts: 1}},
		"FirstWithoutCreate":      {situation{plan: first, mayUpdate: true}, summary{Drifts: 1}},
		"RotationNeedsNoCreate":   {situation{plan: due, hasCredentials: true, mayUpdate: true}, summary{Revoke: "old", Issue: true, Drifts: 2}},
		"RotationNeedsUpdate":     {situation{plan: rotation.Plan{Reason: rotation.Scheduled, Issue: next}, hasCredentials: true, mayCreate: true}, summary{Drifts: 1}},
		"RateLimitedStillRevokes": {situation{plan: due, hasCredentials: true, mayUpdate: true, rateLimited: true}, summary{Revoke: "old", Drifts: 1}},
		"Pending":                 {situation{plan: rotation.Plan{Reason: rotation.Edited, Await: &pending}, hasCredentials: true, mayUpdate: true}, summary{Pending: "new", Drifts: 1}},
		"FailedIssueIsKept":       {situation{plan: issueFailed, hasCredentials: true, mayUpdate: true, issueBackingOff: true}, summary{Revoke: "old", Drifts: 3, Problem: "quota; this is tried again"}},
		"FailedIssueIsDeleted":    {situation{plan: issueFailed, hasCredentials: true, mayUpdate: true}, summary{Revoke: "old new", Drifts: 3}},
		"FailedIssueNeedsUpdate":  {situation{plan: rotation.Plan{Revoke: []rotation.Credential{failed}}, hasCredentials: true}, summary{Drifts: 1, Problem: "quota; allow Update"}},
		"FailedRevokeStillIssues": {situation{plan: revokeStuck, hasCredentials: true, mayUpdate: true, revokeBackingOff: true}, summary{Issue: true, Drifts: 2, Problem: "locked; this is tried again"}},
		"FailedRevokeIsRetried":   {situation{plan: revokeStuck, hasCredentials: true, mayUpdate: true}, summary{Revoke: "old", Issue: true, Drifts: 2}},
		"ExternalSystemCleansUp":  {situation{plan: rotation.Plan{Revoke: []rotation.Credential{cleaningUp}}, hasCredentials: true, mayUpdate: true}, summary{Drifts: 1, Problem: "quota (it is itself"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			chosen := chooseSteps(tc.in)
			got := summary{Revoke: strings.Join(chosen.revoke, " "), Pending: chosen.pending, Issue: chosen.issue != nil, Drifts: len(chosen.drift)}
			if chosen.problem != nil {
				got.Problem = chosen.problem.Error()
			}
			if tc.want.Problem != "" && strings.HasPrefix(got.Problem, tc.want.Problem) {
				got.Problem = tc.want.Problem
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("steps (-want +got):\n%s", diff)
			}
		})
	}
}
