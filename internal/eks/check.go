package eks

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/eks/aws"
	"github.com/providerappstack/provider-appstack/internal/lib/expiry"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const defaultRegion = "us-east-1"

// partitionRegions has a region that needs no opt-in, for each partition but the usual one.
var partitionRegions = map[string]string{
	"aws-cn": "cn-north-1", "aws-us-gov": "us-gov-west-1", "aws-eusc": "eusc-de-east-1",
	"aws-iso": "us-iso-east-1", "aws-iso-b": "us-isob-east-1", "aws-iso-e": "eu-isoe-west-1", "aws-iso-f": "us-isof-south-1",
}

// Check logs in with a config's aws section. It reads FargateProfiles from cache.
func Check(ctx context.Context, c *config.Config, cache client.Reader, o *outbound.Clients) (config.Login, error) {
	login := config.Login{Expires: expires(ctx, c)}
	access, err := Access(ctx, c)
	if err != nil {
		return login, err
	}
	region := c.AWS.CheckRegion
	if region == "" {
		region = cmp.Or(regionInUse(ctx, c, cache), regionOfRoles(access), regionOfProvider(c))
	}
	login.Identity, err = aws.CallerARN(ctx, o, access, cmp.Or(region, defaultRegion))
	guessed := region == "" && access.Endpoint == ""
	if guessed && (fault.IsOutage(err) || fault.IsAboutCredentials(err)) {
		err = fmt.Errorf("%w (STS was asked in %s; for another region, set aws.checkRegion)", err, defaultRegion)
	}
	return login, err
}

// expires returns when the keys or the token in the Secret end. Access reports a Secret that cannot be read.
func expires(ctx context.Context, c *config.Config) time.Time {
	switch creds := c.AWS.Credentials; {
	case creds.SecretRef != nil:
		file, _ := c.SecretValue(ctx, creds.SecretRef)
		return aws.KeysExpire(file, creds.Profile)
	case creds.WebIdentity != nil && creds.WebIdentity.TokenConfig != nil:
		file, _ := c.SecretValue(ctx, creds.WebIdentity.TokenConfig.SecretRef)
		return expiry.OfToken(aws.ParseToken(file))
	default:
		return time.Time{}
	}
}

// regionInUse returns the first region in which the config has a profile, or "". It reads the
// status, because a tenant's spec may name a region in which no login works.
func regionInUse(ctx context.Context, c *config.Config, cache client.Reader) string {
	ref := xpv2.ProviderConfigReference{Kind: v1alpha1.ClusterProviderConfigKind, Name: c.Name}
	if c.Tenant() {
		ref.Kind = v1alpha1.ProviderConfigKind
	}
	profiles := &eksv1alpha1.FargateProfileList{}
	// An error means that the kind is not activated.
	_ = cache.List(ctx, profiles, client.InNamespace(c.Namespace), client.UnsafeDisableDeepCopy)

	first := ""
	for i := range profiles.Items {
		p := &profiles.Items[i]
		named := p.Spec.ProviderConfigReference != nil && *p.Spec.ProviderConfigReference == ref
		// Any other status may be from the config that the profile named before.
		upToDate := p.GetCondition(xpv2.TypeUpToDate)
		seen := upToDate.ObservedGeneration == p.Generation && upToDate.Reason == xpv2.ObserveMatched().Reason
		if region := p.Status.AtProvider.Region; named && seen && region != "" {
			first = min(cmp.Or(first, region), region)
		}
	}
	return first
}

// regionOfRoles returns "" unless the config's roles are in a partition of their own.
func regionOfRoles(access aws.Access) string {
	var role string
	switch {
	case access.WebIdentity != nil:
		role = access.WebIdentity.RoleARN
	case len(access.Chain) > 0:
		role = string(access.Chain[0].RoleARN)
	}
	partition, _, _ := strings.Cut(strings.TrimPrefix(role, "arn:"), ":")
	return partitionRegions[partition]
}

// regionOfProvider returns the region of the provider's pod, which is no tenant's business.
func regionOfProvider(c *config.Config) string {
	if c.Tenant() {
		return ""
	}
	return os.Getenv("AWS_REGION")
}
