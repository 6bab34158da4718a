package aws

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/pkg/errors"
	"golang.org/x/sync/singleflight"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	// sessionName is fixed because AWS quotes it in errors, which must be stable.
	sessionName = "provider-appstack"
	// sessionLength is the most that AWS grants a chained role.
	sessionLength = time.Hour
	renewBefore   = 5 * time.Minute

	minBackoff = time.Second
	maxBackoff = time.Minute
)

// An identity obtains credentials. It backs off after a failure, because
// each denied call is an entry in the account's audit trail.
type identity struct {
	credentials aws.CredentialsProvider
	sts         *sts.Client
	redactor    *redactor

	// flight runs one refresh at a time, and so guards the fields below.
	flight  singleflight.Group
	account string
	failure error
	delay   time.Duration
	retryAt time.Time
}

func newIdentity(ctx context.Context, cfg aws.Config, access Access) (*identity, error) {
	id := &identity{redactor: newRedactor(access)}
	source, err := baseCredentials(ctx, cfg, access)
	if err != nil {
		return nil, err
	}
	cfg.Credentials = id.cached(source, "cannot get AWS credentials")
	for _, role := range access.Chain {
		cfg.Credentials = id.cached(assumeRole(cfg, role), "cannot assume role "+string(role.RoleARN))
	}
	id.credentials = cfg.Credentials
	id.sts = sts.NewFromConfig(cfg)
	return id, nil
}

// cached keeps one hop's credentials until they near expiry, and explains its failures.
func (id *identity) cached(source aws.CredentialsProvider, attempt string) aws.CredentialsProvider {
	return aws.NewCredentialsCache(aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		creds, err := source.Retrieve(ctx)
		if err != nil {
			return aws.Credentials{}, explained{fault.AboutCredentials(id.redactor.explain(err, attempt))}
		}
		id.redactor.add(creds.SecretAccessKey, creds.SessionToken)
		return creds, nil
	}), func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewBefore })
}

// verify obtains credentials if there are none, and returns their account.
func (id *identity) verify(ctx context.Context) (string, error) {
	result := id.flight.DoChan("", func() (any, error) {
		// One caller's cancellation must not fail the others.
		return id.refresh(context.WithoutCancel(ctx))
	})
	select {
	case <-ctx.Done():
		return "", id.redactor.explain(ctx.Err(), "cannot get AWS credentials")
	case r := <-result:
		account, _ := r.Val.(string)
		return account, r.Err
	}
}

func (id *identity) refresh(ctx context.Context) (string, error) {
	if time.Now().Before(id.retryAt) {
		return "", id.failure
	}
	account, err := id.lookUp(ctx)
	if err != nil {
		id.delay = min(max(2*id.delay, minBackoff), maxBackoff)
		id.failure = err
		id.retryAt = time.Now().Add(id.delay)
		return "", err
	}
	id.account = account
	id.failure = nil
	id.delay = 0
	return account, nil
}

func (id *identity) lookUp(ctx context.Context) (string, error) {
	creds, err := id.credentials.Retrieve(ctx)
	if err != nil {
		return "", id.redactor.explain(err, "cannot get AWS credentials")
	}
	// An assumed role's credentials name their account.
	if account := cmp.Or(creds.AccountID, id.account); account != "" {
		return account, nil
	}
	out, err := id.sts.GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return "", id.redactor.explain(err, "cannot identify the AWS account")
	}
	if aws.ToString(out.Account) == "" {
		return "", errors.New("cannot identify the AWS account: STS named none; check the endpoint")
	}
	return *out.Account, nil
}
