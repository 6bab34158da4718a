package instance

import (
	"cmp"
	"fmt"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/glob"
)

// Limits are the plans that a config lends. The zero value allows all. They are matched against
// the catalogue's names, so it does not matter how a spec names its plan.
type Limits struct {
	// Config names the config.
	Config string
	Plans  []v1alpha1.NamePattern
}

// NewLimits returns the limits of a config's serviceManager section.
func NewLimits(config string, section *v1alpha1.ServiceManager) Limits {
	if section.AllowedPlans == nil {
		return Limits{}
	}
	return Limits{Config: config, Plans: append([]v1alpha1.NamePattern{}, *section.AllowedPlans...)}
}

// fullName falls back on the ID of a plan that has left the catalogue.
func fullName(plan *sm.Plan) string { return plan.Offering.Name + "/" + cmp.Or(plan.Name, plan.ID) }

func (l Limits) allows(plan *sm.Plan) bool { return glob.Allows(l.Plans, fullName(plan)) }

// Check returns an error unless the config allows the plan, or exemption is for it.
func (l Limits) Check(plan *sm.Plan, exemption string) error {
	if l.allows(plan) || exemption == l.exemption(plan) {
		return nil
	}
	return fault.Invalidf("%s does not allow the plan %s; choose one of its allowedPlans %s, or ask for it to be added", l.Config, fullName(plan), glob.List(l.Plans))
}

// exemption holds for one config, since a tenant's own server can claim that anything runs.
func (l Limits) exemption(plan *sm.Plan) string {
	if l.allows(plan) {
		return ""
	}
	return owner.Digest(l.Config, plan.ID)
}

// Warnings describes a plan that runs, and is not allowed.
func (l Limits) Warnings(plan *sm.Plan) []string {
	if l.allows(plan) {
		return nil
	}
	return []string{fmt.Sprintf("%s no longer has the plan %s among its allowedPlans, though this instance keeps it", l.Config, fullName(plan))}
}

// Exemption returns what lets an instance's plan be restored after a loss or a change outside.
// It changes only while Service Manager itself shows that the instance runs the spec's plan,
// because a tenant can forge the annotation that Observed.Plan comes from.
func Exemption(want Desired, have Observed) string {
	o := have.Object
	settled := o.Ready && !o.Busy() && o.PlanID == have.Plan.ID && want.planQuery().Matches(have.Plan)
	if !settled || want.Claim.ReadOnly {
		return want.Resource.Status.Exemption
	}
	return want.Limits.exemption(have.Plan)
}

// checkPlanChange returns an error if the patch moves the instance to a plan that is not allowed.
func (p *Plan) checkPlanChange(want Desired, have Observed) error {
	stored, confirmed := have.Object.PlanID, have.Plan.ID
	unchanged := p.Patch.PlanID == stored && stored == confirmed
	if p.Patch.PlanID == "" || unchanged {
		return nil
	}
	return want.Limits.Check(cmp.Or(have.DesiredPlan, have.Plan), want.Resource.Status.Exemption)
}
