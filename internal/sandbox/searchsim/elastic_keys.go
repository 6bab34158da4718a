package searchsim

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxKeyName = 256

// A time value is a whole number and one unit, so Go's "1h0m0s" is refused.
var (
	timeValue = regexp.MustCompile(`^(\d{1,9})(d|h|m|s|ms|micros|nanos)$`)
	timeUnits = map[string]time.Duration{
		"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second,
		"ms": time.Millisecond, "micros": time.Microsecond, "nanos": time.Nanosecond,
	}
)

type apiKey struct {
	ID           string                 `json:"id"`
	Name         string                 `json:"name"`
	Type         string                 `json:"type"`
	Creation     int64                  `json:"creation"`
	Expiration   int64                  `json:"expiration,omitempty"`
	Invalidated  bool                   `json:"invalidated"`
	Invalidation int64                  `json:"invalidation,omitempty"`
	Username     string                 `json:"username"`
	Realm        string                 `json:"realm"`
	Metadata     metadata               `json:"metadata"`
	Descriptors  map[string]elasticRole `json:"role_descriptors,omitzero"`

	secret string
	// limitedBy is the creator's rights as they were when the key was created or last updated.
	limitedBy [][]*role
}

func (k *apiKey) live() bool {
	return !k.Invalidated && (k.Expiration == 0 || time.Now().UnixMilli() < k.Expiration)
}

func (k *apiKey) encoded() string {
	return base64.StdEncoding.EncodeToString([]byte(k.ID + ":" + k.secret))
}

func (k *apiKey) ownedBy(c *caller) bool { return k.Username == c.name && k.Realm == c.realm }

type keyChange struct {
	Expiration  *string                `json:"expiration"`
	Descriptors map[string]elasticRole `json:"role_descriptors"`
	Metadata    metadata               `json:"metadata"`
}

type newKey struct {
	keyChange

	Name string `json:"name"`
}

// change applies the fields that were sent.
func (s *Server) change(key *apiKey, c keyChange) *reply {
	if c.Expiration != nil {
		parts := timeValue.FindStringSubmatch(*c.Expiration)
		if parts == nil {
			return new(illegal("failed to parse setting [expiration] with value [%s] as a time value", *c.Expiration))
		}
		key.Expiration = time.Now().Add(time.Duration(must(strconv.Atoi(parts[1]))) * timeUnits[parts[2]]).UnixMilli()
	}
	if c.Descriptors != nil {
		key.Descriptors = map[string]elasticRole{}
	}
	for name, descriptor := range c.Descriptors {
		if problem := cmp.Or(checkName("Role", name), s.checkRole(descriptor)); problem != nil {
			return problem
		}
		key.Descriptors[name] = descriptor.view()
	}
	if c.Metadata != nil {
		key.Metadata = c.Metadata
	}
	return c.Metadata.check()
}

func (s *Server) createKey(r request) reply {
	body, err := decode[newKey](r.body)
	if err != nil {
		return unparsable(err)
	}
	return s.issueKey(r.caller, body)
}

func (s *Server) grantKey(r request) reply {
	body, err := decode[struct {
		Type     string `json:"grant_type"`
		Username string `json:"username"`
		Password string `json:"password"`
		Key      newKey `json:"api_key"`
	}](r.body)
	switch {
	case err != nil:
		return unparsable(err)
	case body.Type != "password" || body.Password == "":
		return invalid("[grant_type] must be [password], with [username] and [password]")
	}
	owner := s.byPassword(body.Username, body.Password)
	if owner == nil {
		return refuse(http.StatusUnauthorized, "security_exception", "unable to authenticate user [%s]", body.Username)
	}
	return s.issueKey(owner, body.Key)
}

func (s *Server) issueKey(owner *caller, body newKey) reply {
	if body.Name == "" || len(body.Name) > maxKeyName || body.Name[0] == '_' || body.Name != strings.TrimSpace(body.Name) {
		return invalid("api key name must have 1 to %d characters, no leading underscore and no outer whitespace", maxKeyName)
	}
	if body.Metadata != nil && !s.since(7, 13) {
		return refuse(http.StatusBadRequest, "x_content_parse_exception", "[api_key_request] unknown field [metadata]")
	}
	key := &apiKey{
		ID: rand.Text()[:20], Name: body.Name, Type: "rest", Creation: time.Now().UnixMilli(), Username: owner.name, Realm: owner.realm,
		Descriptors: map[string]elasticRole{}, secret: newSecret(), limitedBy: owner.rights,
	}
	if problem := s.change(key, body.keyChange); problem != nil {
		return *problem
	}
	descriptors := slices.Collect(maps.Values(body.Descriptors))
	if owner.key != nil && (len(descriptors) == 0 || slices.ContainsFunc(descriptors, func(r elasticRole) bool { return !r.empty() })) {
		return illegal("creating derived api keys requires an explicit role descriptor that is empty (has no privileges)")
	}
	s.keys[key.ID] = key
	encoded := ""
	if s.since(7, 16) {
		encoded = key.encoded()
	}
	return ok(struct {
		ID         string `json:"id"`
		Name       string `json:"name"`
		Expiration int64  `json:"expiration,omitempty"`
		Secret     string `json:"api_key"`
		Encoded    string `json:"encoded,omitempty"`
	}{key.ID, key.Name, key.Expiration, key.secret, encoded})
}

