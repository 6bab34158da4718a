package instance

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
)

func TestDecide(t *testing.T) {
	type edit = func(*Desired, *Observed)
	absent := func(_ *Desired, have *Observed) { *have = Observed{} }
	lost := func(_ *Desired, have *Observed) { *have = Observed{ProvisionedID: "old"} }
	notReady := func(_ *Desired, have *Observed) { have.Object.Ready = false }
	unmarked := func(_ *Desired, have *Observed) { have.Object.Labels = nil }
	unreadable := func(want *Desired, _ *Observed) { want.ParametersErr = errors.New("no Secret") }
	rounded := func(want *Desired, _ *Observed) { want.Parameters = parameters(`{"a":9007199254740993}`) }
	last := func(kind, state string) edit {
		return func(_ *Desired, have *Observed) { have.Object.LastOperation = &sm.Operation{Type: kind, State: state} }
	}
	createFailed := last(sm.Create, "failed")
	servicePlan := func(name string) edit {
		return func(want *Desired, _ *Observed) { want.Resource.Spec.ForProvider.ServicePlanName = name }
	}
	allow := func(actions ...xpv2.ManagementAction) edit {
		return func(want *Desired, _ *Observed) { want.Resource.Spec.ManagementPolicies = actions }
	}
	recreate := func(want *Desired, _ *Observed) {
		want.Resource.Spec.ForProvider.OnExternalLoss = btpv1alpha1.ExternalLossRecreate
	}
	otherOffering := func(want *Desired, _ *Observed) { want.Resource.Spec.ForProvider.ServiceOfferingName = "xsuaa" }
	adoptByID := func(want *Desired, _ *Observed) { want.Claim.Adopt = "typo" }
	pending := func(_ *Desired, have *Observed) { have.PendingCreate = errors.New("in flight") }
	wasReady := func(_ *Desired, have *Observed) { have.ProvisionedID = "id" }
	duplicate := func(_ *Desired, have *Observed) { have.DuplicateID = "twin" }
	cleaningUp := func(_ *Desired, have *Observed) { have.Object.LastOperation.DeletionScheduled.Time = time.Unix(1, 0) }
	brokerDown := func(_ *Desired, have *Observed) { have.BrokerErr = errors.New("broker down") }

	// calls names the lookups that the decision asks for. drift and blocked are parts of the messages.
	for name, tc := range map[string]struct {
		edits                 []edit
		action                Action
		calls, drift, blocked string
	}{
		"UpToDate":           {action: None},
		"Absent":             {edits: []edit{absent}, action: Create, calls: "catalogue"},
		"CreateForbidden":    {edits: []edit{absent, unreadable, allow(policy.Update)}, action: None},
		"CreateInFlight":     {edits: []edit{absent, pending}, action: Wait, blocked: "in flight"},
		"CreateUnreadable":   {edits: []edit{absent, unreadable}, action: Wait, blocked: "no Secret"},
		"CreateWouldRound":   {edits: []edit{absent, rounded}, action: Wait, blocked: "2^53"},
		"CreateUnknownPlan":  {edits: []edit{absent, servicePlan("unknown")}, action: Wait, calls: "catalogue", blocked: "no such plan"},
		"WrongExternalName":  {edits: []edit{absent, adoptByID}, action: Wait, blocked: `has the ID "typo"`},
		"Lost":               {edits: []edit{lost}, action: Wait, blocked: "old has been deleted outside"},
		"LostAndRecreated":   {edits: []edit{lost, recreate, adoptByID}, action: Create, calls: "catalogue"},
		"Creating":           {edits: []edit{notReady, last(sm.Create, "in progress"), servicePlan("large")}, action: Wait},
		"Updating":           {edits: []edit{last(sm.Update, "in progress")}, action: Wait, drift: "is running", blocked: "to update instance"},
		"CreateFailed":       {edits: []edit{notReady, createFailed}, action: DeleteFailedCreate, drift: "not ready"},
		"CleanupFailed":      {edits: []edit{notReady, last(sm.Delete, "failed")}, action: DeleteFailedCreate, drift: "not ready"},
		"CleanupScheduled":   {edits: []edit{notReady, createFailed, cleaningUp}, action: DeleteFailedCreate, drift: "not ready", blocked: "itself asking"},
		"DeleteForbidden":    {edits: []edit{notReady, createFailed, allow(policy.Create, policy.Update)}, action: Wait, drift: "not ready", blocked: "Update and Delete"},
		"FailedButWasReady":  {edits: []edit{notReady, createFailed, wasReady}, action: Wait, drift: "not ready", blocked: "or delete it there"},
		"FailedButNotOurs":   {edits: []edit{notReady, createFailed, unmarked}, action: Wait, drift: "not ready", blocked: "or delete it there"},
		"BrokenByAnUpdate":   {edits: []edit{notReady, last(sm.Update, "failed")}, action: Wait, drift: "not ready", blocked: "or delete it there"},
		"Unreadable":         {edits: []edit{unreadable, servicePlan("large")}, action: Wait, drift: "cannot be read", blocked: "no Secret"},
		"OtherPlan":          {edits: []edit{servicePlan("large")}, action: Patch, calls: "catalogue", drift: "want large, have small"},
		"UpdateForbidden":    {edits: []edit{servicePlan("large"), allow(policy.Create)}, action: None, calls: "catalogue", drift: "want large"},
		"UnknownPlan":        {edits: []edit{unmarked, servicePlan("unknown")}, action: Wait, calls: "catalogue", drift: "want unknown", blocked: "no such plan"},
		"OtherOffering":      {edits: []edit{otherOffering}, action: Wait, drift: "want xsuaa", blocked: "cannot change its offering"},
		"PatchWouldRound":    {edits: []edit{rounded}, action: Patch, drift: "parameters", blocked: "2^53"},
		"Adopted":            {edits: []edit{unmarked}, action: None, calls: "broker"},
		"AdoptedBrokerDown":  {edits: []edit{unmarked, brokerDown}, action: Wait, calls: "broker", drift: "cannot be compared", blocked: "broker down"},
		"Duplicate":          {edits: []edit{duplicate}, action: Wait, drift: "twin", blocked: "twin also carries"},
		"DuplicateWithDrift": {edits: []edit{duplicate, servicePlan("large")}, action: Patch, calls: "catalogue", drift: "want large"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHistory()
			want, have := h.want, NewObserved(&h.resource, []*sm.Object{h.object})
			have.Plan = plan("small")
			for _, edit := range tc.edits {
				edit(&want, &have)
			}
			calls := lookUp(want, &have)

			got := Decide(want, have)
			if got.Action != tc.action || calls != tc.calls {
				t.Errorf("want %q after the calls %q, got %q after %q", tc.action, tc.calls, got.Action, calls)
			}
			checkMessage(t, "drift", got.Drift.String(), tc.drift)
			checkMessage(t, "blocked", fmt.Sprint(cmp.Or(got.Blocked, errors.New(""))), tc.blocked)
		})
	}
}

// lookUp adds the facts that a controller would read, and names the calls that it would make.
func lookUp(want Desired, have *Observed) (calls string) {
	if q, needed := PlanToFind(want, *have); needed {
		calls = "catalogue"
		have.DesiredPlan = plan(q.Plan)
		if q.Plan == "unknown" {
			have.DesiredPlan, have.DesiredPlanErr = nil, errors.New("no such plan")
		}
	}
	if NeedsBrokerParameters(want, *have) {
		calls += "broker"
	}
	return calls
}

// checkMessage requires that a message contains part, or is empty if part is.
func checkMessage(t *testing.T, name, message, part string) {
	t.Helper()
	if !strings.Contains(message, part) || (part == "" && message != "") {
		t.Errorf("%s: want %q, got %q", name, part, message)
	}
}
