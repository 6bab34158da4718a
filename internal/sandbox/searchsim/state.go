package searchsim

import (
	"maps"
	"slices"
)

// An origin says where a user, role or mapping came from.
type origin int

const (
	viaREST origin = iota
	byHand
	builtIn
	// inFile is for a role of roles.yml, which Elasticsearch's API does not show.
	inFile
)

func (o origin) madeViaREST() bool { return o == viaREST }

type user struct {
	origin

	// password is empty for a user who was given a hash, and so cannot log in.
	password string
	roles    []string
	disabled bool

	email, fullName *string
	metadata        metadata

	backendRoles []string
	attributes   map[string]string
	description  string
}

// A role is held in the form of the server's own engine.
type role struct {
	origin

	elastic elasticRole
	open    openRole
}

// Admin returns the built-in administrator's name and current password.
func (s *Server) Admin() (username, password string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.admin, s.users[s.admin].password
}

// SetAdmin replaces the built-in administrator.
func (s *Server) SetAdmin(username, password string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	admin := s.users[s.admin]
	delete(s.users, s.admin)
	s.admin, s.users[username], admin.password = username, admin, password
}

// AdminAPIKey returns an encoded key with all rights, or "" if the flavor has no keys.
func (s *Server) AdminAPIKey() string {
	if !s.isElastic() {
		return ""
	}
	return s.adminKey.encoded()
}

// AddUser adds a user as if by hand. The name of a built-in role among the privileges,
// such as security_rest_api_access, grants that role.
func (s *Server) AddUser(name, password string, clusterPrivileges ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := name + "_privileges"
	u := &user{origin: byHand, password: password, roles: []string{own}}
	var cluster []string
	for _, privilege := range clusterPrivileges {
		if r := s.roles[privilege]; r != nil && r.origin == builtIn {
			u.roles = append(u.roles, privilege)
		} else {
			cluster = append(cluster, privilege)
		}
	}
	s.users[name], s.roles[own] = u, newRole(byHand, cluster, nil)
}

// AddRole adds, as if by hand, a role that may read the indices.
func (s *Server) AddRole(name string, indexPatterns ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.roles[name] = newRole(byHand, nil, indexPatterns, "read")
}

// AddFileRole is AddRole for a role of roles.yml.
func (s *Server) AddFileRole(name string, indexPatterns ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.roles[name] = newRole(inFile, nil, indexPatterns, "read")
}

func newRole(from origin, cluster, patterns []string, privileges ...string) *role {
	r := &role{origin: from, elastic: elasticRole{Cluster: cluster}, open: openRole{Cluster: cluster}}
	if len(patterns) > 0 {
		r.elastic.Indices = []elasticIndices{{Names: patterns, Privileges: privileges}}
		r.open.Indices = []openIndices{{Patterns: patterns, Actions: privileges}}
	}
	return r
}

// SetPassword changes a user's password behind the client's back. The user must exist.
func (s *Server) SetPassword(user, password string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users[user] == nil {
		panic("searchsim: there is no user " + user)
	}
	s.users[user].password = password
}

// ClearMetadata removes the metadata or attributes of the user of that name, or of the key of that ID.
func (s *Server) ClearMetadata(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if u := s.users[id]; u != nil {
		u.metadata, u.attributes = metadata{}, nil
	}
	if key := s.keys[id]; key != nil {
		key.Metadata = metadata{}
	}
}

// ForgetUsers drops the users that were made through the REST API.
func (s *Server) ForgetUsers() {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.users, func(_ string, u *user) bool { return u.madeViaREST() })
}

// ForgetRoles drops the roles and mappings that were made through the REST API.
func (s *Server) ForgetRoles() {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.roles, func(_ string, r *role) bool { return r.madeViaREST() })
	maps.DeleteFunc(s.mappings, func(_ string, m *mapping) bool { return m.madeViaREST() })
}

// Conflicts returns how many requests were answered with 409.
func (s *Server) Conflicts() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.conflicts
}

// Users returns the users that were made through the REST API.
func (s *Server) Users() []string { return sorted(s, s.users, (*user).madeViaREST) }

// Roles returns the roles that were made through the REST API.
func (s *Server) Roles() []string { return sorted(s, s.roles, (*role).madeViaREST) }

// APIKeys returns the IDs of the keys that are neither invalidated nor expired.
func (s *Server) APIKeys() []string { return sorted(s, s.keys, (*apiKey).live) }

// APIKeyName returns the name that a key was made under, or "" if there is no such key.
func (s *Server) APIKeyName(id string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if key := s.keys[id]; key != nil {
		return key.Name
	}
	return ""
}

// Tokens returns the service tokens, as "elastic/kibana/<name>".
func (s *Server) Tokens() []string { return sorted(s, s.tokens, func(string) bool { return true }) }

// Left returns Users, Roles, APIKeys and Tokens together.
func (s *Server) Left() []string {
	return slices.Sorted(slices.Values(slices.Concat(s.Users(), s.Roles(), s.APIKeys(), s.Tokens())))
}

func sorted[T any](s *Server, all map[string]T, keep func(T) bool) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var names []string
	for name, item := range all {
		if keep(item) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
