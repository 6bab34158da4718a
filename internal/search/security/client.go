// Package security calls the security APIs of Elasticsearch and OpenSearch.
package security

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/pkg/errors"
	"golang.org/x/sync/semaphore"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/memo"
)

const (
	maxServers    = 1024
	productHeader = "X-Elastic-Product"
	elasticAPI    = "/_security/"
)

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

// A Cache keeps the connections to each server, the locks that serialize writes to it, and its shared lists.
type Cache struct {
	outbound *outbound.Clients
	servers  *memo.Cache[Endpoint, *server]
	lists    *sharedLists
	// reads is set by Begin.
	reads *Reads
}

type server struct {
	http                       *http.Client
	writingUsers, writingRoles *semaphore.Weighted
}

// NewCache returns an empty Cache.
func NewCache(o *outbound.Clients) *Cache {
	return &Cache{outbound: o, servers: memo.New[Endpoint, *server](maxServers), lists: &sharedLists{byLogin: map[listKey]*loginLists{}}}
}

// A Client calls one server with one login.
type Client struct {
	*server

	url   string
	login Login
	// reads is nil if every read goes to the server.
	reads *Reads
}

// Client returns a client, and makes no call. Every address comes from a tenant, so it is
// checked as it is dialled.
func (c *Cache) Client(e Endpoint, login Login) *Client {
	s := c.servers.Get(e, func() *server {
		return &server{http: c.outbound.WithTLS("search", true, e.tls(), spanName), writingUsers: semaphore.NewWeighted(1), writingRoles: semaphore.NewWeighted(1)}
	})
	return &Client{server: s, url: e.URL, login: login, reads: c.reads}
}

// as returns a client of the same server with another login.
func (c *Client) as(login Login) *Client { return &Client{server: c.server, url: c.url, login: login} }

// Username returns the user that the client logs in as, or "" if it has another kind of login.
func (c *Client) Username() string { return c.login.Username }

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
	// alwaysExists says that a 404 cannot be the engine's.
	alwaysExists bool
}

func (r request) createsOrUpdates() bool {
	return r.method == http.MethodPut || r.method == http.MethodPost
}

func encode[T any](body T) []byte {
	encoded, _ := json.Marshal(body) //nolint:errchkjson // Our types hold nothing that can fail.
	return encoded
}

// A reply is the body of a successful answer.
type reply interface {
	// fromEngine reports whether it has the fields that an engine always sends. A gateway's
	// 200 lacks them, and proves nothing.
	fromEngine() bool
}

// call returns the reply, or nil if the engine says that there is no such object.
func call[T reply](ctx context.Context, c *Client, r request) (*T, error) {
	status, header, body, err := c.send(ctx, r)
	switch {
	case err != nil:
		return nil, errors.WithMessagef(outbound.Explain(err), "cannot %s at %s", r.what, c.url)
	case status == http.StatusNotFound && !r.createsOrUpdates() && !r.alwaysExists && isEngineNotFound(body):
		return nil, c.confirmNotFound(ctx, r, header, body)
	case status/100 != 2:
		return nil, c.failure(ctx, r, status, header, body)
	}
	var decoded T
	if json.Unmarshal(body, &decoded) != nil || !decoded.fromEngine() {
		return nil, c.foreignReply(r)
	}
	return &decoded, nil
}

// confirmNotFound checks a 404 whose body is {}. Elasticsearch sends that, and so may a gateway.
// The product header tells them apart, unless the server is too old to send it, or a proxy drops it.
func (c *Client) confirmNotFound(ctx context.Context, r request, header http.Header, body []byte) error {
	if !isEmptyObject(body) || header.Get(productHeader) != "" {
		return nil
	}
	if !strings.HasPrefix(r.path, elasticAPI) {
		return c.foreignReply(r)
	}
	status, header, body, err := c.send(ctx, request{what: r.what, method: http.MethodGet, path: authenticatePath})
	var who identity
	answered := err == nil && status == http.StatusOK && json.Unmarshal(body, &who) == nil && who.Elastic != ""
	if answered && header.Get(productHeader) == "" {
		return nil
	}
	return errors.Errorf("cannot %s at %s: HTTP 404, which is not the cluster's own", r.what, c.url)
}

// An outcome is the reply to a write. Each engine and each write has one of its fields.
type outcome struct {
	Role    json.RawMessage `json:"role"`
	Created *bool           `json:"created"`
	Found   *bool           `json:"found"`
	Status  Text            `json:"status"`
	Message Text            `json:"message"`
	Updated *bool           `json:"updated"`
}

func (o outcome) fromEngine() bool {
	fromOpenSearch := (o.Status == "OK" || o.Status == "CREATED") && o.Message != ""
	return fromOpenSearch || o.Role != nil || o.Created != nil || o.Found != nil || o.Updated != nil
}

// do is call for a write.
func (c *Client) do(ctx context.Context, r request) error {
	_, err := call[outcome](ctx, c, r)
	return err
}

func (c *Client) send(ctx context.Context, r request) (int, http.Header, []byte, error) {
	out, err := http.NewRequestWithContext(context.WithValue(ctx, spanKey{}, r.what), r.method, c.url+r.path, bytes.NewReader(r.body))
	if err != nil {
		return 0, nil, nil, fault.Invalidf("the URL is not valid; correct it")
	}
	if c.reads != nil && r.method != http.MethodGet {
		// Only the server can say what a write has done.
		c.reads.forget()
	}
	// OpenSearch refuses Elastic's versioned media types.
	out.Header.Set("Accept", "application/json")
	if r.body != nil {
		out.Header.Set("Content-Type", "application/json")
	}
	c.login.sign(out)
	answer, err := c.http.Do(out)
	if err != nil {
		return 0, nil, nil, err
	}
	defer func() { _ = answer.Body.Close() }()
	body, err := io.ReadAll(answer.Body)
	return answer.StatusCode, answer.Header, body, err
}
