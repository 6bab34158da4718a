package aws

import (
	"cmp"
	"context"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	ststypes "github.com/aws/aws-sdk-go-v2/service/sts/types"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

func baseCredentials(ctx context.Context, cfg aws.Config, access Access) (aws.CredentialsProvider, error) {
	switch {
	case access.Keys != nil:
		return credentials.NewStaticCredentialsProvider(access.Keys.AccessKeyID, access.Keys.SecretAccessKey, access.Keys.SessionToken), nil
	case access.WebIdentity != nil:
		web := access.WebIdentity
		return stscreds.NewWebIdentityRoleProvider(sts.NewFromConfig(cfg), web.RoleARN, web, func(o *stscreds.WebIdentityRoleOptions) {
			o.RoleSessionName = cmp.Or(web.SessionName, sessionName)
		}), nil
	case access.Injected:
		return injectedCredentials(ctx, cfg)
	default:
		return nil, errors.New("no source of AWS credentials was given")
	}
}

// GetIdentityToken returns the token. A file is read each time, since the kubelet
// rotates it.
func (w *WebIdentity) GetIdentityToken() ([]byte, error) {
	if w.TokenFile == "" {
		return []byte(w.Token), nil
	}
	file, err := os.ReadFile(w.TokenFile)
	if err != nil {
		return nil, fault.Invalidf("cannot read the OIDC token: %w; mount it in the provider's pod", err)
	}
	return []byte(ParseToken(file)), nil
}

// injectedCredentials is the SDK's default chain, which covers IRSA and Pod Identity.
func injectedCredentials(ctx context.Context, cfg aws.Config) (aws.CredentialsProvider, error) {
	// The SDK applies its options for a credentials endpoint only if it has chosen that source.
	var fromAgent bool
	loaded, err := config.LoadDefaultConfig(ctx,
		config.WithRegion(cfg.Region),
		config.WithBaseEndpoint(aws.ToString(cfg.BaseEndpoint)),
		config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewBefore }),
		config.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) {
			o.Client = sts.NewFromConfig(cfg)
			o.RoleSessionName = cmp.Or(o.RoleSessionName, sessionName)
		}),
		config.WithEndpointCredentialOptions(func(o *endpointcreds.Options) {
			o.HTTPClient = cfg.HTTPClient
			o.Retryer = cfg.Retryer()
			fromAgent = true
		}),
	)
	if err != nil {
		return nil, fault.Invalidf("cannot load the provider's own AWS identity; check the AWS_* variables and files of its pod")
	}
	return aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		creds, err := loaded.Credentials.Retrieve(ctx)
		switch {
		case err == nil || reachedAWS(err):
			return creds, err
		case fromAgent:
			return creds, explainAgent(err)
		default:
			return creds, fault.Invalidf("the provider's pod has no usable AWS identity; give its ServiceAccount a role through IRSA or Pod Identity")
		}
	}), nil
}

func assumeRole(cfg aws.Config, role v1alpha1.AssumeRole) aws.CredentialsProvider {
	return stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), string(role.RoleARN), func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = sessionName
		o.Duration = sessionLength
		o.TransitiveTagKeys = role.TransitiveTagKeys
		if role.ExternalID != "" {
			o.ExternalID = aws.String(role.ExternalID)
		}
		for _, tag := range role.Tags {
			o.Tags = append(o.Tags, ststypes.Tag{Key: aws.String(tag.Key), Value: aws.String(tag.Value)})
		}
	})
}
