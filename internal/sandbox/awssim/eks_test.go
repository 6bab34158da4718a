package awssim

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// The provider's tests mean little unless the simulator refuses what EKS does.
func TestCreateIsStrict(t *testing.T) {
	type input = eks.CreateFargateProfileInput
	cases := map[string]struct {
		edit func(*input, *Cluster)
		want string
	}{
		"Valid":          {func(*input, *Cluster) {}, "<nil>"},
		"NoCluster":      {func(in *input, _ *Cluster) { in.ClusterName = new("other") }, "No cluster found"},
		"ReservedName":   {func(in *input, _ *Cluster) { in.FargateProfileName = new("eks-x") }, "reserved prefix"},
		"DottedName":     {func(in *input, _ *Cluster) { in.FargateProfileName = new("a.b") }, "invalid characters"},
		"LongName":       {func(in *input, _ *Cluster) { in.FargateProfileName = new(strings.Repeat("a", 101)) }, "100 characters"},
		"PublicSubnet":   {func(in *input, _ *Cluster) { in.Subnets = []string{"public"} }, "not a private subnet"},
		"SixSelectors":   {func(in *input, _ *Cluster) { in.Selectors = slices.Repeat(in.Selectors, 6) }, "more than 5 Selectors"},
		"ReservedTag":    {func(in *input, _ *Cluster) { in.Tags = map[string]string{"aws:x": ""} }, "is reserved"},
		"Namesake":       {func(_ *input, c *Cluster) { c.Seed(Profile{Name: "apps"}) }, "already exists"},
		"SiblingChanges": {func(_ *input, c *Cluster) { c.Seed(Profile{Name: "other", Status: Deleting}) }, "Fargate profile other in status DELETING"},
		"Quota": {func(_ *input, c *Cluster) {
			for i := range 10 {
				c.Seed(Profile{Name: fmt.Sprint(i)})
			}
		}, "ResourceLimitExceededException"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s := Start()
			defer s.Close()
			keys := s.AddUser("111122223333")
			in := &input{
				ClusterName: new("demo"), FargateProfileName: new("apps"), PodExecutionRoleArn: new("arn:aws:iam::111122223333:role/pods"),
				Selectors: []types.FargateProfileSelector{{Namespace: new("apps")}},
			}
			tc.edit(in, s.AddCluster("111122223333", "eu-west-1", "demo", Conditions{PublicSubnets: []string{"public"}, Frozen: true}))
			client := eks.NewFromConfig(aws.Config{Region: "eu-west-1", BaseEndpoint: &s.URL, Credentials: credentials.NewStaticCredentialsProvider(keys.ID, keys.Secret, "")})
			if _, err := client.CreateFargateProfile(t.Context(), in); !strings.Contains(fmt.Sprint(err), tc.want) {
				t.Errorf("want %q, got %v", tc.want, err)
			}
		})
	}
}
