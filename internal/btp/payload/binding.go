package payload

import (
	"cmp"
	"slices"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

// BindingInputs returns a digest that changes with whatever calls for a new binding. Stamps store it.
func BindingInputs(instanceID string, mg *btpv1alpha1.ServiceBinding, parameters Parameters) string {
	return owner.Hash(instanceID, string(mg.Spec.ForProvider.Name), parameters.Digest())
}

// InstanceOf returns what a binding's Secret may say about its ServiceInstance.
func InstanceOf(si *btpv1alpha1.ServiceInstance, nameFrom btpv1alpha1.InstanceNameSource) Instance {
	spec, status := si.Spec.ForProvider, si.Status.AtProvider
	data := Instance{
		Name:     status.Name,
		ID:       status.ID,
		Offering: cmp.Or(status.ServiceOfferingName, spec.ServiceOfferingName),
		Plan:     cmp.Or(status.ServicePlanName, spec.ServicePlanName),
		Tags:     slices.Concat(status.OfferingTags, spec.CustomTags),

		OfferingTagsUnknown: status.ServiceOfferingName == "",
	}
	if nameFrom == btpv1alpha1.InstanceNameMetadata {
		data.Name = si.Name
	}
	return data
}
