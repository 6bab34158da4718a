package security

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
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

// TokensWithPrefix returns those of Tokens that begin with a prefix.
func (e Elastic) TokensWithPrefix(ctx context.Context, account, prefix string) ([]string, error) {
	byPrefix := func(ctx context.Context) (map[string][]string, error) {
		names, err := e.Tokens(ctx, account)
		groups := map[string][]string{}
		for _, name := range names {
			start := name[:min(len(name), len(prefix))]
			groups[start] = append(groups[start], name)
		}
		return groups, err
	}
	// Prefixes of one length group the tokens alike, and so can share a list.
	all := collection[[]string]{name: tokensPath(account) + " " + strconv.Itoa(len(prefix)), list: byPrefix}
	return readOrReuse(ctx, e.Client, all, prefix, func(ctx context.Context) ([]string, error) {
		groups, err := byPrefix(ctx)
		return groups[prefix], err
	})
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
