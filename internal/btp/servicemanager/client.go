// Package servicemanager turns credentials into cached clients for SAP BTP's
// Service Manager, which make as few of its rate-limited calls as they can.
package servicemanager

import (
	"context"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/memo"
)

const maxClients = 1024

// A Cache keeps one Client per Access, and one rate limiter per OAuth client.
type Cache struct {
	// BindingElsewhere, if set, reports whether another shard has the resource with a mark. Full
	// lists do not keep its bindings, and a read of the mark makes a call of its own.
	BindingElsewhere func(context.Context, owner.Mark) bool

	outbound *outbound.Clients
	clients  *memo.Cache[Access, *Client]
	limiters *memo.Cache[[3]string, *rateLimiter]

	brokerTimeout time.Duration
}

// NewCache returns an empty Cache. brokerTimeout is how long a create may take.
func NewCache(o *outbound.Clients, brokerTimeout time.Duration) *Cache {
	return &Cache{
		outbound:      o,
		clients:       memo.New[Access, *Client](maxClients),
		limiters:      memo.New[[3]string, *rateLimiter](maxClients),
		brokerTimeout: brokerTimeout,
	}
}

// A Client calls Service Manager as one OAuth client.
type Client struct {
	*rateLimiter

	Instances, Bindings *Collection

	access Access
	http   *http.Client
	tokens *tokens
	// catalogs has one for each data centre.
	catalogs       *memo.Cache[string, *catalog]
	catalogReloads *rate.Limiter
	brokerTimeout  time.Duration
}

// Client returns the client for access. It makes no call.
func (c *Cache) Client(access Access) (*Client, error) {
	return c.clients.Try(access, func() (*Client, error) { return c.newClient(access) })
}

func (c *Cache) newClient(access Access) (*Client, error) {
	settings, err := access.tls()
	if err != nil {
		return nil, fault.AboutCredentials(fault.Invalidf("cannot use the Service Manager credentials: %w", err))
	}
	client := &Client{
		access:         access,
		http:           c.outbound.WithTLS("servicemanager", access.Tenant, settings, spanName),
		rateLimiter:    c.limiters.Get([3]string{access.URL, access.TokenURL, access.ClientID}, func() *rateLimiter { return &rateLimiter{} }),
		catalogs:       memo.New[string, *catalog](maxDataCenters),
		catalogReloads: rate.NewLimiter(rate.Every(missTTL), reloadBurst),
		brokerTimeout:  c.brokerTimeout,
	}
	// Each request sets its own timeout, since a synchronous broker needs longer.
	client.http.Timeout = 0
	client.tokens = newTokens(access, client.http)
	client.Instances, client.Bindings = newCollection(client, "instance"), newCollection(client, "binding")
	client.Bindings.elsewhere = c.BindingElsewhere
	return client, nil
}

// Login identifies the client in place of an account. Service Manager does not say which
// subaccount a token is for, and some logins see only what they created.
func (c *Client) Login() string {
	_, address, _ := strings.Cut(c.access.URL, "://")
	host, _, _ := strings.Cut(address, "/")
	return host + "/" + owner.Hash(c.access.ClientID)
}

type spanKey struct{}

func spanName(ctx context.Context) string {
	name, _ := ctx.Value(spanKey{}).(string)
	return "ServiceManager." + name
}
