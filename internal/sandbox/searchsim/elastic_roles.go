package searchsim

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
)

var serverlessRoleName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)

type elasticRole struct {
	Cluster       []string         `json:"cluster"`
	Indices       []elasticIndices `json:"indices"`
	Applications  []application    `json:"applications"`
	RunAs         []string         `json:"run_as"`
	Metadata      metadata         `json:"metadata"`
	Transient     metadata         `json:"transient_metadata"`
	Description   string           `json:"description,omitempty"`
	Global        json.RawMessage  `json:"global,omitempty"`
	RemoteIndices json.RawMessage  `json:"remote_indices,omitempty"`
	RemoteCluster json.RawMessage  `json:"remote_cluster,omitempty"`
}

type elasticIndices struct {
	Names           oneOrMore       `json:"names"`
	Privileges      []string        `json:"privileges"`
	AllowRestricted bool            `json:"allow_restricted_indices"`
	FieldSecurity   json.RawMessage `json:"field_security,omitempty"`
	Query           json.RawMessage `json:"query,omitempty"`
}

type application struct {
	Name       string   `json:"application"`
	Privileges []string `json:"privileges"`
	Resources  []string `json:"resources"`
}

// oneOrMore is a list that may be sent as a single string.
type oneOrMore []string

func (o *oneOrMore) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = []byte("[" + string(data) + "]")
	}
	return json.Unmarshal(data, (*[]string)(o))
}

// view adds what a role gains when it is read back.
func (r elasticRole) view() elasticRole {
	r.Cluster, r.Indices, r.Applications, r.RunAs = list(r.Cluster), list(r.Indices), list(r.Applications), list(r.RunAs)
	r.Transient = metadata{"enabled": json.RawMessage("true")}
	return r
}

func (r elasticRole) empty() bool {
	return len(r.Cluster)+len(r.Indices)+len(r.Applications)+len(r.RunAs)+len(r.Metadata) == 0
}

func (s *Server) checkRole(r elasticRole) *reply {
	for _, privilege := range r.Cluster {
		if !s.knows(privilege, false) {
			return new(invalid("unknown cluster privilege [%s]", privilege))
		}
	}
	for _, entry := range r.Indices {
		if problem := s.checkIndices(entry); problem != nil {
			return problem
		}
	}
	for _, entry := range r.Applications {
		if entry.Name == "" || len(entry.Privileges) == 0 || len(entry.Resources) == 0 {
			return new(invalid("application privileges need [application], [privileges] and [resources]"))
		}
	}
	return r.Metadata.check()
}

func (s *Server) checkIndices(entry elasticIndices) *reply {
	if len(entry.Names) == 0 || len(entry.Privileges) == 0 {
		return new(invalid("indices privileges need [names] and [privileges]"))
	}
	for _, privilege := range entry.Privileges {
		if !s.knows(privilege, true) {
			return new(invalid("unknown index privilege [%s]", privilege))
		}
	}
	if s.flavor != Serverless && !s.licensed && (entry.Query != nil || entry.FieldSecurity != nil) {
		return new(refuse(http.StatusForbidden, "security_exception", "current license is non-compliant for [field and document level security]"))
	}
	return nil
}

func (s *Server) getRole(r request) reply {
	shown := maps.Clone(s.roles)
	maps.DeleteFunc(shown, func(_ string, stored *role) bool { return stored.origin == inFile })
	return lookUp(shown, r.name, func(stored *role, _ string) elasticRole {
		view := stored.elastic.view()
		if stored.origin == builtIn {
			view.Metadata = metadata{"_reserved": json.RawMessage("true")}
		}
		return view
	})
}

func (s *Server) putRole(r request) reply {
	body, err := decode[elasticRole](r.body)
	old := s.roles[r.name]
	switch {
	case err != nil:
		return unparsable(err)
	case old != nil && old.origin == builtIn:
		return invalid("Role [%s] is reserved and may not be used.", r.name)
	case s.flavor == Serverless && !serverlessRoleName.MatchString(r.name):
		return invalid("role name must begin with a letter or digit and may contain only letters, digits, '_', '-' and '.'")
	}
	if problem := cmp.Or(checkName("Role", r.name), s.checkRole(body)); problem != nil {
		return *problem
	}
	// Keys hold on to the old role, so it is replaced and never changed.
	s.roles[r.name] = &role{origin: cmp.Or(old, &role{}).origin, elastic: body}
	return ok(map[string]map[string]bool{"role": {"created": old == nil}})
}

func (s *Server) deleteRole(r request) reply {
	old := s.roles[r.name]
	if old != nil && old.origin == builtIn {
		return illegal("role [%s] is reserved and cannot be deleted", r.name)
	}
	delete(s.roles, r.name)
	return found(old != nil)
}
