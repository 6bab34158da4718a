package security

import (
	"context"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

const (
	authenticatePath = "/_security/_authenticate"
	maxVersion       = 64
)

// An identity is who a login is, in the words of either engine.
type identity struct {
	Elastic    string `json:"username"`
	OpenSearch string `json:"user_name"`
}

func (i identity) fromEngine() bool { return i != identity{} }

// accepts reports whether the server authenticates a login.
func (c *Client) accepts(ctx context.Context, path string, login Login) (bool, error) {
	return c.testOrReuse(ctx, path, login, func(ctx context.Context) (bool, error) {
		_, err := call[identity](ctx, c.as(login), request{what: "test the credential", method: http.MethodGet, path: path, alwaysExists: true})
		if statusOf(err) == http.StatusUnauthorized {
			return false, nil
		}
		return err == nil, err
	})
}

// Info is what a server reports about itself. It proves nothing about a login, since a
// server without security accepts any.
type Info struct {
	Version                string
	OpenSearch, Serverless bool
}

type banner struct {
	Version struct {
		Number       string `json:"number"`
		Distribution string `json:"distribution"`
		Flavor       string `json:"build_flavor"`
	} `json:"version"`
	Tagline string `json:"tagline"`
}

func (b banner) fromEngine() bool {
	_, err := version.ParseSemantic(b.Version.Number)
	return err == nil && len(b.Version.Number) <= maxVersion
}

// Info asks the server what it is.
func (c *Client) Info(ctx context.Context) (Info, error) {
	const name = "/"
	only := collection[Info]{name: name, list: func(ctx context.Context) (map[string]Info, error) {
		info, err := c.readInfo(ctx)
		return map[string]Info{name: info}, err
	}}
	return readOrReuse(ctx, c, only, name, c.readInfo)
}

func (c *Client) readInfo(ctx context.Context) (Info, error) {
	b, err := call[banner](ctx, c, request{what: "read the version", method: http.MethodGet, path: "/"})
	if err != nil {
		return Info{}, err
	}
	if b == nil {
		return Info{}, c.unrecognizedServer()
	}
	// OpenSearch leaves its distribution out when it is told to report itself as Elasticsearch 7.10.
	openSearch := b.Version.Distribution == "opensearch" || strings.Contains(b.Tagline, "OpenSearch")
	return Info{Version: b.Version.Number, OpenSearch: openSearch, Serverless: b.Version.Flavor == "serverless"}, nil
}
