package plan

import (
	"context"
	"maps"
	"slices"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

func decideProfile(_ context.Context, _ *planner, e *edit, before, after *eksv1alpha1.FargateProfile) error {
	current := profile.FromObservation(after.Status.AtProvider)
	limits := profile.Limits{Config: e.config.String(), AWS: e.config.AWS, Namespace: e.Namespace}
	if !e.configKnown {
		limits.AWS = &v1alpha1.AWS{DefaultTags: defaultTags(before, current)}
	}
	want, err := profile.NewDesired(after, e.config.Claim(after), limits.AWS.DefaultTags)
	if current == nil && !fault.Is(err, fault.Invalid) {
		if e.begin(after, "EKS") && !e.stopsAt(limits.Check(want.Settings, after.Status.Exemption)) {
			e.effectf("Profile %s is created. It takes only pods that start afterwards.", want.Name)
			e.unknownf("Only EKS can tell whether the cluster, the role and the subnets exist, and whether the name is free.")
		}
		return nil
	}
	if e.stopsAt(err) {
		return nil
	}

	next := profile.Decide(want, profile.Observed{Owned: []*profile.Profile{current}})
	if next.Action == profile.Tag {
		e.do(Update)
		e.effectf("The tags of profile %s change. Its pods stay.", current.Name)
		// The tags come first, so the step after them decides the rest.
		current.Tags = profile.AllTags(want.Tags, want.Claim.Mark)
		next = profile.Decide(want, profile.Observed{Owned: []*profile.Profile{current}})
	}
	switch {
	case e.stopsAt(next.Blocked):
	case next.Action == profile.Create && !e.stopsAt(limits.Check(want.Settings, after.Status.Exemption)):
		e.do(Replace)
		e.effectf("A new profile becomes active before the old one is deleted. Pods on the old one are evicted.")
		e.unknownf("Only EKS can tell whether it accepts the new profile. If it does not, the old one stays.")
		e.limitsUnknown()
	case !want.CanUpdate && len(next.Drift) > 0:
		e.onlyReports(next.Drift)
	}
	for _, warning := range limits.Warnings(current.Settings) {
		if e.Action != Replace && !slices.Contains(after.Warnings(), warning) {
			e.warn(warning)
		}
	}
	return nil
}

// defaultTags returns a config's tags for a user who may not read it. They are those that the
// provider has put on the profile, and that the spec does not have.
func defaultTags(before *eksv1alpha1.FargateProfile, current *profile.Profile) v1alpha1.AWSTags {
	if current == nil {
		return nil
	}
	tags := v1alpha1.AWSTags{}
	for _, key := range profile.PlanTags(nil, current.Mark(), current.Tags).Remove {
		tags[key] = v1alpha1.AWSTagValue(current.Tags[key])
	}
	maps.DeleteFunc(tags, func(key string, _ v1alpha1.AWSTagValue) bool {
		_, inSpec := before.Spec.ForProvider.Tags[key]
		return inSpec || key == profile.RecordTag
	})
	return tags
}

func profileDeletion(_ context.Context, _ *planner, e *edit) error {
	e.effectf("The profile is deleted, and its pods are evicted.")
	return nil
}
