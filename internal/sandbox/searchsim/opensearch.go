package searchsim

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

const (
	// writeWindow is how long a write holds its copy of a document.
	writeWindow = 10 * time.Millisecond
	maxString   = 256
)

// A document is all of the users, roles or mappings, which OpenSearch stores as one.
type document struct {
	scope, path string
	// get returns an entity in the form that a PUT takes, or nil.
	get    func(s *Server, name string) ([]byte, origin)
	put    func(s *Server, name string, body []byte) *reply
	remove func(s *Server, name string)
}

func openSearchRoutes() []route {
	all := []route{
		{methods: "GET POST", path: openSearchAPI + "/authinfo", scope: Authenticate, handle: (*Server).authInfo},
		{methods: "GET", path: openSearchAPI + "/api/account", scope: Authenticate, handle: (*Server).authInfo},
		{methods: "PUT", path: openSearchAPI + "/api/account", scope: Users, handle: (*Server).changeOwnPassword},
		{methods: "GET POST", path: openSearchAPI + "/health", scope: Info, handle: func(*Server, request) reply {
			return reply{status: http.StatusOK, body: []byte(`{"message":null,"mode":"strict","status":"UP"}`)}
		}},
	}
	for _, d := range []document{
		{Users, "internalusers", (*Server).getOpenUser, (*Server).putOpenUser, func(s *Server, name string) { delete(s.users, name) }},
		{Roles, "roles", (*Server).getOpenRole, (*Server).putOpenRole, func(s *Server, name string) { delete(s.roles, name) }},
		{Mappings, "rolesmapping", (*Server).getMapping, (*Server).putMapping, func(s *Server, name string) { delete(s.mappings, name) }},
	} {
		all = append(all, route{methods: "GET", path: openSearchAPI + "/api/" + d.path, scope: d.scope, handle: d.serve})
		all = append(all, route{methods: "GET PUT PATCH DELETE", path: openSearchAPI + "/api/" + d.path + "/{name}", scope: d.scope, handle: d.serve})
	}
	return all
}

func (s *Server) seedOpenSearch() {
	f := strings.Fields
	maps.Copy(s.roles, map[string]*role{
		"all_access":               newRole(builtIn, f("*"), f("*"), "*"),
		"security_rest_api_access": newRole(builtIn, nil, nil),
		"kibana_user":              newRole(builtIn, f("cluster_composite_ops"), f(".kibana*"), "read", "index", "manage"),
		"kibana_server":            newRole(builtIn, f("cluster_monitor cluster_composite_ops"), f(".kibana*"), "indices_all"),
		"own_index":                newRole(builtIn, f("cluster_composite_ops"), nil),
		"logstash":                 newRole(builtIn, f("cluster_monitor cluster_composite_ops"), f("logstash-* *beat*"), "crud", "create_index"),
		"readall":                  newRole(builtIn, f("cluster_composite_ops_ro"), f("*"), "read"),
		"readall_and_monitor":      newRole(builtIn, f("cluster_monitor cluster_composite_ops_ro"), f("*"), "read"),
		"manage_snapshots":         newRole(builtIn, f("manage_snapshots"), f("*"), "indices:data/write/index", "indices:admin/create"),
	})
	s.admin = "admin"
	s.users[s.admin] = &user{origin: builtIn, password: newSecret(), backendRoles: f("admin")}
	s.users["kibanaserver"] = &user{origin: builtIn, password: newSecret()}
	s.mappings["all_access"] = &mapping{origin: byHand, BackendRoles: f("admin")}
	s.mappings["kibana_server"] = &mapping{origin: builtIn, Users: f("kibanaserver")}
}

// outcome is the security plugin's own shape, for success and failure alike.
func outcome(status int, format string, args ...any) reply {
	name := strings.ToUpper(strings.ReplaceAll(http.StatusText(status), " ", "_"))
	return respond(status, map[string]string{"status": name, "message": fmt.Sprintf(format, args...)})
}

// rejected is the shape of its validation errors.
func rejected(format string, args ...any) *reply {
	return new(respond(http.StatusBadRequest, map[string]string{"status": "error", "reason": fmt.Sprintf(format, args...)}))
}

