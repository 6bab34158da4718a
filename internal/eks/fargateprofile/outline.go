package fargateprofile

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// outline keeps what the check of a config needs to find a region that is in use.
func outline(mg *resource) *resource {
	o := &resource{}
	o.Spec.ProviderConfigReference = mg.Spec.ProviderConfigReference
	o.Status.AtProvider.Region = mg.Status.AtProvider.Region
	o.SetConditions(mg.GetCondition(xpv2.TypeUpToDate))
	return o
}
