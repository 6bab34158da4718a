package fargateprofile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// maxLocations is more than any replacement needs, and bounds the calls that a
// hand-made annotation can cause.
const maxLocations = 8

// location is as strict as the CRD, because a region becomes part of a host name.
var location = regexp.MustCompile(`^([a-z]+(?:-[a-z]+)+-[0-9]+)/([0-9A-Za-z][A-Za-z0-9_-]{0,99})$`)

// desired is usable, for finding profiles to delete, even with an error.
func desired(mg *resource) (*profile.Desired, error) {
	p := mg.Spec.ForProvider
	adopt := owner.UserExternalName(mg)
	want := &profile.Desired{
		Settings: profile.Settings{
			Location: profile.Location{Region: p.Region, Cluster: p.ClusterName},
			Role:     string(p.PodExecutionRoleArn),
			Subnets:  p.Subnets,
		},
		Name:    cmp.Or(p.Name, adopt, profile.DefaultName(mg.Namespace, mg.Name)),
		Named:   p.Name != "" || adopt != "",
		Replace: p.OnImmutableChange == eksv1alpha1.ImmutableChangeReplace && policy.Allows(mg, policy.Create, policy.Delete),
	}
	for _, s := range p.Selectors {
		want.Selectors = append(want.Selectors, profile.Selector(s))
	}

	switch {
	case p.ClusterName == "":
		return want, fault.Waitingf("clusterName waits for its optional reference to resolve")
	case adopt != "" && !profile.Legal(adopt):
		return want, fault.Invalidf("the annotation %s is %q, which is not a legal profile name; set it to the bare name, with no cluster or ARN", meta.AnnotationKeyExternalName, adopt)
	case adopt != "" && !profile.InFamily(adopt, want.Name):
		return want, fault.Invalidf("forProvider.name is %q but the annotation %s is %q; make them agree, or remove one", p.Name, meta.AnnotationKeyExternalName, adopt)
	}
	return want, nil
}

func desiredTags(mg *resource, defaults v1alpha1.AWSTags) (map[string]string, error) {
	tags := map[string]string{}
	for _, source := range []v1alpha1.AWSTags{defaults, mg.Spec.ForProvider.Tags} {
		for key, value := range source {
			tags[key] = string(value)
		}
	}
	if len(tags) > profile.MaxTags {
		return nil, fault.Invalidf("tags and the config's defaultTags come to %d, and the limit is %d; remove some", len(tags), profile.MaxTags)
	}
	return tags, nil
}

// lateInitialize fills in what the spec left to EKS. Tags are never filled in,
// or the last one could not be removed.
func lateInitialize(p *eksv1alpha1.FargateProfileParameters, profile *profile.Profile) bool {
	if len(p.Subnets) > 0 || len(p.SubnetRefs) > 0 || p.SubnetSelector != nil || len(profile.Subnets) == 0 {
		return false
	}
	p.Subnets = slices.Clone(profile.Subnets)
	return true
}

// locations returns the clusters to look in: the spec's first, then those that a
// replacement has yet to leave.
func locations(mg *resource) []profile.Location {
	var all []profile.Location
	for entry := range strings.SplitSeq(mg.Annotations[eksv1alpha1.AnnotationClusters], ",") {
		if m := location.FindStringSubmatch(strings.TrimSpace(entry)); m != nil && len(all) < maxLocations {
			all = append(all, profile.Location{Region: m[1], Cluster: m[2]})
		}
	}
	p := mg.Spec.ForProvider
	// Nothing is created in a cluster before it is recorded, so deletion need not
	// reach one that an edit has only just named.
	if p.ClusterName == "" || meta.WasDeleted(mg) && len(all) > 0 {
		return all
	}
	here := profile.Location{Region: p.Region, Cluster: p.ClusterName}
	return append([]profile.Location{here}, slices.DeleteFunc(all, func(l profile.Location) bool { return l == here })...)
}

// recordLocations notes where the resource has, or is about to have, a profile.
func recordLocations(mg *resource, want profile.Location, owned []*profile.Profile) {
	entries := []string{want.Region + "/" + want.Cluster}
	for _, p := range owned {
		entries = append(entries, p.Region+"/"+p.Cluster)
	}
	slices.Sort(entries)
	meta.AddAnnotations(mg, map[string]string{eksv1alpha1.AnnotationClusters: strings.Join(slices.Compact(entries), ",")})
}
