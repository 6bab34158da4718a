package searchsim

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

func elasticRoutes() []route {
	const credential = "/service/{namespace}/{service}/credential"
	all := []route{
		{"GET", "/_authenticate", Authenticate, (*Server).whoAmI, "", "", false},
		{"GET POST", "/user/_has_privileges", Authenticate, (*Server).hasPrivileges, "", "", false},
		{"GET", "/user/_privileges", Authenticate, (*Server).effectivePrivileges, "", "", true},
		{"GET", "/user", Users, (*Server).getUser, "user/get", "with_profile_uid", true},
		{"GET", "/user/{name}", Users, (*Server).getUser, "user/get", "with_profile_uid", true},
		{"PUT POST", "/user/{name}", Users, (*Server).putUser, "user/put", "refresh", true},
		{"DELETE", "/user/{name}", Users, (*Server).deleteUser, "user/delete", "refresh", true},
		{"PUT POST", "/user/{name}/_password", Users, (*Server).changePassword, "", "refresh", true},
		{"GET", "/role", Roles, (*Server).getRole, "role/get", "", false},
		{"GET", "/role/{name}", Roles, (*Server).getRole, "role/get", "", false},
		{"PUT POST", "/role/{name}", Roles, (*Server).putRole, "role/put", "refresh", false},
		{"DELETE", "/role/{name}", Roles, (*Server).deleteRole, "role/delete", "refresh", false},
		{"GET", "/api_key", Keys, (*Server).getKeys, "", "id name owner realm_name username with_limited_by active_only with_profile_uid", false},
		{"PUT POST", "/api_key", Keys, (*Server).createKey, "api_key/create", "refresh", false},
		{"DELETE", "/api_key", Keys, (*Server).invalidateKeys, "", "", false},
		{"POST", "/api_key/grant", Keys, (*Server).grantKey, "api_key/grant", "", true},
		{"PUT", "/api_key/{name}", Keys, (*Server).updateKey, "api_key/update", "", false},
		{"GET", credential, Tokens, (*Server).listTokens, "service_account/credential/get", "", true},
		{"PUT POST", credential + "/token/{name}", Tokens, (*Server).createToken, "service_account/token/create", "refresh", false},
		{"DELETE", credential + "/token/{name}", Tokens, (*Server).deleteToken, "service_account/token/delete", "refresh", false},
	}
	for i := range all {
		all[i].path = elasticAPI + all[i].path
		if all[i].action != "" {
			all[i].action = security + all[i].action
		}
	}
	return all
}

func (s *Server) seedElastic() {
	f := strings.Fields
	maps.Copy(s.roles, map[string]*role{
		"superuser":               newRole(builtIn, f("all"), f("*"), "all"),
		"kibana_system":           newRole(builtIn, f("monitor manage_index_templates manage_own_api_key grant_api_key"), f(".kibana*"), "all"),
		"kibana_admin":            newRole(builtIn, nil, nil),
		"ingest_admin":            newRole(builtIn, f("manage_index_templates manage_pipeline"), nil),
		"beats_admin":             newRole(builtIn, nil, f(".management-beats"), "all"),
		"beats_system":            newRole(builtIn, f("monitor"), f(".monitoring-beats-*"), "create_index", "create"),
		"apm_system":              newRole(builtIn, f("monitor"), f(".monitoring-beats-*"), "create_index", "create_doc"),
		"logstash_system":         newRole(builtIn, f("monitor"), nil),
		"monitoring_user":         newRole(builtIn, f("cluster:monitor/main"), f(".monitoring-*"), "read"),
		"remote_monitoring_agent": newRole(builtIn, f("monitor manage_index_templates"), f(".monitoring-* metricbeat-*"), "index", "create_index"),
		"viewer":                  newRole(builtIn, nil, f("/[^.].*/"), "read", "view_index_metadata"),
		"editor":                  newRole(builtIn, nil, f("/[^.].*/"), "read", "view_index_metadata"),
	})
	s.roles["superuser"].elastic.Applications = []application{{"*", f("*"), f("*")}}
	// Since 8.0 even a superuser only reads the restricted indices.
	s.roles["superuser"].elastic.Indices = append(s.roles["superuser"].elastic.Indices,
		elasticIndices{Names: f("*"), Privileges: f("monitor read view_index_metadata"), AllowRestricted: true})
	s.roles["kibana_admin"].elastic.Applications = []application{{"kibana-.kibana", f("all"), f("*")}}
	s.roles["kibana_system"].elastic.Indices[0].AllowRestricted = true

	for _, name := range f("kibana kibana_system logstash_system beats_system apm_system remote_monitoring_user") {
		s.users[name] = &user{origin: builtIn, roles: []string{name}}
	}
	s.admin = "elastic"
	s.users[s.admin] = &user{origin: builtIn, password: newSecret(), roles: f("superuser")}
	s.adminKey = &apiKey{
		ID: rand.Text(), Name: "admin", Username: s.admin, Realm: "reserved",
		secret: newSecret(), limitedBy: [][]*role{{s.roles["superuser"]}},
	}
}

