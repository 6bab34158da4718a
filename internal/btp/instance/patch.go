package instance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
)

// compareSettings builds the patch for an instance that is ready and idle. The provider's own
// labels go along with a patch, but cause one only in a take-over, or to put back a lost mark.
func (p *Plan) compareSettings(want Desired, have Observed) {
	// The catalogue is not asked while the spec names the current plan.
	have.DesiredPlan = cmp.Or(have.DesiredPlan, have.Plan)
	p.Patch.CorrelationID = want.CorrelationID
	p.comparePlan(have)
	p.compareName(string(want.Resource.Spec.ForProvider.Name), have)
	p.compareParameters(want, have)
	p.compareLabels(want, have)
	if len(p.Drift) > 0 {
		p.completePatch(want, have)
	}
	p.compareShared(want.Resource.Spec.ForProvider.Shared, have.Object)

	if len(p.Drift) == 0 {
		p.Confirmed.Updating = false
	}
	if len(p.Drift) == 0 && !UpdateFailed(have.Object) {
		p.Confirmed.Unconfirmed = noParameters
	}
	if want.Claim.ReadOnly {
		// An observer's spec is still being corrected, so a change to it does not count as an edit.
		p.Confirmed.Parameters = have.Confirmed.Parameters
		p.Confirmed.Labels, p.Confirmed.LabelKeys = have.Confirmed.Labels, have.Confirmed.LabelKeys
	}
}

// ConfirmedWhenSent returns what the resource must store before the patch is sent.
func (p *Plan) ConfirmedWhenSent(want Desired) Confirmed {
	c := p.Confirmed
	c.Updating = true
	c.Unconfirmed = cmp.Or(c.Unconfirmed, noParameters)
	if p.Patch.Parameters != nil {
		c.Unconfirmed = shortDigest(want.Parameters.Digest())
		c.Resent = c.FailedParameters != ""
	}
	return c
}

func (p *Plan) comparePlan(have Observed) {
	switch {
	case have.DesiredPlan.ID != have.Plan.ID:
		p.Drift.Add("plan", planName(have.DesiredPlan, have.Plan), planName(have.Plan, have.DesiredPlan))
	case have.DesiredPlan.ID != have.Object.PlanID:
		// Service Manager would send that plan to the broker with any later update.
		p.Drift = append(p.Drift, "plan: Service Manager still shows that of an update that failed")
	default:
		return
	}
	p.Patch.PlanID = have.DesiredPlan.ID
}

// planName returns the plan's name, or its ID if the name is missing or the same as the other's.
func planName(plan, other *sm.Plan) string {
	if plan.Name == "" || plan.Name == other.Name {
		return plan.ID
	}
	return plan.Name
}

func (p *Plan) compareName(name string, have Observed) {
	switch {
	case name == "":
		return
	case name != have.Confirmed.Name:
		p.Drift.Add("name", strconv.Quote(name), strconv.Quote(have.Confirmed.Name))
	case name != have.Object.Name:
		p.Drift.Add("name", strconv.Quote(name), strconv.Quote(have.Object.Name))
	default:
		return
	}
	p.Patch.Name = name
}

func (p *Plan) compareParameters(want Desired, have Observed) {
	o, digest := have.Object, want.Parameters.Digest()
	if hasLostMark(want.Claim, have) {
		// Nothing says any more which were sent. The patch that marks the instance sends them again.
		return
	}
	unmarked := o.Mark(want.Claim) == ""
	if unmarked && p.Confirmed.Parameters == "" && !have.ParametersDiffer {
		p.Confirmed.Parameters = keyedDigest(o, digest)
	}
	asAdopted := p.Confirmed.Parameters == keyedDigest(o, digest)

	var difference string
	switch {
	case unmarked && asAdopted:
		return
	case unmarked && have.ParametersDiffer:
		difference = "the broker reports others"
	case unmarked:
		difference = "they have been edited since the instance was adopted"
	case have.Confirmed.FailedParameters == shortDigest(payload.ParametersOf(o.Labels)) && !asAdopted:
		difference = "the update that sent them failed"
	case payload.ParametersOf(o.Labels) != digest:
		difference = "they differ from those last sent"
	default:
		return
	}
	p.Drift = append(p.Drift, "parameters: "+difference)
	p.Patch.Parameters = want.Parameters.JSON
	if p.Patch.Parameters == nil {
		p.Patch.Parameters = json.RawMessage("{}")
	}
}

func (p *Plan) compareLabels(want Desired, have Observed) {
	o, userLabels := have.Object, want.Resource.Spec.ForProvider.Labels
	labels := payload.KeepOffering(want.Labels(), o.Labels)
	if p.Patch.PlanID != "" {
		labels = payload.WithFormerPlan(labels, want.CorrelationID, have.Confirmed.PlanID)
	}
	diff := payload.PlanLabels(labels, o.Labels, have.Confirmed.LabelKeys...)
	p.Patch.Labels = diff.Changes
	p.Drift = append(p.Drift, diff.Drift...)

	digest := owner.Hash(fmt.Sprintf("%q", userLabels))
	// An edit of the labels can take two updates, of which the second changes only our own.
	editing := have.Confirmed.Updating && have.Confirmed.Labels != digest
	takingOver := o.Mark(want.Claim) != "" && o.Mark(want.Claim) != want.Claim.Mark
	switch {
	case len(diff.Drift) > 0:
	case editing && UpdateFailed(o):
		p.Drift = append(p.Drift, "labels: the update that sent them failed")
	case editing && payload.HasOtherLabelKeys(o.Labels, userLabels):
		p.Drift = append(p.Drift, diff.Upkeep...)
	default:
		p.Confirmed.Labels = digest
		p.Confirmed.LabelKeys = slices.Sorted(maps.Keys(userLabels))
	}
	needsMark := takingOver || hasLostMark(want.Claim, have)
	if needsMark && policy.Allows(want.Resource, policy.Update) {
		p.Drift = slices.Compact(append(p.Drift, diff.Upkeep...))
	}
}

// compareShared patches the flag only when nothing else differs, because it must be sent alone.
func (p *Plan) compareShared(shared *bool, o *sm.Object) {
	if shared == nil || *shared == o.Shared {
		return
	}
	if len(p.Drift) == 0 {
		p.Patch = sm.Patch{Shared: shared}
	}
	p.Drift.Add("shared", strconv.FormatBool(*shared), strconv.FormatBool(o.Shared))
}

// completePatch adds what a patch must carry beside the differences.
func (p *Plan) completePatch(want Desired, have Observed) {
	switch o := have.Object; {
	case o.ReferencedID != "":
		// Service Manager treats a missing plan as a change of plan.
		p.Patch.PlanID = have.DesiredPlan.ID
	case o.Mark(want.Claim) == "" && p.Patch.Parameters == nil && want.Parameters.JSON != nil:
		// The patch sets the label with their digest, so it must send them too.
		p.Patch.Parameters = want.Parameters.JSON
		p.Drift = append(p.Drift, "parameters: they are sent with the update that marks the instance")
	}
}
