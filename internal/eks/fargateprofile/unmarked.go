package fargateprofile

import (
	"context"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
)

// maxRecorded is more than any replacement needs, and bounds the calls that a hand-edited annotation can cause.
const maxRecorded = 8

// recordedARNs returns those of the profiles that have had the resource's mark. An ARN is
// never used twice, so it tells such a profile from a later namesake.
func (e *external) recordedARNs(mg *resource) []string {
	arns := strings.Split(mg.Annotations[eksv1alpha1.AnnotationProfiles], ",")
	if status := mg.Status.AtProvider; status.Name == e.claim.Assigned {
		arns = append(arns, status.FargateProfileArn)
	}
	arns = slices.DeleteFunc(arns[:min(len(arns), maxRecorded)], func(arn string) bool { return arn == "" })
	slices.Sort(arns)
	return slices.Compact(arns)
}

// recordProfiles records the ARNs of those profiles that have the resource's mark, or have lost it.
func (e *external) recordProfiles(mg *resource, owned ...*profile.Profile) {
	recorded := e.recordedARNs(mg)
	var arns []string
	for _, p := range owned {
		if p.Mark() == e.claim.Mark || slices.Contains(recorded, p.ARN) {
			arns = append(arns, p.ARN)
		}
	}
	if len(arns) > 0 {
		slices.Sort(arns)
		meta.AddAnnotations(mg, map[string]string{eksv1alpha1.AnnotationProfiles: strings.Join(arns, ",")})
	}
}

// withUnmarked adds to owned the resource's profiles that have lost their mark. It fails if the
// resource may not take one back.
func (e *external) withUnmarked(ctx context.Context, mg *resource, owned []*profile.Profile) ([]*profile.Profile, error) {
	for _, arn := range e.recordedARNs(mg) {
		if slices.ContainsFunc(owned, func(p *profile.Profile) bool { return p.ARN == arn }) {
			continue
		}
		p, err := e.findByARN(ctx, arn)
		if err != nil {
			return nil, err
		}
		if p == nil || p.Mark() != "" {
			continue
		}
		hasDefaultName := profile.InFamily(p.Name, profile.DefaultName(mg.Namespace, mg.Name))
		if err := e.claim.Reclaim(noun, p.Name, hasDefaultName); err != nil {
			return nil, err
		}
		owned = append(owned, p)
	}
	return owned, nil
}

// findByARN returns nil if none of the resource's clusters has the profile.
func (e *external) findByARN(ctx context.Context, arn string) (*profile.Profile, error) {
	for _, c := range e.clusters {
		_, rest, inCluster := strings.Cut(arn, ":fargateprofile/"+c.Cluster+"/")
		if !inCluster {
			continue
		}
		name, _, _ := strings.Cut(rest, "/")
		p, err := c.describe(ctx, name)
		if err != nil || (p != nil && p.ARN == arn) {
			return p, err
		}
	}
	return nil, nil
}
