package aws

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// These limits stop a list that never ends. A page holds 100 names of up to 100 bytes.
const (
	maxPages  = 100
	maxListed = 1 << 20
)

// Errors that callers act on.
var (
	ErrNoCluster = errors.New("the cluster does not exist")
	ErrNoProfile = errors.New("the profile does not exist")
	ErrExists    = errors.New("a profile of this name exists")
	ErrDenied    = errors.New("access is denied")
)

// A BusyError means that EKS is making another change to the cluster.
type BusyError struct {
	// Profile is being created or deleted. It is empty when the cluster itself is
	// being created or updated.
	Profile string
}

func (*BusyError) Error() string { return "the cluster is busy with another change" }

var blockingProfile = regexp.MustCompile(`currently has Fargate profile ([\w-]{1,100}) in status`)

// ListClusters returns the names of the region's clusters.
func (c *Client) ListClusters(ctx context.Context) ([]string, error) {
	var names []string
	pages := eks.NewListClustersPaginator(c.eks, &eks.ListClustersInput{MaxResults: aws.Int32(100)})
	for range maxPages {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, c.translate(err, "cannot list the clusters")
		}
		if page.Clusters == nil {
			return nil, errors.New("cannot list the clusters: the reply holds no list; check the endpoint")
		}
		names = append(names, page.Clusters...)
		if !pages.HasMorePages() {
			return names, nil
		}
	}
	return nil, errors.Errorf("cannot list the clusters: the list is longer than the limit of %d pages", maxPages)
}

// ListProfiles returns the names of a cluster's Fargate profiles.
func (c *Client) ListProfiles(ctx context.Context, cluster string) ([]string, error) {
	var names []string
	size := 0
	pages := eks.NewListFargateProfilesPaginator(c.eks, &eks.ListFargateProfilesInput{ClusterName: &cluster, MaxResults: aws.Int32(100)})
	for range maxPages {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, c.translate(err, fmt.Sprintf("cannot list the Fargate profiles of cluster %q", cluster))
		}
		for _, name := range page.FargateProfileNames {
			size += len(name) + 1
		}
		if size > maxListed {
			return nil, errors.Errorf("cannot list the Fargate profiles of cluster %q: the list is larger than the limit of %d MiB", cluster, maxListed>>20)
		}
		names = append(names, page.FargateProfileNames...)
		if !pages.HasMorePages() {
			return names, nil
		}
	}
	return nil, errors.Errorf("cannot list the Fargate profiles of cluster %q: the list is longer than the limit of %d pages", cluster, maxPages)
}

// DescribeProfile returns a Fargate profile.
func (c *Client) DescribeProfile(ctx context.Context, cluster, name string) (*types.FargateProfile, error) {
	attempt := fmt.Sprintf("cannot describe Fargate profile %q", name)
	out, err := c.eks.DescribeFargateProfile(ctx, &eks.DescribeFargateProfileInput{ClusterName: &cluster, FargateProfileName: &name})
	if err != nil {
		return nil, c.translate(err, attempt)
	}
	return requireProfile(out.FargateProfile, attempt)
}

// CreateProfile starts creating a Fargate profile.
func (c *Client) CreateProfile(ctx context.Context, in *eks.CreateFargateProfileInput) (*types.FargateProfile, error) {
	attempt := fmt.Sprintf("cannot create Fargate profile %q", aws.ToString(in.FargateProfileName))
	out, err := c.eks.CreateFargateProfile(ctx, in)
	if err != nil {
		return nil, c.translate(err, attempt)
	}
	return requireProfile(out.FargateProfile, attempt)
}

// DeleteProfile starts deleting a Fargate profile.
func (c *Client) DeleteProfile(ctx context.Context, cluster, name string) error {
	_, err := c.eks.DeleteFargateProfile(ctx, &eks.DeleteFargateProfileInput{ClusterName: &cluster, FargateProfileName: &name})
	if code, message := apiError(err); code == "InvalidRequestException" && strings.Contains(message, "not in Active State") {
		return &BusyError{Profile: name}
	}
	return c.translate(err, fmt.Sprintf("cannot delete Fargate profile %q", name))
}

// Tag adds tags to a profile, or changes their values.
func (c *Client) Tag(ctx context.Context, arn string, tags map[string]string) error {
	if len(tags) == 0 {
		return nil
	}
	_, err := c.eks.TagResource(ctx, &eks.TagResourceInput{ResourceArn: &arn, Tags: tags})
	return c.translateTagging(err, "cannot set tags")
}

// Untag removes tags from a profile.
func (c *Client) Untag(ctx context.Context, arn string, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	_, err := c.eks.UntagResource(ctx, &eks.UntagResourceInput{ResourceArn: &arn, TagKeys: keys})
	return c.translateTagging(err, "cannot remove tags")
}

func requireProfile(p *types.FargateProfile, attempt string) (*types.FargateProfile, error) {
	if p == nil || p.FargateProfileArn == nil || p.Status == "" {
		return nil, errors.Errorf("%s: the reply holds no profile; check the endpoint", attempt)
	}
	return p, nil
}

// A taggedError is an explained error that also matches a sentinel in errors.Is.
type taggedError struct {
	error

	sentinel error
}

func (e taggedError) Unwrap() []error { return []error{e.error, e.sentinel} }

// translateTagging is translate for the only calls that EKS answers with NotFoundException.
// From any other, that is a gateway's answer.
func (c *Client) translateTagging(err error, attempt string) error {
	if code, _ := apiError(err); code == "NotFoundException" {
		return taggedError{c.identity.redactor.explain(err, attempt), ErrNoProfile}
	}
	return c.translate(err, attempt)
}

// translate maps EKS's errors to ours. It reads their messages, because EKS uses
// one code for several errors.
func (c *Client) translate(err error, attempt string) error {
	if err == nil {
		return nil
	}
	explained := c.identity.redactor.explain(err, attempt)
	code, message := apiError(err)
	lower := strings.ToLower(message)
	switch {
	case code == "ResourceNotFoundException" && strings.Contains(message, "No cluster found"):
		return taggedError{explained, ErrNoCluster}
	case code == "ResourceNotFoundException":
		return taggedError{explained, ErrNoProfile}
	case code == "AccessDeniedException":
		return taggedError{explained, ErrDenied}
	case code == "ResourceInUseException" && strings.Contains(message, "already exists"):
		return taggedError{explained, ErrExists}
	case code == "ResourceInUseException":
		busy := &BusyError{}
		if m := blockingProfile.FindStringSubmatch(message); m != nil {
			busy.Profile = m[1]
		}
		return busy
	case code == "InvalidRequestException" && strings.Contains(lower, "cluster") && strings.Contains(lower, "active"):
		return &BusyError{}
	case code == "InvalidParameterException" && strings.Contains(message, "Misconfigured PodExecutionRole"):
		// A role that IAM has not yet propagated gives the same error as a wrong one.
		return fault.Invalidf("%w (a new role can take a minute to be seen; this is retried)", explained)
	default:
		return explained
	}
}
