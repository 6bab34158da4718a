package servicemanager

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/oauth2"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/version"
)

const (
	readTimeout = 15 * time.Second
	// writeTimeout leaves a reconcile of one minute enough time to record the result.
	writeTimeout = 45 * time.Second

	// maxHeader is what Service Manager accepts of a request's line and headers, less
	// the path, the other query parameters and all headers but the token.
	maxHeader = 5120 - 800
	// usualToken is the length of SAP's tokens.
	usualToken = 1800

	pageSize = 200
	// These limits stop an endless list before it fills the memory.
	maxPages  = 1000
	maxItems  = 500_000
	maxListed = 128 << 20
)

type request struct {
	// span names the request in traces.
	span    string
	method  string
	path    string
	query   url.Values
	body    []byte
	timeout time.Duration
	// correlationID is what Service Manager logs the request under. By default it is new.
	correlationID string
	// object is what the request changes, if it exists. An error might repeat its credentials.
	object *Object
	// withholdBroker says that the broker has secrets that we no longer know, and so cannot redact.
	withholdBroker bool
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

// NewCorrelationID returns an ID for a request.
func NewCorrelationID() string { return string(uuid.NewUUID()) }

// do returns a reply only if it is a success.
func (c *Client) do(ctx context.Context, r request) (reply, error) {
	correlationID := cmp.Or(r.correlationID, NewCorrelationID())
	if err := c.Paused(); err != nil {
		return reply{}, err
	}
	var (
		answer reply
		token  *oauth2.Token
		err    error
	)
	// A 401 is tried once more with a new token, since a token can be revoked before it expires.
	for range 2 {
		token, err = c.tokens.get(ctx, token)
		if err != nil {
			return reply{}, err
		}
		answer, err = c.send(ctx, r, token, correlationID)
		if err != nil {
			return reply{}, fault.WithCorrelationID(err, correlationID)
		}
		if answer.status != http.StatusUnauthorized {
			break
		}
	}
	switch {
	case answer.status == http.StatusTooManyRequests:
		return reply{}, c.pause(outbound.RetryAfter(answer.header.Get("Retry-After"), time.Now()))
	case answer.status >= http.StatusMultipleChoices:
		err := explain(ctx, r, answer, c.access.Secret, token.AccessToken)
		return reply{}, fault.WithCorrelationID(err, cmp.Or(validCorrelationID(answer.header.Get("X-Correlationid")), correlationID))
	default:
		return answer, nil
	}
}

func (c *Client) send(ctx context.Context, r request, token *oauth2.Token, correlationID string) (reply, error) {
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, spanKey{}, r.span), cmp.Or(r.timeout, readTimeout))
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	explainFailure := func(err error) error {
		if connected.Load() {
			return taggedError{outbound.Explain(err), errNoReply}
		}
		return outbound.Explain(err)
	}

	req, err := http.NewRequestWithContext(ctx, r.method, c.access.URL+"/v1/"+r.path, bytes.NewReader(r.body))
	if err != nil {
		return reply{}, explainFailure(err)
	}
	req.URL.RawQuery = r.query.Encode()
	req.Header.Set("Authorization", "Bearer "+token.AccessToken)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Client-Name", "provider-appstack")
	req.Header.Set("Client-Version", version.Version)
	req.Header.Set("X-Correlationid", correlationID)
	resp, err := c.http.Do(req)
	if err != nil {
		return reply{}, explainFailure(err)
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return reply{}, explainFailure(err)
	}
	return reply{status: resp.StatusCode, header: resp.Header, body: body}, nil
}

// queryRoom returns how many bytes of a URL are left for a query's values.
func (c *Client) queryRoom() int {
	token := cmp.Or(c.tokens.current.Load(), &oauth2.Token{})
	return maxHeader - max(len(token.AccessToken), usualToken)
}

var errFormat = errors.New("the reply is not in Service Manager's format; check sm_url")

func get[T any](ctx context.Context, c *Client, span, path string, query url.Values) (*T, error) {
	answer, err := c.do(ctx, request{span: span, method: http.MethodGet, path: path, query: query})
	if err != nil {
		return nil, err
	}
	value := new(T)
	if json.Unmarshal(answer.body, value) != nil {
		return nil, errFormat
	}
	return value, nil
}

type page[T any] struct {
	Total *int   `json:"num_items"`
	Items []*T   `json:"items"`
	Token string `json:"token"`

	size int
}

// lacksItems tells an incomplete reply from an empty list, which may also have no items.
func (p *page[T]) lacksItems() bool { return p.Items == nil && (p.Total == nil || *p.Total > 0) }

func getPage[T any](ctx context.Context, c *Client, path string, query url.Values) (*page[T], error) {
	answer, err := c.do(ctx, request{span: "List " + path, method: http.MethodGet, path: path, query: query})
	p := &page[T]{size: len(answer.body)}
	switch {
	case errors.Is(err, errNotFound):
		// A list always exists, so this must not read as an object's absence.
		return nil, errors.New("the list was not found; check sm_url")
	case err != nil:
		return nil, err
	case json.Unmarshal(answer.body, p) != nil:
		return nil, errFormat
	case p.lacksItems(), slices.Contains(p.Items, nil):
		return nil, errFormat
	default:
		return p, nil
	}
}

// list returns every item, and the number of calls that it took.
func list[T any](ctx context.Context, c *Client, path string, filter url.Values) ([]*T, int, error) {
	return listExcept(ctx, c, path, filter, func(*T) bool { return false })
}

// listExcept drops items from each page as it comes, so that they are never all in memory.
func listExcept[T any](ctx context.Context, c *Client, path string, filter url.Values, omit func(*T) bool) ([]*T, int, error) {
	query := url.Values{"max_items": {strconv.Itoa(pageSize)}}
	maps.Copy(query, filter)
	var all []*T
	var size, items int
	for calls := 1; calls <= maxPages; calls++ {
		p, err := getPage[T](ctx, c, path, query)
		if err != nil {
			return nil, 0, err
		}
		items += len(p.Items)
		all = append(all, slices.DeleteFunc(p.Items, omit)...)
		size += p.size
		switch {
		case size > maxListed:
			return nil, 0, errors.Errorf("the list is larger than the limit of %d MiB", maxListed>>20)
		case items > maxItems:
			return nil, 0, errors.New("the list is longer than the limit of 500,000 items")
		case p.Token == "":
			return all, calls, nil
		case p.Token == query.Get("token"):
			return nil, 0, errFormat
		}
		query.Set("token", p.Token)
	}
	return nil, 0, errors.Errorf("the list is longer than the limit of %d pages", maxPages)
}

// queryable reports whether a value survives Service Manager's query parser, which
// loses quotes at either end and mangles backslashes.
func queryable(value string) bool {
	return value != "" && strings.Trim(value, "'") == value && !strings.ContainsAny(value, "\\\r\n")
}

func quoted(value string) string { return "'" + strings.ReplaceAll(value, "'", "''") + "'" }

// oneOf returns a term that matches any of the queryable values.
func oneOf(key string, values ...string) string {
	literals := make([]string, len(values))
	for i, value := range values {
		literals[i] = quoted(value)
	}
	if len(literals) == 1 {
		return key + " eq " + literals[0]
	}
	return key + " in (" + strings.Join(literals, ",") + ")"
}
