package searchsim

import (
	"regexp"
	"slices"
	"strings"
)

// restrictedIndices are those of Elasticsearch that a role reaches only with allow_restricted_indices.
var restrictedIndices = []string{".security*", ".kibana*", ".fleet-*", ".apm-agent-configuration", ".apm-source-map"}

// has reports whether each layer of c's rights has a role that passes a test.
func (c *caller) has(test func(*role) bool) bool {
	return !slices.ContainsFunc(c.rights, func(layer []*role) bool { return !slices.ContainsFunc(layer, test) })
}

// allows reports whether c may take an action on an index, or on the cluster if index is empty.
func (s *Server) allows(c *caller, action, index string) bool {
	return c.has(func(r *role) bool { return s.grants(s.privileges(r, index), action, index != "") })
}

// allowsAcrossIndices reports whether c may begin an action that names its indices later, as a bulk request does.
// OpenSearch wants a cluster permission for that, and Elasticsearch the privilege on any index.
func (s *Server) allowsAcrossIndices(c *caller, action string) bool {
	if s.isOpenSearch() {
		return s.allows(c, action, "")
	}
	return c.has(func(r *role) bool {
		return slices.ContainsFunc(r.elastic.Indices, func(entry elasticIndices) bool { return s.grants(entry.Privileges, action, true) })
	})
}

func (s *Server) grants(privileges []string, action string, onIndex bool) bool {
	return slices.ContainsFunc(privileges, func(privilege string) bool { return matchesAny(s.actions(privilege, onIndex), action) })
}

// holds reports whether c may do all that a privilege allows on an index, or on the cluster if index is empty.
func (s *Server) holds(c *caller, privilege, index string) bool {
	for _, pattern := range s.actions(privilege, index != "") {
		for _, action := range examples(pattern) {
			if !s.allows(c, action, index) {
				return false
			}
		}
	}
	return true
}

// holdsOnPattern reports whether c holds a privilege on every index that a pattern can match.
// A wildcard leaves the restricted indices out unless they are asked for.
func (s *Server) holdsOnPattern(c *caller, privilege, pattern string, withRestricted bool) bool {
	indices := examples(pattern)
	switch {
	case withRestricted:
		for _, restricted := range restrictedIndices {
			outside := func(index string) bool { return !matches(pattern, index) }
			indices = append(indices, slices.DeleteFunc(examples(restricted), outside)...)
		}
	case hasWildcard(pattern):
		indices = slices.DeleteFunc(indices, func(index string) bool { return matchesAny(restrictedIndices, index) })
	}
	lacks := func(index string) bool { return !s.holds(c, privilege, index) }
	return len(indices) > 0 && !slices.ContainsFunc(indices, lacks)
}

func (s *Server) privileges(r *role, index string) []string {
	var held []string
	switch {
	case s.isOpenSearch() && index == "":
		return r.open.Cluster
	case index == "":
		return r.elastic.Cluster
	case s.isOpenSearch():
		for _, entry := range r.open.Indices {
			if matchesAny(entry.Patterns, index) {
				held = append(held, entry.Actions...)
			}
		}
	default:
		for _, entry := range r.elastic.Indices {
			if matchesAny(entry.Names, index) && (entry.AllowRestricted || !matchesAny(restrictedIndices, index)) {
				held = append(held, entry.Privileges...)
			}
		}
	}
	return held
}

// examples returns names that stand for all that a pattern matches, where Elasticsearch compares automata. No role
// spells out the character that fills the wildcards, so only a wildcard that is as wide matches it.
// A regular expression stands for itself.
func examples(pattern string) []string {
	if isRegexp(pattern) || !hasWildcard(pattern) {
		return []string{pattern}
	}
	long := strings.NewReplacer("?", "#", "*", strings.Repeat("#", 32)).Replace(pattern)
	names := []string{long}
	if shortest := strings.NewReplacer("?", "#", "*", "").Replace(pattern); shortest != "" {
		names = append(names, shortest)
	}
	return names
}

func hasWildcard(pattern string) bool { return strings.ContainsAny(pattern, "*?") }

func isRegexp(pattern string) bool {
	return len(pattern) > 1 && strings.HasPrefix(pattern, "/") && strings.HasSuffix(pattern, "/")
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, name) })
}

var wildcards = strings.NewReplacer(`\*`, ".*", `\?`, ".")

// matches knows wildcards and, between slashes, regular expressions.
func matches(pattern, name string) bool {
	prefix, open := strings.CutSuffix(pattern, "*")
	var expression string
	switch {
	case pattern == name:
		return true
	case isRegexp(pattern):
		expression = pattern[1 : len(pattern)-1]
	case hasWildcard(prefix):
		expression = wildcards.Replace(regexp.QuoteMeta(pattern))
	default:
		// Most patterns are prefixes, and compiling one is slow.
		return open && strings.HasPrefix(name, prefix)
	}
	matched, _ := regexp.MatchString("^(?:"+expression+")$", name)
	return matched
}
