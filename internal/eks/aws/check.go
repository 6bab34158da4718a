package aws

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

// CallerARN logs in, and returns the ARN of the user or the role. It uses no cached session,
// since that works for an hour after its key was revoked.
func CallerARN(ctx context.Context, o *outbound.Clients, access Access, region string) (string, error) {
	client, err := connect(ctx, o, access, region)
	if err != nil {
		return "", err
	}
	id := client.identity
	out, err := id.sts.GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return "", id.redactor.explain(err, "cannot log in")
	}
	arn := aws.ToString(out.Arn)
	if !strings.HasPrefix(arn, "arn:") {
		return "", errors.New("cannot log in: STS named no identity; check the endpoint")
	}
	return text.Shorten(id.redactor.redact(withoutSession(arn)), maxQuoted), nil
}
