package eks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const maxIssueMessage = 400

// FromSDK converts a description. It sorts every list, because EKS promises no order and the status must be stable.
func FromSDK(at profile.Location, name string, in *types.FargateProfile) *profile.Profile {
	p := &profile.Profile{
		Settings: profile.Settings{
			Location: at,
			Role:     aws.ToString(in.PodExecutionRoleArn),
			Subnets:  slices.Sorted(slices.Values(in.Subnets)),
		},
		Name:      name,
		ARN:       aws.ToString(in.FargateProfileArn),
		Status:    string(in.Status),
		CreatedAt: aws.ToTime(in.CreatedAt),
		Tags:      in.Tags,
	}
	for _, s := range in.Selectors {
		p.Selectors = append(p.Selectors, profile.Selector{Namespace: aws.ToString(s.Namespace), Labels: s.Labels})
	}
	if in.Health != nil {
		for _, issue := range in.Health.Issues {
			p.Issues = append(p.Issues, eksv1alpha1.HealthIssue{
				Code:        string(issue.Code),
				Message:     text.Shorten(aws.ToString(issue.Message), maxIssueMessage),
				ResourceIDs: slices.Sorted(slices.Values(issue.ResourceIds)),
			})
		}
	}
	slices.SortFunc(p.Selectors, byText)
	slices.SortFunc(p.Issues, byText)
	return p
}

// byText is stable because fmt sorts the keys of maps.
func byText[T profile.Selector | eksv1alpha1.HealthIssue](a, b T) int {
	return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
}
