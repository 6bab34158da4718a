// Package servicemanager turns credentials into cached clients for SAP BTP's
// Service Manager, which spend as few of its rate-limited calls as they can.
package servicemanager

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/providerappstack/provider-appstack/internal/clients/outbound"
	"github.com/providerappstack/provider-appstack/internal/fault"
	"github.com/providerappstack/provider-appstack/internal/owner"
)

const maxClients = 1024

// A Cache keeps one Client per Access, and one allowance per OAuth client.
type Cache struct {
	outbound *outbound.Clients

	mu         sync.Mutex
	clients    *simplelru.LRU[Access, *Client]
	allowances *simplelru.LRU[[3]string, *allowance]
}

// NewCache returns an empty Cache.
func NewCache(o *outbound.Clients) *Cache {
	return &Cache{outbound: o, clients: newLRU[Access, *Client](maxClients), allowances: newLRU[[3]string, *allowance](maxClients)}
}

func newLRU[K comparable, V any](size int) *simplelru.LRU[K, V] {
	lru, _ := simplelru.NewLRU[K, V](size, nil) // fails only for a size below 1
	return lru
}

// getOrAdd needs its caller to hold the lock that guards lru.
func getOrAdd[K comparable, V any](lru *simplelru.LRU[K, *V], key K, build func() *V) *V {
	value, ok := lru.Get(key)
	if !ok {
		value = build()
		lru.Add(key, value)
	}
	return value
}

// A Client calls Service Manager as one OAuth client.
type Client struct {
	Instances, Bindings *Collection

	access    Access
	http      *http.Client
	tokens    *tokens
	allowance *allowance
	catalogs  *catalogs
}

// Client returns the client for access. It makes no call.
func (c *Cache) Client(access Access) (*Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if client, ok := c.clients.Get(access); ok {
		return client, nil
	}
	settings, err := access.tls()
	if err != nil {
		return nil, fault.Invalidf("cannot use the Service Manager credentials: %w", err)
	}
	client := &Client{
		access:    access,
		http:      c.outbound.WithTLS("servicemanager", access.Tenant, settings, spanName),
		allowance: getOrAdd(c.allowances, [3]string{access.URL, access.TokenURL, access.ClientID}, func() *allowance { return &allowance{} }),
		catalogs:  newCatalogs(),
	}
	// Each request sets its own, since a synchronous broker needs longer.
	client.http.Timeout = 0
	client.tokens = newTokens(access, client.http)
	client.Instances, client.Bindings = newCollection(client, "instance"), newCollection(client, "binding")
	c.clients.Add(access, client)
	return client, nil
}

// Login stands for an account. Service Manager does not say whose subaccount a
// token is for, and some logins see only what they created.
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
