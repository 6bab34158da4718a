// Package aws turns credentials into cached clients for EKS.
package aws

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/lib/memo"
)

const (
	maxClients = 1024

	// maxRetryDelay is short because a retry blocks a worker. Longer waits are left to a requeue.
	maxRetryDelay = 250 * time.Millisecond
)

// Access is everything that decides a client's identity and endpoint. Exactly
// one of Keys, WebIdentity and Injected is set.
type Access struct {
	Keys        *Keys
	WebIdentity *WebIdentity
	// Injected is the provider's own identity.
	Injected bool
	Chain    []v1alpha1.AssumeRole

	// Endpoint replaces the address of every AWS service.
	Endpoint string
	// Tenant says that a tenant supplied Endpoint.
	Tenant bool
}

// A WebIdentity is an OIDC token, given or in a file, and the role to exchange it for.
type WebIdentity struct {
	RoleARN     string
	SessionName string
	Token       string
	TokenFile   string
}

// A Cache keeps one Client per Access and region, so that roles are assumed once
// and changed credentials get a new client.
type Cache struct {
	outbound *outbound.Clients
	clients  *memo.Cache[[sha256.Size]byte, *Client]
}

// NewCache returns an empty Cache.
func NewCache(o *outbound.Clients) *Cache {
	return &Cache{outbound: o, clients: memo.New[[sha256.Size]byte, *Client](maxClients)}
}

// Client returns the client for access in a region. It makes no call.
func (c *Cache) Client(ctx context.Context, access Access, region string) (*Client, error) {
	encoded, err := json.Marshal(access)
	if err != nil {
		return nil, errors.Wrap(err, "cannot identify the AWS client")
	}
	key := sha256.Sum256(append(encoded, region...))
	return c.clients.Try(key, func() (*Client, error) { return connect(ctx, c.outbound, access, region) })
}

func connect(ctx context.Context, o *outbound.Clients, access Access, region string) (*Client, error) {
	env, err := readEnvironment()
	if err != nil {
		return nil, err
	}
	return newClient(ctx, access, region, env, o.WithTLS("aws", access.Tenant, env.tls, spanName))
}

func spanName(ctx context.Context) string {
	if service := awsmiddleware.GetServiceID(ctx); service != "" {
		return service + "." + awsmiddleware.GetOperationName(ctx)
	}
	return "AWS"
}

// A Client calls EKS in one region as one identity.
type Client struct {
	eks      *eks.Client
	identity *identity
}

func newClient(ctx context.Context, access Access, region string, env environment, httpClient *http.Client) (*Client, error) {
	// The config is built by hand, because the SDK's loader would bring in the provider's identity and files.
	cfg := aws.Config{
		Region:     region,
		HTTPClient: httpClient,
		Retryer: func() aws.Retryer {
			return retry.NewStandard(func(o *retry.StandardOptions) {
				o.MaxBackoff = maxRetryDelay
				o.Backoff = retry.NewExponentialJitterBackoff(maxRetryDelay)
				o.RateLimiter = ratelimit.None
			})
		},
	}
	// The SDK refuses a custom endpoint together with FIPS or dual-stack.
	if access.Endpoint != "" {
		cfg.BaseEndpoint = aws.String(access.Endpoint)
	} else {
		cfg.ConfigSources = append(cfg.ConfigSources, env.endpoints)
	}
	id, err := newIdentity(ctx, cfg, access)
	if err != nil {
		return nil, err
	}
	cfg.Credentials = id.credentials
	return &Client{eks: eks.NewFromConfig(cfg), identity: id}, nil
}

// Account returns the ID of the account that the client acts in.
func (c *Client) Account(ctx context.Context) (string, error) { return c.identity.verify(ctx) }
