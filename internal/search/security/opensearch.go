package security

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
)

const openSearchAPI = "/_plugins/_security/api/"

// OpenSearch is the API of OpenSearch's security plugin.
type OpenSearch struct{ *Client }

type openSearchRole struct {
	Cluster     []string          `json:"cluster_permissions,omitempty"`
	Indices     []openSearchIndex `json:"index_permissions,omitempty"`
	Description string            `json:"description"`
	Tenants     json.RawMessage   `json:"tenant_permissions,omitempty"`
}

func (r openSearchRole) role() Role {
	role := Role{Rights: Rights{Cluster: r.Cluster}, Note: r.Description}
	extras := []map[string]json.RawMessage{{"tenant_permissions": r.Tenants}}
	for _, i := range r.Indices {
		role.Indices = append(role.Indices, IndexRights{Patterns: i.Patterns, Privileges: i.Privileges})
		extras = append(extras, map[string]json.RawMessage{"dls": i.DLS, "fls": i.FLS, "masked_fields": i.MaskedFields})
	}
	role.Extras = setFields(extras...)
	return role
}

type openSearchIndex struct {
	Patterns     []string        `json:"index_patterns"`
	Privileges   []string        `json:"allowed_actions"`
	DLS          json.RawMessage `json:"dls,omitempty"`
	FLS          json.RawMessage `json:"fls,omitempty"`
	MaskedFields json.RawMessage `json:"masked_fields,omitempty"`
}

type openSearchUser struct {
	Password     string   `json:"password,omitempty"`
	Roles        []string `json:"opendistro_security_roles"`
	Attributes   Marks    `json:"attributes"`
	BackendRoles []string `json:"backend_roles"`
}

func openSearchPath(collection, name string) string {
	return openSearchAPI + collection + "/" + url.PathEscape(name)
}

// write sends one request at a time to a document, because OpenSearch stores all users in one document
// and all roles in another. It retries after a conflict with another writer.
func (o OpenSearch) write(ctx context.Context, document *semaphore.Weighted, r request) error {
	if err := document.Acquire(ctx, 1); err != nil {
		return errors.Errorf("cannot %s at %s: no reply came in time", r.what, o.url)
	}
	defer document.Release(1)
	isConflict := func(err error) bool { return statusOf(err) == http.StatusConflict }
	return retry.OnError(wait.Backoff{Steps: 4, Duration: 20 * time.Millisecond, Factor: 2, Jitter: 1}, isConflict, func() error { return o.do(ctx, r) })
}

// Role implements Realm.
func (o OpenSearch) Role(ctx context.Context, name string) (*Role, error) {
	return read(ctx, o.Client, "role", openSearchAPI+"roles", name, openSearchRole.role)
}

// PutRole implements Realm.
func (o OpenSearch) PutRole(ctx context.Context, name string, role Role) error {
	body := openSearchRole{Cluster: role.Cluster, Description: role.Note}
	for _, i := range role.Indices {
		body.Indices = append(body.Indices, openSearchIndex{Patterns: i.Patterns, Privileges: i.Privileges})
	}
	return o.write(ctx, o.writingRoles, request{what: "write the role", method: http.MethodPut, path: openSearchPath("roles", name), body: encode(body)})
}

// DeleteRole implements Realm.
func (o OpenSearch) DeleteRole(ctx context.Context, name string) error {
	return o.write(ctx, o.writingRoles, request{what: "delete the role", method: http.MethodDelete, path: openSearchPath("roles", name)})
}

// User implements Realm.
func (o OpenSearch) User(ctx context.Context, name string) (*User, error) {
	return read(ctx, o.Client, "user", openSearchAPI+"internalusers", name, func(u openSearchUser) User {
		return User{Marks: u.Attributes, Roles: u.Roles, BackendRoles: u.BackendRoles}
	})
}

// PutUser implements Realm.
func (o OpenSearch) PutUser(ctx context.Context, name string, user User, password string) error {
	body := encode(openSearchUser{Password: password, Roles: user.Roles, Attributes: user.Marks, BackendRoles: []string{}})
	return o.write(ctx, o.writingUsers, request{what: "write the user", method: http.MethodPut, path: openSearchPath("internalusers", name), body: body, secret: password})
}

// DeleteUser implements Realm.
func (o OpenSearch) DeleteUser(ctx context.Context, name string) error {
	return o.write(ctx, o.writingUsers, request{what: "delete the user", method: http.MethodDelete, path: openSearchPath("internalusers", name)})
}

// Accepts implements Realm.
func (o OpenSearch) Accepts(ctx context.Context, login Login) (bool, error) {
	return o.accepts(ctx, "/_plugins/_security/authinfo", login)
}
