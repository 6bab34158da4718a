// Package security calls the security APIs of Elasticsearch and OpenSearch.
package security

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/pkg/errors"
	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/memo"
)

const (
	maxServers = 1024
	maxVersion = 64
)

// An Endpoint is a server's address, and the authorities that sign its certificate.
type Endpoint struct {
	URL string
	// CA is PEM. Without it, or with Public, the system's authorities are trusted.
	CA     string
	Public bool
}

// A Login is a username and password, an API key in its encoded form, or a service token.
type Login struct{ Username, Password, APIKey, Token string }

func (l Login) sign(r *http.Request) {
	switch {
	case l.Username != "":
		r.SetBasicAuth(l.Username, l.Password)
	case l.APIKey != "":
		r.Header.Set("Authorization", "ApiKey "+l.APIKey)
	case l.Token != "":
		r.Header.Set("Authorization", "Bearer "+l.Token)
	}
}

// A Cache keeps the connections to each server, and the lock that serializes writes to it.
type Cache struct {
	outbound *outbound.Clients
	servers  *memo.Cache[Endpoint, *server]
}

type server struct {
	http    *http.Client
	writing *semaphore.Weighted
}

// NewCache returns an empty Cache.
func NewCache(o *outbound.Clients) *Cache {
	return &Cache{outbound: o, servers: memo.New[Endpoint, *server](maxServers)}
}

// A Client calls one server with one login.
type Client struct {
	*server

	url   string
	login Login
}

// Client returns a client, and makes no call. Every address comes from a tenant, so it is
// checked as it is dialled.
func (c *Cache) Client(e Endpoint, login Login) *Client {
	s := c.servers.Get(e, func() *server {
		return &server{http: c.outbound.WithTLS("search", true, e.tls(), spanName), writing: semaphore.NewWeighted(1)}
	})
	return &Client{server: s, url: e.URL, login: login}
}

func (e Endpoint) tls() *tls.Config {
	if e.CA == "" {
		return nil
	}
	roots := x509.NewCertPool()
	if e.Public {
		if system, err := x509.SystemCertPool(); err == nil {
			roots = system
		}
	}
	roots.AppendCertsFromPEM([]byte(e.CA))
	return &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots}
}

type spanKey struct{}

func spanName(ctx context.Context) string {
	what, _ := ctx.Value(spanKey{}).(string)
	return "Search: " + what
}

type request struct {
	// what describes the request in spans and messages, as in "read the role".
	what         string
	method, path string
	body         []byte
	// secret is in the body, and is kept out of errors.
	secret string
}

func (r request) createsOrUpdates() bool {
	return r.method == http.MethodPut || r.method == http.MethodPost
}

func encode[T any](body T) []byte {
	encoded, _ := json.Marshal(body) //nolint:errchkjson // Bodies hold only strings and booleans.
	return encoded
}

// call returns the reply, or nil if the server says that there is no such object.
func call[T any](ctx context.Context, c *Client, r request) (*T, error) {
	status, header, body, err := c.send(ctx, r)
	switch {
	case err != nil:
		return nil, errors.WithMessagef(outbound.Explain(err), "cannot %s at %s", r.what, c.url)
	case status == http.StatusNotFound && !r.createsOrUpdates() && isEngineNotFound(body):
		return nil, nil
	case status/100 != 2:
		return nil, c.failure(r, status, header, body)
	}
	reply := new(T)
	if json.Unmarshal(body, reply) != nil {
		return nil, c.unrecognizedServer()
	}
	return reply, nil
}

// do is call for a request whose reply does not matter.
func (c *Client) do(ctx context.Context, r request) error {
	_, err := call[struct{}](ctx, c, r)
	return err
}

func (c *Client) send(ctx context.Context, r request) (int, http.Header, []byte, error) {
	out, err := http.NewRequestWithContext(context.WithValue(ctx, spanKey{}, r.what), r.method, c.url+r.path, bytes.NewReader(r.body))
	if err != nil {
		return 0, nil, nil, fault.Invalidf("the URL is not valid; correct it")
	}
	// OpenSearch refuses Elastic's versioned media types.
	out.Header.Set("Accept", "application/json")
	if r.body != nil {
		out.Header.Set("Content-Type", "application/json")
	}
	c.login.sign(out)
	reply, err := c.http.Do(out)
	if err != nil {
		return 0, nil, nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(reply.Body)
	return reply.StatusCode, reply.Header, body, err
}

// accepts reports whether the server authenticates a login.
func (c *Client) accepts(ctx context.Context, path string, login Login) (bool, error) {
	as := &Client{server: c.server, url: c.url, login: login}
	who, err := call[struct{}](ctx, as, request{what: "test the credential", method: http.MethodGet, path: path})
	if statusOf(err) == http.StatusUnauthorized {
		return false, nil
	}
	return who != nil, err
}

// Info is what a server reports about itself. It proves nothing about a login, since a
// server without security accepts any.
type Info struct {
	Version                string
	OpenSearch, Serverless bool
}

// Info asks the server what it is.
func (c *Client) Info(ctx context.Context) (Info, error) {
	reply, err := call[struct {
		Version struct {
			Number       string `json:"number"`
			Distribution string `json:"distribution"`
			Flavor       string `json:"build_flavor"`
		} `json:"version"`
		Tagline string `json:"tagline"`
	}](ctx, c, request{what: "read the version", method: http.MethodGet, path: "/"})
	if err != nil {
		return Info{}, err
	}
	if reply == nil {
		return Info{}, c.unrecognizedServer()
	}
	v := reply.Version
	if _, err := version.ParseSemantic(v.Number); err != nil || len(v.Number) > maxVersion {
		return Info{}, c.unrecognizedServer()
	}
	// OpenSearch leaves its distribution out when it is told to report itself as Elasticsearch 7.10.
	openSearch := v.Distribution == "opensearch" || strings.Contains(reply.Tagline, "OpenSearch")
	return Info{Version: v.Number, OpenSearch: openSearch, Serverless: v.Flavor == "serverless"}, nil
}
