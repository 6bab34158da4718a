package integration

import (
	"net"
	"os/exec"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	awscredentials "github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	awseks "github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// moto shares no author with the client or the simulator. It keeps accounts
// apart, and the cluster exists only in the role's, so success proves AssumeRole.
func TestAgainstMoto(t *testing.T) {
	e := newEKS(t)
	program := harness.Program(t, "moto_server", "moto", "flask", "flask-cors")
	address, err := process.FreeAddresses(t.Context(), 1)
	e.Must(err)
	host, port, _ := net.SplitHostPort(address[0])
	e.Must(e.Run(exec.CommandContext(t.Context(), program, "--host", host, "--port", port)).Await(t.Context(), process.Listening(address[0])))

	const role = "arn:aws:iam::" + account + ":role/crossplane"
	cfg := aws.Config{Region: region, BaseEndpoint: new("http://" + address[0]), Credentials: awscredentials.NewStaticCredentialsProvider("id", "secret", "")}
	cfg.Credentials = stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), role)
	moto := awseks.NewFromConfig(cfg)
	_, err = moto.CreateCluster(t.Context(), &awseks.CreateClusterInput{Name: new("demo"), RoleArn: new(role), ResourcesVpcConfig: &types.VpcConfigRequest{}})
	e.Must(err)

	e.Edit(e.config, func() {
		e.config.Spec.AWS.Endpoint.URL = *cfg.BaseEndpoint
		e.config.Spec.AWS.AssumeRoleChain = []v1alpha1.AssumeRole{{RoleARN: role, ExternalID: "agreed", Tags: []v1alpha1.SessionTag{{Key: "team", Value: "a"}}}}
	})
	e.Start()
	p := e.settled("apps", tagged(v1alpha1.AWSTags{"team": "a"}))
	made, err := moto.DescribeFargateProfile(t.Context(), &awseks.DescribeFargateProfileInput{ClusterName: new("demo"), FargateProfileName: new("apps")})
	e.Must(err)
	e.Check(harness.Diff("ARN", *made.FargateProfile.FargateProfileArn, p.Status.AtProvider.FargateProfileArn))
	e.Check(harness.Diff("namespace", "apps", *made.FargateProfile.Selectors[0].Namespace))
	e.Check(harness.Diff("mark", e.mark("apps"), made.FargateProfile.Tags[ownerTag]))
	e.Check(harness.Diff("account", account, p.Annotations[v1alpha1.AnnotationAccount]))

	e.Delete(p)
	e.AwaitGone(p)
	left, err := moto.ListFargateProfiles(t.Context(), &awseks.ListFargateProfilesInput{ClusterName: new("demo")})
	e.Must(err)
	e.Check(harness.Diff("profiles in moto", nil, left.FargateProfileNames))
}
