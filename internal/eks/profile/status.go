package profile

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
)

// Observation returns the profile as a resource's status shows it.
func (p *Profile) Observation() eksv1alpha1.FargateProfileObservation {
	o := eksv1alpha1.FargateProfileObservation{
		Name:                p.Name,
		FargateProfileArn:   p.ARN,
		Status:              p.Status,
		Region:              p.Region,
		ClusterName:         p.Cluster,
		PodExecutionRoleArn: p.Role,
		Subnets:             p.Subnets,
		Tags:                p.Tags,
		HealthIssues:        p.Issues,
	}
	if !p.CreatedAt.IsZero() {
		o.CreatedAt = new(metav1.NewTime(p.CreatedAt))
	}
	for _, s := range p.Selectors {
		o.Selectors = append(o.Selectors, eksv1alpha1.ObservedPodSelector(s))
	}
	return o
}

// FromObservation returns the profile that a status shows, or nil if it shows none.
func FromObservation(o eksv1alpha1.FargateProfileObservation) *Profile {
	if o.FargateProfileArn == "" {
		return nil
	}
	p := &Profile{
		Settings: Settings{Location: Location{Region: o.Region, Cluster: o.ClusterName}, Role: o.PodExecutionRoleArn, Subnets: o.Subnets},
		Name:     o.Name,
		ARN:      o.FargateProfileArn,
		Status:   o.Status,
		Tags:     o.Tags,
		Issues:   o.HealthIssues,
	}
	for _, s := range o.Selectors {
		p.Selectors = append(p.Selectors, Selector(s))
	}
	return p
}
