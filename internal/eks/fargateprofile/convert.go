package fargateprofile

import (
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/providerappstack/provider-appstack/internal/eks/profile"
)

// createInput leaves the request token to the SDK: the name already prevents
// duplicates, and a token of ours could make EKS ignore a later create.
func createInput(name string, want *profile.Desired) *eks.CreateFargateProfileInput {
	in := &eks.CreateFargateProfileInput{
		ClusterName:         &want.Cluster,
		FargateProfileName:  &name,
		PodExecutionRoleArn: &want.Role,
		Tags:                profile.AllTags(want.Tags, want.Claim.Mark),
	}
	if len(want.Subnets) > 0 {
		in.Subnets = want.Subnets
	}
	for _, s := range want.Selectors {
		in.Selectors = append(in.Selectors, types.FargateProfileSelector{Namespace: &s.Namespace, Labels: s.Labels})
	}
	return in
}