// metadata holds values of any type, and is never written as null.
type metadata map[string]json.RawMessage

func (m metadata) MarshalJSON() ([]byte, error) {
	if m == nil {
		return []byte("{}"), nil
	}
	return json.Marshal(map[string]json.RawMessage(m))
}

func (m metadata) check() *reply {
	for key := range m {
		if strings.HasPrefix(key, "_") {
			return new(invalid("metadata keys may not start with [_]"))
		}
	}
	return nil
}

type realm struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func (s *Server) whoAmI(r request) reply {
	c := r.caller
	from := realm{c.realm, strings.TrimPrefix(c.realm, "default_")}
	answer := struct {
		userView

		Realm       realm             `json:"authentication_realm"`
		LookupRealm realm             `json:"lookup_realm"`
		Type        string            `json:"authentication_type"`
		Key         map[string]string `json:"api_key,omitempty"`
		Token       *realm            `json:"token,omitempty"`
	}{userView: (&user{}).view(c.name), Type: "realm"}
	switch {
	case c.key != nil:
		from = realm{"_es_api_key", "_es_api_key"}
		answer.Type, answer.Key = "api_key", map[string]string{"id": c.key.ID, "name": c.key.Name}
		if s.flavor == Serverless {
			answer.Key["managed_by"] = "elasticsearch"
		}
	case c.token != "":
		answer.Type, answer.Token = "token", &realm{c.token, "_service_account_index"}
	default:
		answer.userView = c.user.view(c.name)
	}
	answer.Realm, answer.LookupRealm = from, from
	return ok(answer)
}

type decisions = map[string]bool

func (s *Server) hasPrivileges(r request) reply {
	asked, err := decode[struct {
		Cluster     []string         `json:"cluster"`
		Index       []elasticIndices `json:"index"`
		Application []application    `json:"application"`
	}](r.body)
	if err != nil {
		return unparsable(err)
	}
	if problem := s.checkRole(elasticRole{Cluster: asked.Cluster, Indices: asked.Index, Applications: asked.Application}); problem != nil {
		return *problem
	}
	all := true
	decide := func(privileges []string, holds func(string) bool) decisions {
		result := decisions{}
		for _, privilege := range privileges {
			result[privilege] = holds(privilege)
			all = all && result[privilege]
		}
		return result
	}
	cluster := decide(asked.Cluster, func(p string) bool { return s.holds(r.caller, p, "") })
	indices, applications := map[string]decisions{}, map[string]map[string]decisions{}
	for _, entry := range asked.Index {
		for _, index := range entry.Names {
			indices[index] = decide(entry.Privileges, func(p string) bool { return s.holdsOnPattern(r.caller, p, index, entry.AllowRestricted) })
		}
	}
	for _, entry := range asked.Application {
		applications[entry.Name] = map[string]decisions{}
		for _, resource := range entry.Resources {
			applications[entry.Name][resource] = decide(entry.Privileges, func(p string) bool { return r.caller.mayUse(entry.Name, resource, p) })
		}
	}
	return ok(struct {
		Username    string                          `json:"username"`
		All         bool                            `json:"has_all_requested"`
		Cluster     decisions                       `json:"cluster"`
		Index       map[string]decisions            `json:"index"`
		Application map[string]map[string]decisions `json:"application"`
	}{r.caller.name, all, cluster, indices, applications})
}

func (c *caller) mayUse(name, resource, privilege string) bool {
	grants := func(r *role) bool {
		return slices.ContainsFunc(r.elastic.Applications, func(a application) bool {
			return matchesAny([]string{a.Name}, name) && matchesAny(a.Resources, resource) && matchesAny(a.Privileges, privilege)
		})
	}
	return c.has(grants)
}
