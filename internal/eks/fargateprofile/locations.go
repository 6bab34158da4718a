package fargateprofile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
)

// maxLocations is more than any replacement needs, and bounds the calls that a
// hand-edited annotation can cause.
const maxLocations = 8

// locationPattern is as strict as the CRD, because a region becomes part of a host name.
var locationPattern = regexp.MustCompile(`^([a-z]+(?:-[a-z]+)+-[0-9]+)/([0-9A-Za-z][A-Za-z0-9_-]{0,99})$`)

// locations returns the clusters to search: first the one in the spec, then the recorded
// ones, where a replacement may have left a profile.
func locations(mg *resource) []profile.Location {
	var all []profile.Location
	for entry := range strings.SplitSeq(mg.Annotations[eksv1alpha1.AnnotationClusters], ",") {
		if m := locationPattern.FindStringSubmatch(strings.TrimSpace(entry)); m != nil && len(all) < maxLocations {
			all = append(all, profile.Location{Region: m[1], Cluster: m[2]})
		}
	}
	p := mg.Spec.ForProvider
	// A cluster is recorded before a profile is created in it, so a deletion needs no others.
	recordedOnly := meta.WasDeleted(mg) && len(all) > 0
	if p.ClusterName == "" || recordedOnly {
		return all
	}
	here := profile.Location{Region: p.Region, Cluster: p.ClusterName}
	return append([]profile.Location{here}, slices.DeleteFunc(all, func(l profile.Location) bool { return l == here })...)
}

// recordLocations records where the resource has, or is about to have, a profile.
func recordLocations(mg *resource, want profile.Location, owned []*profile.Profile) {
	entries := []string{want.Region + "/" + want.Cluster}
	for _, p := range owned {
		entries = append(entries, p.Region+"/"+p.Cluster)
	}
	slices.Sort(entries)
	meta.AddAnnotations(mg, map[string]string{eksv1alpha1.AnnotationClusters: strings.Join(slices.Compact(entries), ",")})
}
