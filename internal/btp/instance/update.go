package instance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
)

// Desired is what a resource asks for.
type Desired struct {
	Claim owner.Claim
	// Name is empty if any will do.
	Name       string
	Plan       *sm.Plan
	Parameters payload.Parameters
	Labels     btpv1alpha1.Labels
	Shared     *bool
	// MayUpdate says that the management policies allow Update.
	MayUpdate bool
	// CorrelationID is new, and is for the update's request.
	CorrelationID string
}

// Observed is an instance that is ready, with no operation running.
type Observed struct {
	Object    *sm.Object
	Confirmed Confirmed
	// Plan is the one that Confirmed names.
	Plan *sm.Plan
	// OtherParameters says that the broker reports others than the desired ones.
	OtherParameters bool
}

// An Update brings an instance closer to what is desired.
type Update struct {
	// Drift is empty if there is nothing to send.
	Drift drift.Report
	Patch sm.Patch
	// Confirmed is what the resource is to store.
	Confirmed Confirmed
}

// NeedsBrokerParameters reports whether only the broker can tell if the parameters differ.
func NeedsBrokerParameters(want Desired, have Observed) bool {
	o := have.Object
	adopting := o.Mark(want.Claim) == "" && have.Confirmed.Parameters == ""
	// A reference instance reports the ID that it found, and not the selectors that it was given.
	return adopting && want.Parameters.JSON != nil && o.ReferencedID == ""
}

// PlanUpdate compares an instance with what is desired. Our own labels go along with an
// update, but never call for one, except in a take-over.
func PlanUpdate(want Desired, have Observed) Update {
	u := Update{Confirmed: have.Confirmed, Patch: sm.Patch{CorrelationID: want.CorrelationID}}
	u.comparePlan(want, have)
	u.compareName(want, have)
	u.compareParameters(want, have)
	u.compareLabels(want, have)
	if len(u.Drift) > 0 {
		u.complete(want, have.Object)
	}
	if want.Shared != nil && *want.Shared != have.Object.Shared {
		if len(u.Drift) == 0 {
			u.Patch = sm.Patch{Shared: want.Shared}
		}
		u.Drift.Add("shared", strconv.FormatBool(*want.Shared), strconv.FormatBool(have.Object.Shared))
	}
	if len(u.Drift) == 0 {
		u.Confirmed.Updating = false
	}
	if len(u.Drift) == 0 && !UpdateFailed(have.Object) {
		u.Confirmed.Unconfirmed = noParameters
	}
	if want.Claim.ReadOnly {
		// The spec of a dry run is still being corrected, so a change to it is no edit.
		u.Confirmed.Parameters = have.Confirmed.Parameters
		u.Confirmed.Labels, u.Confirmed.LabelKeys = have.Confirmed.Labels, have.Confirmed.LabelKeys
	}
	return u
}

// Sending returns what the resource is to store before the update is sent.
func (u *Update) Sending(want Desired) Confirmed {
	c := u.Confirmed
	c.Updating, c.Unconfirmed = true, cmp.Or(c.Unconfirmed, noParameters)
	if u.Patch.Parameters != nil {
		c.Unconfirmed, c.Resent = tag(want.Parameters.Digest()), c.FailedParameters != ""
	}
	return c
}

func (u *Update) comparePlan(want Desired, have Observed) {
	switch {
	case want.Plan.ID != have.Plan.ID:
		u.Drift.Add("plan", planName(want.Plan, have.Plan), planName(have.Plan, want.Plan))
	case want.Plan.ID != have.Object.PlanID:
		// Service Manager would send that plan to the broker with any later update.
		u.Drift = append(u.Drift, "plan: Service Manager still shows that of an update that failed")
	default:
		return
	}
	u.Patch.PlanID = want.Plan.ID
}

// planName returns p's name, or its ID if the name does not tell it from the other.
func planName(p, other *sm.Plan) string {
	if p.Name == "" || p.Name == other.Name {
		return p.ID
	}
	return p.Name
}

func (u *Update) compareName(want Desired, have Observed) {
	switch {
	case want.Name == "":
		return
	case want.Name != have.Confirmed.Name:
		u.Drift.Add("name", strconv.Quote(want.Name), strconv.Quote(have.Confirmed.Name))
	case want.Name != have.Object.Name:
		u.Drift.Add("name", strconv.Quote(want.Name), strconv.Quote(have.Object.Name))
	default:
		return
	}
	u.Patch.Name = want.Name
}

func (u *Update) compareParameters(want Desired, have Observed) {
	o, digest := have.Object, want.Parameters.Digest()
	unmarked := o.Mark(want.Claim) == ""
	if unmarked && u.Confirmed.Parameters == "" && !have.OtherParameters {
		u.Confirmed.Parameters = keyedDigest(o, digest)
	}
	asAdopted := u.Confirmed.Parameters == keyedDigest(o, digest)

	var difference string
	switch {
	case unmarked && asAdopted:
		return
	case unmarked && have.OtherParameters:
		difference = "the broker reports others"
	case unmarked:
		difference = "they have been edited since the instance was adopted"
	case have.Confirmed.FailedParameters == tag(payload.ParametersOf(o.Labels)) && !asAdopted:
		difference = "the update that sent them failed"
	case payload.ParametersOf(o.Labels) != digest:
		difference = "they differ from those last sent"
	default:
		return
	}
	u.Drift = append(u.Drift, "parameters: "+difference)
	u.Patch.Parameters = want.Parameters.JSON
	if u.Patch.Parameters == nil {
		u.Patch.Parameters = json.RawMessage("{}")
	}
}

func (u *Update) compareLabels(want Desired, have Observed) {
	o := have.Object
	labels := payload.WithParameters(payload.Labels(want.Labels, want.Claim.Mark), want.Parameters.Digest())
	if u.Patch.PlanID != "" {
		labels = payload.WithFormerPlan(labels, want.CorrelationID, have.Confirmed.PlanID)
	}
	plan := payload.PlanLabels(labels, o.Labels, have.Confirmed.LabelKeys...)
	u.Patch.Labels = plan.Changes
	u.Drift = append(u.Drift, plan.Drift...)

	digest := owner.Hash(fmt.Sprintf("%q", want.Labels))
	// An edit of the labels can take two updates, of which the second changes only our own.
	editing := have.Confirmed.Updating && have.Confirmed.Labels != digest
	takingOver := o.Mark(want.Claim) != "" && o.Mark(want.Claim) != want.Claim.Mark
	switch {
	case len(plan.Drift) > 0:
	case editing && UpdateFailed(o):
		u.Drift = append(u.Drift, "labels: the update that sent them failed")
	case editing && payload.HasOtherLabelKeys(o.Labels, want.Labels):
		u.Drift = append(u.Drift, plan.Upkeep...)
	default:
		u.Confirmed.Labels, u.Confirmed.LabelKeys = digest, slices.Sorted(maps.Keys(want.Labels))
	}
	if takingOver && want.MayUpdate {
		u.Drift = slices.Compact(append(u.Drift, plan.Upkeep...))
	}
}

// complete adds what an update must carry beside the differences.
func (u *Update) complete(want Desired, o *sm.Object) {
	switch {
	case o.ReferencedID != "":
		// Service Manager takes a missing plan for another one.
		u.Patch.PlanID = want.Plan.ID
	case o.Mark(want.Claim) == "" && u.Patch.Parameters == nil && want.Parameters.JSON != nil:
		// The label with their digest must be true.
		u.Patch.Parameters = want.Parameters.JSON
		u.Drift = append(u.Drift, "parameters: they are sent with an adopted instance's first update")
	}
}
