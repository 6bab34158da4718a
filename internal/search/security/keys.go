package security

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/pkg/errors"
)

const keysPath = "/_security/api_key"

// A Key is an API key that can be used.
type Key struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Metadata Marks  `json:"metadata"`

	Invalidated bool  `json:"invalidated"`
	Expiration  int64 `json:"expiration"`
}

type keyList struct {
	Keys []Key `json:"api_keys"`
}

func (l keyList) fromEngine() bool { return l.Keys != nil }

type newKey struct {
	ID      string `json:"id"`
	Encoded string `json:"encoded"`
}

func (k newKey) fromEngine() bool { return k.ID != "" && k.Encoded != "" }

type invalidation struct {
	Errors *int `json:"error_count"`
}

func (i invalidation) fromEngine() bool { return i.Errors != nil }

// Keys returns the usable keys with a name. Names are not unique.
func (e Elastic) Keys(ctx context.Context, name string) ([]Key, error) {
	r := request{what: "list API keys", method: http.MethodGet, path: keysPath + "?name=" + url.QueryEscape(name)}
	answer, err := call[keyList](ctx, e.Client, r)
	if statusOf(err) == http.StatusForbidden {
		// A login with only manage_own_api_key must ask for its own keys.
		r.path += "&owner=true"
		answer, err = call[keyList](ctx, e.Client, r)
	}
	if answer == nil {
		return nil, err
	}
	now := time.Now().UnixMilli()
	return slices.DeleteFunc(answer.Keys, func(k Key) bool {
		expired := k.Expiration != 0 && k.Expiration <= now
		return k.Name != name || k.Invalidated || expired
	}), nil
}

// CreateKey returns a new key's ID and its encoded form, which is shown only once.
func (e Elastic) CreateKey(ctx context.Context, name string, rights Rights, marks Marks) (id, encoded string, err error) {
	if len(rights.Cluster)+len(rights.Indices)+len(rights.Applications) == 0 {
		return "", "", errors.New("an API key without rights would get all of the administrator's")
	}
	answer, err := call[newKey](ctx, e.Client, request{what: "create an API key", method: http.MethodPost, path: keysPath, body: encode(struct {
		Name        string            `json:"name"`
		Descriptors map[string]Rights `json:"role_descriptors"`
		Metadata    Marks             `json:"metadata"`
	}{name, map[string]Rights{"appstack": rights}, marks})})
	if err != nil {
		return "", "", err
	}
	return answer.ID, answer.Encoded, nil
}

// InvalidateKey revokes a key.
func (e Elastic) InvalidateKey(ctx context.Context, id string) error {
	invalidate := func(own bool) (*invalidation, error) {
		return call[invalidation](ctx, e.Client, request{what: "invalidate an API key", method: http.MethodDelete, path: keysPath, body: encode(struct {
			IDs   []string `json:"ids"`
			Owner bool     `json:"owner,omitempty"`
		}{[]string{id}, own})})
	}
	answer, err := invalidate(false)
	if statusOf(err) == http.StatusForbidden {
		answer, err = invalidate(true)
	}
	if answer != nil && *answer.Errors > 0 {
		return errors.Errorf("%s could not invalidate API key %s; see its log", e.url, id)
	}
	return err
}
