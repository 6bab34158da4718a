package security

import (
	"context"
	"maps"
	"net/http"
	"slices"
)

// A listedUser has the marks where either engine keeps them.
type listedUser struct {
	Metadata   Marks `json:"metadata"`
	Attributes Marks `json:"attributes"`
}

// Users implements Realm.
func (e Elastic) Users(ctx context.Context) (map[string]Marks, error) {
	return list(ctx, e.Client, "user", elasticAPI+"user", func(u listedUser) Marks { return u.Metadata })
}

// RoleNames implements Realm.
func (e Elastic) RoleNames(ctx context.Context) ([]string, error) {
	return listRoles(ctx, e.Client, elasticAPI+"role")
}

// Users implements Realm.
func (o OpenSearch) Users(ctx context.Context) (map[string]Marks, error) {
	return list(ctx, o.Client, "user", openSearchAPI+"internalusers", func(u listedUser) Marks { return u.Attributes })
}

// RoleNames implements Realm.
func (o OpenSearch) RoleNames(ctx context.Context) ([]string, error) {
	return listRoles(ctx, o.Client, openSearchAPI+"roles")
}

// list returns all users or all roles, converted.
func list[T, R any](ctx context.Context, c *Client, noun, path string, convert func(T) R) (map[string]R, error) {
	// Every engine has built-in users and roles, so an empty list is not its own.
	all, err := call[byName[T]](ctx, c, request{what: "list the " + noun + "s", method: http.MethodGet, path: path, alwaysExists: true})
	if err != nil {
		return nil, err
	}
	converted := make(map[string]R, len(*all))
	for name, value := range *all {
		converted[name] = convert(value)
	}
	return converted, nil
}

func listRoles(ctx context.Context, c *Client, path string) ([]string, error) {
	all, err := list(ctx, c, "role", path, func(role struct{}) struct{} { return role })
	return slices.Sorted(maps.Keys(all)), err
}
