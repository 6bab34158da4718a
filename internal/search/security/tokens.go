package security

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

func tokensPath(account string) string {
	namespace, service, _ := strings.Cut(account, "/")
	return elasticPath("service", namespace) + "/" + url.PathEscape(service) + "/credential"
}

type tokenList struct {
	Tokens map[string]struct{} `json:"tokens"`
}

func (l tokenList) fromEngine() bool { return l.Tokens != nil }

type newToken struct {
	Token struct {
		Value string `json:"value"`
	} `json:"token"`
}

func (t newToken) fromEngine() bool { return t.Token.Value != "" }

// Tokens returns the names of a service account's tokens.
func (e Elastic) Tokens(ctx context.Context, account string) ([]string, error) {
	answer, err := call[tokenList](ctx, e.Client, request{what: "list service tokens", method: http.MethodGet, path: tokensPath(account)})
	if statusOf(err) == http.StatusBadRequest {
		// This version has no such account.
		return nil, nil
	}
	if answer == nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(answer.Tokens)), nil
}

// CreateToken returns a new token's value, which is shown only once.
func (e Elastic) CreateToken(ctx context.Context, account, name string) (string, error) {
	answer, err := call[newToken](ctx, e.Client, request{what: "create a service token", method: http.MethodPost, path: tokensPath(account) + "/token/" + url.PathEscape(name)})
	if err != nil {
		return "", err
	}
	return answer.Token.Value, nil
}

// DeleteToken revokes a token.
func (e Elastic) DeleteToken(ctx context.Context, account, name string) error {
	return e.do(ctx, request{what: "delete a service token", method: http.MethodDelete, path: tokensPath(account) + "/token/" + url.PathEscape(name)})
}
