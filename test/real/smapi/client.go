// Package smapi speaks plain HTTP to a Service Manager, real or simulated. It shares
// no code with the provider's client or the simulator, so tests can check both with it.
package smapi

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// A Client calls one Service Manager with one token.
type Client struct {
	URL string
	// Header is sent with every request.
	Header http.Header
}

// Login gets a token, with credentials in the form of the Secret that SAP's operator reads.
func Login(ctx context.Context, credentials map[string]string) (*Client, error) {
	config := clientcredentials.Config{
		ClientID:     credentials["clientid"],
		ClientSecret: credentials["clientsecret"],
		TokenURL:     credentials["tokenurl"] + credentials["tokenurlsuffix"],
		AuthStyle:    oauth2.AuthStyleInParams,
	}
	token, err := config.Token(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot get a token: %w", err)
	}
	header := http.Header{"Authorization": {"Bearer " + token.AccessToken}, "Content-Type": {"application/json"}}
	return &Client{URL: credentials["sm_url"], Header: header}, nil
}

// A Reply is an answer of any status.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Send makes one request. The path may have a query.
func (c *Client) Send(ctx context.Context, method, path, body string) (Reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return Reply{}, err
	}
	request.Header = c.Header.Clone()
	// Go servers allow longer headers on a connection that is reused.
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return Reply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	return Reply{Status: response.StatusCode, Header: response.Header, Body: content}, err
}

// Call makes a request that must succeed, and decodes the reply.
func Call[T any](ctx context.Context, c *Client, method, path, body string) (T, error) {
	var value T
	reply, err := c.Send(ctx, method, path, body)
	if err != nil {
		return value, err
	}
	if reply.Status >= http.StatusMultipleChoices {
		return value, fmt.Errorf("%s %s: status %d: %s", method, path, reply.Status, reply.Body)
	}
	err = json.Unmarshal(reply.Body, &value)
	return value, err
}
