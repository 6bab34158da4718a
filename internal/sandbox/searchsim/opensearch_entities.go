package searchsim

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// A password must be this long and this varied, which stands in for zxcvbn.
const (
	minStrongLength   = 12
	minStrongDistinct = 8
	maxPassword       = 100
)

type openUser struct {
	Password     string            `json:"password,omitempty"`
	Hash         string            `json:"hash"`
	Roles        []string          `json:"opendistro_security_roles"`
	BackendRoles []string          `json:"backend_roles"`
	Attributes   map[string]string `json:"attributes"`
	Description  string            `json:"description,omitempty"`
}

func (s *Server) getOpenUser(name string) ([]byte, origin) {
	u := s.users[name]
	if u == nil {
		return nil, viaREST
	}
	view := openUser{Roles: list(u.roles), BackendRoles: list(u.backendRoles), Attributes: map[string]string{}, Description: u.description}
	maps.Copy(view.Attributes, u.attributes)
	return ok(view).body, u.origin
}

func (s *Server) putOpenUser(name string, data []byte) *reply {
	body, problem := decodeEntity[openUser](data)
	if problem != nil {
		return problem
	}
	u := &user{roles: body.Roles, backendRoles: body.BackendRoles, attributes: body.Attributes, description: body.Description}
	old := s.users[name]
	if old != nil {
		u.origin, u.password = old.origin, old.password
	}
	switch {
	case strings.Contains(name, ":"):
		return new(outcome(http.StatusBadRequest, "Username has restricted characters: ':'"))
	case body.Attributes["service"] == "true" && body.Password+body.Hash != "":
		return new(outcome(http.StatusBadRequest, "A password or hash cannot be provided for a service account."))
	case body.Password != "":
		u.password, problem = body.Password, checkStrength(name, body.Password)
	case body.Hash != "":
		u.password = ""
	case old == nil:
		return new(outcome(http.StatusBadRequest, "Please specify either 'hash' or 'password' when creating a new internal user."))
	}
	problem = cmp.Or(problem, s.checkGrants(body.Roles))
	if problem == nil {
		s.users[name] = u
	}
	return problem
}

func (s *Server) checkGrants(roles []string) *reply {
	for _, name := range roles {
		if s.roles[name] == nil {
			return new(outcome(http.StatusNotFound, "role '%s' not found.", name))
		}
		if m := s.mappings[name]; m != nil && m.origin == builtIn {
			return new(outcome(http.StatusForbidden, "Resource '%s' is reserved.", name))
		}
	}
	return nil
}

func checkStrength(name, password string) *reply {
	distinct := slices.Compact(slices.Sorted(slices.Values([]rune(password))))
	switch {
	case len(password) > maxPassword:
		return rejected("Password does not match minimum criteria")
	case strings.Contains(strings.ToLower(password), strings.ToLower(name)):
		return rejected("Password is similar to user name")
	case len(password) < minStrongLength || len(distinct) < minStrongDistinct:
		return rejected("Weak password")
	}
	return nil
}

func (s *Server) changeOwnPassword(r request) reply {
	body, problem := decodeEntity[struct {
		Current  string `json:"current_password"`
		Password string `json:"password"`
	}](r.body)
	u := r.caller.user
	problem = cmp.Or(problem, checkStrength(r.caller.name, body.Password))
	switch {
	case problem != nil:
		return *problem
	case u.origin == builtIn:
		return outcome(http.StatusForbidden, "Resource '%s' is reserved.", r.caller.name)
	case body.Current != u.password:
		return outcome(http.StatusBadRequest, "Could not validate your current password.")
	}
	return s.inWindow(Users, func() reply {
		u.password = body.Password
		return outcome(http.StatusOK, "'%s' updated.", r.caller.name)
	})
}

type openRole struct {
	Cluster     []string      `json:"cluster_permissions"`
	Indices     []openIndices `json:"index_permissions"`
	Tenants     []openTenants `json:"tenant_permissions"`
	Description string        `json:"description,omitempty"`
}

type openIndices struct {
	Patterns []string `json:"index_patterns"`
	Actions  []string `json:"allowed_actions"`
	DLS      string   `json:"dls,omitempty"`
	FLS      []string `json:"fls"`
	Masked   []string `json:"masked_fields"`
}

type openTenants struct {
	Patterns []string `json:"tenant_patterns,omitempty"`
	Actions  []string `json:"allowed_actions,omitempty"`
}

func (s *Server) getOpenRole(name string) ([]byte, origin) {
	r := s.roles[name]
	if r == nil {
		return nil, viaREST
	}
	view := openRole{list(r.open.Cluster), []openIndices{}, list(r.open.Tenants), r.open.Description}
	for _, i := range r.open.Indices {
		view.Indices = append(view.Indices, openIndices{list(i.Patterns), list(i.Actions), i.DLS, list(i.FLS), list(i.Masked)})
	}
	return ok(view).body, r.origin
}

func (s *Server) putOpenRole(name string, data []byte) *reply {
	body, problem := decodeEntity[openRole](data)
	if problem == nil {
		s.roles[name] = &role{origin: cmp.Or(s.roles[name], &role{}).origin, open: body}
	}
	return problem
}

type mapping struct {
	origin `json:"-"`

	Users           []string `json:"users"`
	BackendRoles    []string `json:"backend_roles"`
	AndBackendRoles []string `json:"and_backend_roles"`
	Hosts           []string `json:"hosts"`
	Description     string   `json:"description,omitempty"`
}

func (m *mapping) covers(name string, backendRoles []string) bool {
	hasAnyRole := slices.ContainsFunc(backendRoles, func(held string) bool { return matchesAny(m.BackendRoles, held) })
	lacksNeededRole := slices.ContainsFunc(m.AndBackendRoles, func(needed string) bool { return !slices.Contains(backendRoles, needed) })
	hasAllRoles := len(m.AndBackendRoles) > 0 && !lacksNeededRole
	return matchesAny(m.Users, name) || matchesAny(m.Hosts, "127.0.0.1") || hasAnyRole || hasAllRoles
}

func (s *Server) getMapping(name string) ([]byte, origin) {
	m := s.mappings[name]
	if m == nil {
		return nil, viaREST
	}
	return must(json.Marshal(mapping{m.origin, list(m.Users), list(m.BackendRoles), list(m.AndBackendRoles), list(m.Hosts), m.Description})), m.origin
}

func (s *Server) putMapping(name string, data []byte) *reply {
	m, problem := decodeEntity[mapping](data)
	switch {
	case problem != nil:
		return problem
	case m.Users == nil && m.BackendRoles == nil && m.AndBackendRoles == nil && m.Hosts == nil:
		return rejected("Invalid configuration: specify one of users, backend_roles, and_backend_roles, hosts")
	case s.roles[name] == nil:
		return new(outcome(http.StatusNotFound, "role '%s' not found.", name))
	}
	m.origin = cmp.Or(s.mappings[name], &mapping{}).origin
	s.mappings[name] = &m
	return nil
}
