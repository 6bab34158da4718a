package fargateprofile

import (
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
)

// checkAdoption returns an error if p is new to the resource, and outside the config's limits.
// It goes by what p is, since the spec of an adoption may leave out the role and the selectors.
func (e *external) checkAdoption(mg *resource, p *profile.Profile) error {
	if e.claim.Holds(mg, p.Mark(), p.ARN == mg.Status.AtProvider.FargateProfileArn) {
		return nil
	}
	return e.limits.Check(p.Settings, mg.Status.Exemption)
}

// checkAdoptions is checkAdoption for several profiles.
func (e *external) checkAdoptions(mg *resource, owned []*profile.Profile) error {
	for _, p := range owned {
		if err := e.checkAdoption(mg, p); err != nil {
			return err
		}
	}
	return nil
}

// checkCreate returns an error if the plan creates a profile that the config does not allow.
func (e *external) checkCreate(mg *resource) error {
	if e.plan.Action != profile.Create {
		return nil
	}
	return e.limits.Check(e.want.Settings, mg.Status.Exemption)
}

// recordLimits warns of a profile that runs outside the limits, and lets it be made again.
func (e *external) recordLimits(mg *resource, current *profile.Profile) {
	mg.Status.AtProvider.Warnings = e.limits.Warnings(current.Settings)
	if !e.claim.ReadOnly {
		mg.Status.Exemption = e.limits.Exemption(current.Settings)
	}
}
