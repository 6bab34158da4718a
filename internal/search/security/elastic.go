package security

import (
	"context"
	"net/http"
	"net/url"
)

// Elastic is Elasticsearch's security API.
type Elastic struct{ *Client }

type elasticRole struct {
	Rights

	Metadata struct {
		Note Text `json:"appstack"`
	} `json:"metadata"`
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
	return read(ctx, e.Client, "read the role", elasticPath("role", name), name, func(r elasticRole) Role { return Role{Rights: r.Rights, Note: string(r.Metadata.Note)} })
}

// PutRole implements Realm.
func (e Elastic) PutRole(ctx context.Context, name string, role Role) error {
	body := elasticRole{Rights: role.Rights}
	body.Metadata.Note = Text(role.Note)
	return e.do(ctx, request{what: "write the role", method: http.MethodPut, path: elasticPath("role", name), body: encode(body)})
}

// DeleteRole implements Realm.
func (e Elastic) DeleteRole(ctx context.Context, name string) error {
	return e.do(ctx, request{what: "delete the role", method: http.MethodDelete, path: elasticPath("role", name)})
}

// User implements Realm.
func (e Elastic) User(ctx context.Context, name string) (*User, error) {
	return read(ctx, e.Client, "read the user", elasticPath("user", name), name, func(u elasticUser) User { return User{Marks: u.Metadata, Roles: u.Roles, Disabled: !u.Enabled} })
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
