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
	return listUsers(ctx, e.Client, elasticAPI+"user", func(u listedUser) Marks { return u.Metadata })
}

// RoleNames implements Realm.
func (e Elastic) RoleNames(ctx context.Context) ([]string, error) {
	return listRoles(ctx, e.Client, elasticAPI+"role")
}

// Users implements Realm.
func (o OpenSearch) Users(ctx context.Context) (map[string]Marks, error) {
	return listUsers(ctx, o.Client, openSearchAPI+"internalusers", func(u listedUser) Marks { return u.Attributes })
}

// RoleNames implements Realm.
func (o OpenSearch) RoleNames(ctx context.Context) ([]string, error) {
	return listRoles(ctx, o.Client, openSearchAPI+"roles")
}

func listUsers(ctx context.Context, c *Client, path string, marksOf func(listedUser) Marks) (map[string]Marks, error) {
	// Every engine has built-in users and roles, so an empty list is not its own.
	all, err := call[byName[listedUser]](ctx, c, request{what: "list the users", method: http.MethodGet, path: path, alwaysExists: true})
	if err != nil {
		return nil, err
	}
	marks := map[string]Marks{}
	for name, user := range *all {
		marks[name] = marksOf(user)
	}
	return marks, nil
}

func listRoles(ctx context.Context, c *Client, path string) ([]string, error) {
	all, err := call[byName[struct{}]](ctx, c, request{what: "list the roles", method: http.MethodGet, path: path, alwaysExists: true})
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(*all)), nil
}
