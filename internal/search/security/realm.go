package security

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Rights are what a role or an API key allows, in an engine's own privilege names.
type Rights struct {
	Cluster      []string            `json:"cluster,omitempty"`
	Indices      []IndexRights       `json:"indices,omitempty"`
	Applications []ApplicationRights `json:"applications,omitempty"`
}

// IndexRights are rights on the indices that match any pattern.
type IndexRights struct {
	Patterns   []string `json:"names"`
	Privileges []string `json:"privileges"`
	// Restricted lets the patterns match Elasticsearch's system indices.
	Restricted bool `json:"allow_restricted_indices,omitempty"`
}

// ApplicationRights are rights within Kibana.
type ApplicationRights struct {
	Application string   `json:"application"`
	Privileges  []string `json:"privileges"`
	Resources   []string `json:"resources"`
}

// String is the same for rights that differ only in their order, which servers do not keep.
func (r Rights) String() string {
	sorted := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	var parts []string
	if len(r.Cluster) > 0 {
		parts = append(parts, fmt.Sprintf("%q on the cluster", sorted(r.Cluster)))
	}
	for _, i := range r.Indices {
		part := fmt.Sprintf("%q on %q", sorted(i.Privileges), sorted(i.Patterns))
		if i.Restricted {
			part += " with allow_restricted_indices"
		}
		parts = append(parts, part)
	}
	for _, a := range r.Applications {
		parts = append(parts, fmt.Sprintf("%q on %q of %q", sorted(a.Privileges), sorted(a.Resources), a.Application))
	}
	if len(parts) == 0 {
		return "no rights"
	}
	return strings.Join(sorted(parts), " and ")
}

// A Role is a set of rights, with a free-form note.
type Role struct {
	Rights

	Note string
	// Extras name the other fields that are set, and that widen or narrow the rights. A write removes them.
	Extras []string
}

// String names the rights and the extras.
func (r Role) String() string {
	return strings.Join(append([]string{r.Rights.String()}, r.Extras...), " and ")
}

// setFields returns the sorted names of those fields whose JSON is neither absent nor empty.
func setFields(fields ...map[string]json.RawMessage) []string {
	names := sets.New[string]()
	for _, some := range fields {
		for name, value := range some {
			compact := strings.Join(strings.Fields(string(value)), "")
			if !slices.Contains([]string{"", "null", `""`, "[]", "{}"}, compact) {
				names.Insert(name)
			}
		}
	}
	return sets.List(names)
}

// Marks are what the caller stores with a credential. Their keys are a stored format.
type Marks struct {
	Owner Text `json:"appstack_owner,omitempty"`
	Stamp Text `json:"appstack_stamp,omitempty"`
}

// Text is a string in free-form metadata, where anyone may have put any value.
type Text string

// UnmarshalJSON treats any value but a string as empty.
func (t *Text) UnmarshalJSON(value []byte) error {
	_ = json.Unmarshal(value, (*string)(t))
	return nil
}

// A User logs in with a password.
type User struct {
	Marks

	Roles    []string
	Disabled bool
	// BackendRoles can be mapped to more roles on OpenSearch. A write removes them.
	BackendRoles []string
}

// A Realm is an engine's users and roles. Reads return nil for what does not exist,
// writes replace the whole object, and deletions of what is gone succeed.
type Realm interface {
	Role(ctx context.Context, name string) (*Role, error)
	PutRole(ctx context.Context, name string, role Role) error
	DeleteRole(ctx context.Context, name string) error

	User(ctx context.Context, name string) (*User, error)
	// PutUser keeps the user's password if given none.
	PutUser(ctx context.Context, name string, user User, password string) error
	DeleteUser(ctx context.Context, name string) error

	// Users returns the marks of every user, by name. RoleNames lists every role.
	Users(ctx context.Context) (map[string]Marks, error)
	RoleNames(ctx context.Context) ([]string, error)
	// Accepts reports whether the server authenticates a login.
	Accepts(ctx context.Context, login Login) (bool, error)
	// UnknownRoles returns those of a user's roles that the server does not have. names are all of its roles.
	UnknownRoles(ctx context.Context, login Login, names []string) ([]string, error)
}

// byName is the reply to a read of a user or a role. If there is none, the engines answer 404.
type byName[T any] map[string]T

func (b byName[T]) fromEngine() bool { return len(b) > 0 }

// read returns the user or the role at a collection's path, converted, or nil if there is none.
func read[T, R any](ctx context.Context, c *Client, noun, path, name string, convert func(T) R) (*R, error) {
	all := collection[*R]{name: path, list: func(ctx context.Context) (map[string]*R, error) {
		return list(ctx, c, noun, path, func(value T) *R { return new(convert(value)) })
	}}
	return readOrReuse(ctx, c, all, name, func(ctx context.Context) (*R, error) {
		r := request{what: "read the " + noun, method: http.MethodGet, path: path + "/" + url.PathEscape(name)}
		found, err := call[byName[T]](ctx, c, r)
		if found == nil {
			return nil, err
		}
		value, ok := (*found)[name]
		if !ok {
			return nil, c.foreignReply(r)
		}
		return new(convert(value)), nil
	})
}
