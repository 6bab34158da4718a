package security

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
)

// Elastic is Elasticsearch's security API.
type Elastic struct{ *Client }

// As returns the API with another login.
func (e Elastic) As(login Login) Elastic { return Elastic{e.as(login)} }

type roleMetadata struct {
	Note Text `json:"appstack"`
}

// An elasticRole is a role, or an API key's descriptor, as it is read.
type elasticRole struct {
	Cluster []string `json:"cluster"`
	Indices []struct {
		IndexRights

		Query         json.RawMessage `json:"query"`
		FieldSecurity json.RawMessage `json:"field_security"`
	} `json:"indices"`
	Applications  []ApplicationRights `json:"applications"`
	Metadata      roleMetadata        `json:"metadata"`
	RunAs         json.RawMessage     `json:"run_as"`
	Global        json.RawMessage     `json:"global"`
	RemoteIndices json.RawMessage     `json:"remote_indices"`
	RemoteCluster json.RawMessage     `json:"remote_cluster"`
	Restriction   json.RawMessage     `json:"restriction"`
}

func (r elasticRole) role() Role {
	role := Role{Rights: Rights{Cluster: r.Cluster, Applications: r.Applications}, Note: string(r.Metadata.Note)}
	extras := []map[string]json.RawMessage{
		{"run_as": r.RunAs, "global": r.Global, "remote_indices": r.RemoteIndices, "remote_cluster": r.RemoteCluster, "restriction": r.Restriction},
	}
	for _, i := range r.Indices {
		role.Indices = append(role.Indices, i.IndexRights)
		extras = append(extras, map[string]json.RawMessage{"query": i.Query, "field_security": i.FieldSecurity})
	}
	role.Extras = setFields(extras...)
	return role
}

type elasticUser struct {
	Password string   `json:"password,omitempty"`
	Roles    []string `json:"roles"`
	Enabled  bool     `json:"enabled"`
	Metadata Marks    `json:"metadata"`
}

func elasticPath(collection, name string) string {
	return "/_security/" + collection + "/" + url.PathEscape(name)
}

// Role implements Realm.
func (e Elastic) Role(ctx context.Context, name string) (*Role, error) {
	return read(ctx, e.Client, "role", elasticAPI+"role", name, elasticRole.role)
}

// PutRole implements Realm.
func (e Elastic) PutRole(ctx context.Context, name string, role Role) error {
	body := struct {
		Rights

		Metadata roleMetadata `json:"metadata"`
	}{role.Rights, roleMetadata{Note: Text(role.Note)}}
	return e.do(ctx, request{what: "write the role", method: http.MethodPut, path: elasticPath("role", name), body: encode(body)})
}

// DeleteRole implements Realm.
func (e Elastic) DeleteRole(ctx context.Context, name string) error {
	return e.do(ctx, request{what: "delete the role", method: http.MethodDelete, path: elasticPath("role", name)})
}

// User implements Realm.
func (e Elastic) User(ctx context.Context, name string) (*User, error) {
	return read(ctx, e.Client, "user", elasticAPI+"user", name, func(u elasticUser) User { return User{Marks: u.Metadata, Roles: u.Roles, Disabled: !u.Enabled} })
}

// PutUser implements Realm.
func (e Elastic) PutUser(ctx context.Context, name string, user User, password string) error {
	body := encode(elasticUser{Password: password, Roles: user.Roles, Enabled: !user.Disabled, Metadata: user.Marks})
	return e.do(ctx, request{what: "write the user", method: http.MethodPut, path: elasticPath("user", name), body: body, secret: password})
}

// DeleteUser implements Realm.
func (e Elastic) DeleteUser(ctx context.Context, name string) error {
	return e.do(ctx, request{what: "delete the user", method: http.MethodDelete, path: elasticPath("user", name)})
}

// Accepts implements Realm, for keys and tokens too.
func (e Elastic) Accepts(ctx context.Context, login Login) (bool, error) {
	return e.accepts(ctx, authenticatePath, login)
}
