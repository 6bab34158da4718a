package fargateprofile

import (
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
)

// setStatus sets the status, Ready and the external name from a profile.
func setStatus(mg *resource, p *profile.Profile) {
	mg.Status.AtProvider = p.Observation()
	mg.SetConditions(readiness(p))
	owner.FollowExternalName(mg, p.Name)
}

// lateInitialize fills in the subnets that EKS chose. It never fills in tags, because then
// the last tag could not be removed.
func lateInitialize(spec *eksv1alpha1.FargateProfileParameters, p *profile.Profile) bool {
	specified := len(spec.Subnets) > 0 || len(spec.SubnetRefs) > 0 || spec.SubnetSelector != nil
	if specified || len(p.Subnets) == 0 {
		return false
	}
	spec.Subnets = slices.Clone(p.Subnets)
	return true
}

func readiness(p *profile.Profile) xpv2.Condition {
	switch p.Status {
	case profile.Active:
		return xpv2.Available().WithMessage(p.Health())
	case profile.Creating:
		return xpv2.Creating().WithMessage(p.Health())
	case profile.Deleting:
		return xpv2.Deleting().WithMessage(p.Health())
	}
	message := fmt.Sprintf("profile %q is %s", p.Name, p.Status)
	if health := p.Health(); health != "" {
		message += " (" + health + ")"
	}
	if p.Status == profile.CreateFailed || p.Status == profile.DeleteFailed {
		message += "; mend the cause, then delete the profile in EKS to have it made again"
	}
	return xpv2.Unavailable().WithMessage(message)
}

func connectionDetails(p *profile.Profile) managed.ConnectionDetails {
	return managed.ConnectionDetails{
		"name":        []byte(p.Name),
		"arn":         []byte(p.ARN),
		"clusterName": []byte(p.Cluster),
		"region":      []byte(p.Region),
	}
}