func (d document) serve(s *Server, r request) reply {
	if !slices.Contains(r.caller.roleNames, "all_access") && !slices.Contains(r.caller.roleNames, "security_rest_api_access") {
		return outcome(http.StatusForbidden, "No permission to access REST API: User %s does not have any role privileged for admin access.", r.caller.name)
	}
	if r.name == "" {
		return d.readAll(s)
	}
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return d.read(s, r.name)
	}
	return s.inWindow(d.scope, func() reply { return d.write(s, r) })
}

func (d document) readAll(s *Server) reply {
	all := map[string]json.RawMessage{}
	for _, names := range []iter.Seq[string]{maps.Keys(s.users), maps.Keys(s.roles), maps.Keys(s.mappings)} {
		for name := range names {
			// Each reply adds its one key to the map.
			if one := d.read(s, name); one.status == http.StatusOK {
				_ = json.Unmarshal(one.body, &all)
			}
		}
	}
	return ok(all)
}

// inWindow fails a write if another one to the same document lands first.
func (s *Server) inWindow(scope string, write func() reply) reply {
	seen := s.revisions[scope]
	s.mu.Unlock()
	time.Sleep(writeWindow)
	s.mu.Lock()
	if now := s.revisions[scope]; now != seen {
		return outcome(http.StatusConflict, "[%s]: version conflict, required seqNo [%d], current document has seqNo [%d]", scope, seen, now)
	}
	answer := write()
	if answer.status < http.StatusMultipleChoices {
		s.revisions[scope]++
	}
	return answer
}

func (d document) read(s *Server, name string) reply {
	entity, from := d.get(s, name)
	if entity == nil {
		return outcome(http.StatusNotFound, "Resource '%s' not found.", name)
	}
	fields := must(decode[map[string]json.RawMessage](entity))
	for flag, set := range map[string]bool{"reserved": from == builtIn, "hidden": false, "static": from == builtIn && d.scope == Roles} {
		fields[flag] = must(json.Marshal(set))
	}
	return ok(map[string]map[string]json.RawMessage{name: fields})
}

func (d document) write(s *Server, r request) reply {
	old, from := d.get(s, r.name)
	body := r.body
	switch {
	case len(r.name) > maxString:
		return *rejected("name exceeds the maximum length of %d characters", maxString)
	case old == nil && r.Method != http.MethodPut:
		return outcome(http.StatusNotFound, "Resource '%s' not found.", r.name)
	case from == builtIn:
		return outcome(http.StatusForbidden, "Resource '%s' is reserved.", r.name)
	case r.Method == http.MethodDelete:
		d.remove(s, r.name)
		return outcome(http.StatusOK, "'%s' deleted.", r.name)
	case r.Method == http.MethodPatch:
		patch, err := jsonpatch.DecodePatch(r.body)
		if err == nil {
			body, err = patch.Apply(old)
		}
		if err != nil {
			return outcome(http.StatusBadRequest, "%v", err)
		}
	}
	if problem := d.put(s, r.name, body); problem != nil {
		return *problem
	}
	if old == nil {
		return outcome(http.StatusCreated, "'%s' created.", r.name)
	}
	return outcome(http.StatusOK, "'%s' updated.", r.name)
}

// decodeEntity applies the checks that all of the plugin's bodies share.
func decodeEntity[T any](body []byte) (T, *reply) {
	entity, err := decode[T](body)
	if err != nil {
		return entity, rejected("Invalid configuration: %v", err)
	}
	tokens := json.NewDecoder(strings.NewReader(string(body)))
	for {
		token, err := tokens.Token()
		if err != nil {
			return entity, nil
		}
		if token == nil {
			return entity, rejected("Wrong datatype: `null` is not allowed")
		}
		if text, isText := token.(string); isText && len(text) > maxString {
			return entity, rejected("a value exceeds the maximum length of %d characters", maxString)
		}
	}
}

func (s *Server) authInfo(r request) reply {
	c := r.caller
	return ok(struct {
		Name         string          `json:"user_name"`
		Roles        []string        `json:"roles"`
		BackendRoles []string        `json:"backend_roles"`
		Attributes   []string        `json:"custom_attribute_names"`
		Tenants      map[string]bool `json:"tenants"`
	}{
		c.name, list(slices.Sorted(slices.Values(c.roleNames))), list(c.user.backendRoles),
		list(slices.Sorted(maps.Keys(c.user.attributes))), map[string]bool{c.name: true},
	})
}