func (s *Server) updateKey(r request) reply {
	if len(r.body) == 0 {
		r.body = []byte("{}")
	}
	body, err := decode[keyChange](r.body)
	old := s.keys[r.name]
	switch {
	case !s.since(8, 4):
		return s.noHandler(r)
	case err != nil:
		return unparsable(err)
	case r.caller.key != nil:
		return illegal("authentication via API key not supported: only the owner user can update an API key")
	case old == nil || !old.ownedBy(r.caller):
		return refuse(http.StatusNotFound, "resource_not_found_exception", "no API key owned by requesting user found for ID [%s]", r.name)
	case !old.live():
		return illegal("cannot update invalidated or expired API key [%s]", r.name)
	}
	key := *old
	key.limitedBy = r.caller.rights
	if problem := s.change(&key, body); problem != nil {
		return *problem
	}
	s.keys[key.ID] = &key
	return ok(map[string]bool{"updated": !reflect.DeepEqual(old, &key)})
}

type keySelector struct {
	IDs      []string `json:"ids"`
	Name     string   `json:"name"`
	Username string   `json:"username"`
	Realm    string   `json:"realm_name"`
	Owner    bool     `json:"owner"`
}

// onlyOwn reports whether the request itself shows that it keeps to the caller's keys.
// Elasticsearch does not look the keys up to find out.
func (q keySelector) onlyOwn(c *caller) bool {
	if c.key != nil {
		return slices.Equal(q.IDs, []string{c.key.ID})
	}
	namesCaller := q.Username == c.name && q.Realm == c.realm
	return q.Owner || namesCaller
}

func (q keySelector) matches(k *apiKey, c *caller) bool {
	prefix, wild := strings.CutSuffix(q.Name, "*")
	wildcardMatches := wild && strings.HasPrefix(k.Name, prefix)
	idMatches := q.IDs == nil || slices.Contains(q.IDs, k.ID)
	nameMatches := q.Name == "" || q.Name == k.Name || wildcardMatches
	userMatches := q.Username == "" || q.Username == k.Username
	realmMatches := q.Realm == "" || q.Realm == k.Realm
	ownerMatches := !q.Owner || k.ownedBy(c)
	return idMatches && nameMatches && userMatches && realmMatches && ownerMatches
}

func (s *Server) selectKeys(r request, q keySelector, action string) ([]*apiKey, *reply) {
	byUser := q.Username != "" || q.Realm != ""
	switch {
	case q.IDs != nil && (len(q.IDs) == 0 || slices.Contains(q.IDs, "")):
		return nil, new(invalid("Field [ids] cannot be empty or hold a blank id"))
	case q.IDs != nil && q.Name != "":
		return nil, new(invalid("only one of [api key id, api key name] can be specified"))
	case byUser && (q.IDs != nil || q.Name != "" || q.Owner):
		return nil, new(invalid("username or realm name must not be specified with an api key id, an api key name or owner"))
	case !s.allows(r.caller, action, "") && (!q.onlyOwn(r.caller) || !s.allows(r.caller, security+"api_key/own", "")):
		return nil, new(s.forbidden(r, action))
	}
	keys := slices.DeleteFunc(slices.Collect(maps.Values(s.keys)), func(k *apiKey) bool { return !q.matches(k, r.caller) })
	slices.SortFunc(keys, func(a, b *apiKey) int { return cmp.Or(cmp.Compare(a.Creation, b.Creation), cmp.Compare(a.ID, b.ID)) })
	return keys, nil
}

func (s *Server) getKeys(r request) reply {
	query := r.URL.Query()
	q := keySelector{Name: query.Get("name"), Username: query.Get("username"), Realm: query.Get("realm_name"), Owner: query.Get("owner") == "true"}
	if id := query.Get("id"); id != "" {
		q.IDs = []string{id}
	}
	keys, problem := s.selectKeys(r, q, security+"api_key/get")
	if problem != nil {
		return *problem
	}
	if query.Get("active_only") == "true" {
		keys = slices.DeleteFunc(keys, func(k *apiKey) bool { return !k.live() })
	}
	status := http.StatusOK
	if len(keys) == 0 && q.IDs != nil {
		status = http.StatusNotFound
	}
	shown := []apiKey{}
	for _, key := range keys {
		view := *key
		if !s.since(8, 5) {
			view.Descriptors = nil
		}
		shown = append(shown, view)
	}
	return respond(status, map[string][]apiKey{"api_keys": shown})
}

func (s *Server) invalidateKeys(r request) reply {
	body, err := decode[struct {
		keySelector

		ID string `json:"id"`
	}](r.body)
	q := body.keySelector
	if body.ID != "" {
		q.IDs = []string{body.ID}
	}
	switch {
	case err != nil:
		return unparsable(err)
	case body.IDs != nil && !s.since(7, 10):
		return refuse(http.StatusBadRequest, "x_content_parse_exception", "[invalidate_api_key] unknown field [ids]")
	case body.ID != "" && s.since(8, 0):
		return refuse(http.StatusBadRequest, "x_content_parse_exception", "[invalidate_api_key] unknown field [id]")
	case reflect.ValueOf(q).IsZero():
		return invalid("One of [api key id(s), api key name, username, realm name] must be specified if [owner] flag is false")
	}
	keys, problem := s.selectKeys(r, q, security+"api_key/invalidate")
	if problem != nil {
		return *problem
	}
	now, before := []string{}, []string{}
	for _, key := range keys {
		if key.Invalidated {
			before = append(before, key.ID)
			continue
		}
		key.Invalidated, key.Invalidation = true, time.Now().UnixMilli()
		now = append(now, key.ID)
	}
	return ok(struct {
		Now    []string `json:"invalidated_api_keys"`
		Before []string `json:"previously_invalidated_api_keys"`
		Errors int      `json:"error_count"`
	}{now, before, 0})
}
