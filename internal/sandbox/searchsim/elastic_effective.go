package searchsim

import (
	"encoding/json"
	"slices"
)

// effectivePrivileges answers with all that the caller's roles allow, those from roles.yml included.
func (s *Server) effectivePrivileges(r request) reply {
	var all elasticRole
	for _, role := range slices.Concat(r.caller.rights...) {
		all.Cluster = append(all.Cluster, role.elastic.Cluster...)
		all.Indices = append(all.Indices, role.elastic.Indices...)
		all.Applications = append(all.Applications, role.elastic.Applications...)
		all.RunAs = append(all.RunAs, role.elastic.RunAs...)
	}
	return ok(struct {
		Cluster      []string          `json:"cluster"`
		Global       []json.RawMessage `json:"global"`
		Indices      []elasticIndices  `json:"indices"`
		Applications []application     `json:"applications"`
		RunAs        []string          `json:"run_as"`
	}{list(all.Cluster), []json.RawMessage{}, list(all.Indices), list(all.Applications), list(all.RunAs)})
}
