package searchsim

import (
	"encoding/base64"
	"net/http"
	"regexp"
	"strings"
)

var tokenName = regexp.MustCompile(`^[A-Za-z0-9-][A-Za-z0-9_-]{0,255}$`)

// account returns a service account's fixed rights, or nil if there is no such account.
func (s *Server) account(name string) *role {
	cluster := []string{"monitor", "manage_own_api_key"}
	switch {
	case name == "elastic/kibana" && s.flavor != Serverless:
		return s.roles["kibana_system"]
	case name == "elastic/fleet-server":
		return newRole(builtIn, cluster, []string{"logs-*", "metrics-*", "traces-*"}, "write", "create_index", "auto_configure")
	case name == "elastic/fleet-server-remote":
		return newRole(builtIn, cluster, []string{"logs-*", "metrics-*"}, "write", "create_index", "auto_configure")
	}
	return nil
}

func accountOf(r request) string { return r.PathValue("namespace") + "/" + r.PathValue("service") }

func (s *Server) checkToken(r request) *reply {
	switch {
	case !s.since(7, 13):
		return new(s.noHandler(r))
	case !tokenName.MatchString(r.name):
		return new(invalid("invalid service token name [%s]: it must have 1 to 256 letters, digits, dashes and underscores, and not begin with an underscore", r.name))
	case len(r.body) > 0:
		return new(illegal("request [%s %s] does not support having a body", r.Method, r.URL.Path))
	}
	return nil
}

func (s *Server) createToken(r request) reply {
	if problem := s.checkToken(r); problem != nil {
		return *problem
	}
	id := accountOf(r) + "/" + r.name
	switch {
	case s.account(accountOf(r)) == nil:
		return illegal("service account [%s] does not exist", accountOf(r))
	case s.tokens[id] != "":
		return refuse(http.StatusConflict, "version_conflict_engine_exception", "[service_account_token-%s]: version conflict, document already exists", id)
	}
	s.tokens[id] = newSecret()
	return ok(struct {
		Created bool              `json:"created"`
		Token   map[string]string `json:"token"`
	}{true, map[string]string{"name": r.name, "value": base64.StdEncoding.EncodeToString([]byte(tokenMagic + id + ":" + s.tokens[id]))}})
}

func (s *Server) deleteToken(r request) reply {
	if problem := s.checkToken(r); problem != nil {
		return *problem
	}
	id := accountOf(r) + "/" + r.name
	_, existed := s.tokens[id]
	delete(s.tokens, id)
	return found(existed)
}

func (s *Server) listTokens(r request) reply {
	if !s.since(7, 13) {
		return s.noHandler(r)
	}
	tokens := map[string]struct{}{}
	for id := range s.tokens {
		if name, mine := strings.CutPrefix(id, accountOf(r)+"/"); mine {
			tokens[name] = struct{}{}
		}
	}
	return ok(struct {
		Account string                    `json:"service_account"`
		Count   int                       `json:"count"`
		Tokens  map[string]struct{}       `json:"tokens"`
		Nodes   map[string]map[string]int `json:"nodes_credentials"`
	}{accountOf(r), len(tokens), tokens, map[string]map[string]int{"_nodes": {"total": 1, "successful": 1, "failed": 0}, "file_tokens": {}}})
}
