package security

import (
	"context"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
)

const keysPath = "/_security/api_key"

// A Key is an API key that can be used.
type Key struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Metadata Marks  `json:"metadata"`
	// Descriptors is nil before Elasticsearch 8.5, which does not show them.
	Descriptors map[string]elasticRole `json:"role_descriptors"`

	Invalidated bool  `json:"invalidated"`
	Expiration  int64 `json:"expiration"`
}

// Rights describes the key's rights as Rights.String does. It returns false if the server does not show them.
func (k Key) Rights() (string, bool) {
	if len(k.Descriptors) == 0 {
		return "all of its creator's rights", k.Descriptors != nil
	}
	var all []string
	for _, name := range slices.Sorted(maps.Keys(k.Descriptors)) {
		all = append(all, k.Descriptors[name].role().String())
	}
	return strings.Join(all, " and "), true
}

// EncodeKey returns the form of a key that the header Authorization takes.
func EncodeKey(id, secret string) string {
	return base64.StdEncoding.EncodeToString([]byte(id + ":" + secret))
}

// DecodeKey undoes EncodeKey. It returns false if encoded is no key.
func DecodeKey(encoded string) (id, secret string, ok bool) {
	pair, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	id, secret, ok = strings.Cut(string(pair), ":")
	return id, secret, ok && err == nil
}

type keyList struct {
	Keys []Key `json:"api_keys"`
}

func (l keyList) fromEngine() bool { return l.Keys != nil }

type newKey struct {
	ID     string `json:"id"`
	Secret string `json:"api_key"`
}

func (k newKey) fromEngine() bool { return k.ID != "" && k.Secret != "" }

type invalidation struct {
	Errors *int `json:"error_count"`
}

func (i invalidation) fromEngine() bool { return i.Errors != nil }

// Keys returns the usable keys with a name. Names are not unique.
func (e Elastic) Keys(ctx context.Context, name string) ([]Key, error) {
	all := collection[[]Key]{name: keysPath, list: func(ctx context.Context) (map[string][]Key, error) {
		keys, err := e.AllKeys(ctx)
		return keysByName(keys), err
	}}
	return readOrReuse(ctx, e.Client, all, name, func(ctx context.Context) ([]Key, error) { return e.readKeys(ctx, name) })
}

// keysByName sorts the keys of each name, since the server's order differs between calls.
func keysByName(keys []Key) map[string][]Key {
	slices.SortFunc(keys, func(a, b Key) int { return strings.Compare(a.ID, b.ID) })
	byName := map[string][]Key{}
	for _, key := range keys {
		byName[key.Name] = append(byName[key.Name], key)
	}
	return byName
}

func (e Elastic) readKeys(ctx context.Context, name string) ([]Key, error) {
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
	return keysByName(slices.DeleteFunc(answer.Keys, Key.ended))[name], nil
}

// AllKeys returns the usable keys of every user.
func (e Elastic) AllKeys(ctx context.Context) ([]Key, error) {
	answer, err := call[keyList](ctx, e.Client, request{what: "list API keys", method: http.MethodGet, path: keysPath, alwaysExists: true})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(answer.Keys, Key.ended), nil
}

func (k Key) ended() bool {
	expired := k.Expiration != 0 && k.Expiration <= time.Now().UnixMilli()
	return k.Invalidated || expired
}

// CreateKey returns a new key's ID and its encoded form, which is shown only once. Before
// Elasticsearch 7.13 a key has no metadata, so marks must be zero.
func (e Elastic) CreateKey(ctx context.Context, name string, rights Rights, marks Marks) (id, encoded string, err error) {
	if len(rights.Cluster)+len(rights.Indices)+len(rights.Applications) == 0 {
		return "", "", errors.New("an API key without rights would get all of the administrator's")
	}
	answer, err := call[newKey](ctx, e.Client, request{what: "create an API key", method: http.MethodPost, path: keysPath, body: encode(struct {
		Name        string            `json:"name"`
		Descriptors map[string]Rights `json:"role_descriptors"`
		Metadata    Marks             `json:"metadata,omitzero"`
	}{name, descriptors(rights), marks})})
	if err != nil {
		return "", "", err
	}
	// The server's own encoded form is missing before 7.16.
	return answer.ID, EncodeKey(answer.ID, answer.Secret), nil
}

func descriptors(rights Rights) map[string]Rights { return map[string]Rights{"appstack": rights} }

// CreatedKey reports whether the client's login has created a key, and so may update it.
func (e Elastic) CreatedKey(ctx context.Context, id string) (bool, error) {
	own, err := call[keyList](ctx, e.Client, request{what: "read an API key", method: http.MethodGet, path: keysPath + "?owner=true&id=" + url.QueryEscape(id)})
	return own != nil && len(own.Keys) > 0 && e.Username() != "", err
}

// UpdateKey replaces a key's rights, which must not be empty. The key is then limited by those that its creator has now.
func (e Elastic) UpdateKey(ctx context.Context, id string, rights Rights) error {
	return e.do(ctx, request{what: "update an API key", method: http.MethodPut, path: elasticPath("api_key", id), body: encode(struct {
		Descriptors map[string]Rights `json:"role_descriptors"`
	}{descriptors(rights)})})
}

type keySelector struct {
	IDs   []string `json:"ids,omitempty"`
	ID    string   `json:"id,omitempty"`
	Owner bool     `json:"owner,omitempty"`
}

// InvalidateKey revokes a key. Early versions of Elasticsearch 7 take a singleID, and version 8 only a list.
func (e Elastic) InvalidateKey(ctx context.Context, id string, singleID bool) error {
	selector := keySelector{IDs: []string{id}}
	if singleID {
		selector = keySelector{ID: id}
	}
	invalidate := func() (*invalidation, error) {
		return call[invalidation](ctx, e.Client, request{what: "invalidate an API key", method: http.MethodDelete, path: keysPath, body: encode(selector)})
	}
	answer, err := invalidate()
	if statusOf(err) == http.StatusForbidden {
		selector.Owner = true
		answer, err = invalidate()
	}
	if answer != nil && *answer.Errors > 0 {
		return errors.Errorf("%s could not invalidate API key %s; see its log", e.url, id)
	}
	return err
}
