// Package eks turns a provider config into the settings of an AWS client. Its subpackages
// manage Fargate profiles.
package eks

import (
	"context"
	"os"
	"time"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/eks/aws"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// Access returns the endpoint, credentials and roles of a config. It reads the config's Secrets.
func Access(ctx context.Context, c *config.Config) (aws.Access, error) {
	if err := c.Use(config.AWS); err != nil {
		return aws.Access{}, err
	}
	access := aws.Access{Chain: c.AWS.AssumeRoleChain, Tenant: c.Tenant()}
	if c.AWS.Endpoint != nil {
		access.Endpoint = c.AWS.Endpoint.URL
	}

	var err error
	switch creds := c.AWS.Credentials; creds.Source {
	case v1alpha1.SourceSecret:
		access.Keys, err = readKeys(ctx, c, creds)
	case v1alpha1.SourceWebIdentity:
		access.WebIdentity, err = readWebIdentity(ctx, c, creds.WebIdentity)
	case v1alpha1.SourceInjectedIdentity:
		access.Injected = true
		err = c.MayUseProvider("identity")
	default:
		err = fault.Invalidf("%s has the unknown source %q; use Secret, InjectedIdentity or WebIdentity", c, creds.Source)
	}
	return access, err
}

func readKeys(ctx context.Context, c *config.Config, creds v1alpha1.AWSCredentials) (*aws.Keys, error) {
	file, err := c.SecretValue(ctx, creds.SecretRef)
	if err != nil {
		return nil, err
	}
	keys, err := aws.ParseKeys(file, creds.Profile, time.Now())
	if err != nil {
		return nil, c.Unusable(*creds.SecretRef, err)
	}
	return &keys, nil
}

func readWebIdentity(ctx context.Context, c *config.Config, spec *v1alpha1.WebIdentity) (*aws.WebIdentity, error) {
	if spec == nil {
		return nil, fault.Invalidf("%s has the source WebIdentity but no webIdentity; add it", c)
	}
	web := &aws.WebIdentity{RoleARN: string(spec.RoleARN), SessionName: spec.RoleSessionName}

	if spec.TokenConfig != nil && spec.TokenConfig.Source == v1alpha1.SourceSecret {
		ref := spec.TokenConfig.SecretRef
		token, err := c.SecretValue(ctx, ref)
		if err != nil {
			return nil, err
		}
		web.Token = aws.ParseToken(token)
		if web.Token == "" {
			return nil, c.Unusable(*ref, errors.New("it is empty; put the OIDC token there"))
		}
		return web, nil
	}

	if err := c.MayUseProvider("files"); err != nil {
		return nil, err
	}
	web.TokenFile = os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE")
	if spec.TokenConfig != nil && spec.TokenConfig.Fs != nil {
		web.TokenFile = spec.TokenConfig.Fs.Path
	}
	if web.TokenFile == "" {
		return nil, fault.Invalidf("%s names no token, and the provider has no AWS_WEB_IDENTITY_TOKEN_FILE; set webIdentity.tokenConfig", c)
	}
	return web, nil
}
