package operator

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

// Privileged reports whether a credential would reach beyond monitoring and the
// indices that belong to a namespace.
func Privileged(c v1alpha1.Credential, namespace string) bool {
	if c.Type != v1alpha1.CredentialUser && c.Type != v1alpha1.CredentialAPIKey {
		return c.Type != v1alpha1.CredentialNone
	}
	foreign := func(pattern string) bool {
		ownPrefix := strings.HasPrefix(pattern, namespace+".") || strings.HasPrefix(pattern, namespace+"_")
		// These characters join patterns, name other clusters, or start a substitution.
		special := strings.ContainsAny(pattern, `,:|\/$`) || strings.ContainsFunc(pattern, unicode.IsSpace)
		return !ownPrefix || special
	}
	known := []v1alpha1.IndexPrivilege{v1alpha1.PrivilegeRead, v1alpha1.PrivilegeWrite, v1alpha1.PrivilegeCreateIndex, v1alpha1.PrivilegeManage}
	unknown := func(p v1alpha1.IndexPrivilege) bool { return !slices.Contains(known, p) }
	reachesBeyond := func(i v1alpha1.IndexRights) bool {
		return slices.ContainsFunc(i.Patterns, foreign) || slices.ContainsFunc(i.Privileges, unknown)
	}
	return len(c.Roles) > 0 || len(c.Applications) > 0 ||
		slices.ContainsFunc(c.Cluster, func(p string) bool { return p != v1alpha1.PrivilegeMonitor }) ||
		slices.ContainsFunc(c.Indices, reachesBeyond)
}

// Translate returns a User's or an APIKey's rights in an engine's own names. They are
// never empty, since Elasticsearch gives a key without rights all of its creator's.
func Translate(c v1alpha1.Credential, engine Engine) security.Rights {
	monitor := v1alpha1.PrivilegeMonitor
	// OpenSearch checks bulk and multi-index requests at the cluster's level first.
	composite := map[v1alpha1.IndexPrivilege]string{}
	if engine == OpenSearch {
		monitor = "cluster_monitor"
		composite[v1alpha1.PrivilegeRead] = "cluster_composite_ops_ro"
		composite[v1alpha1.PrivilegeWrite] = "cluster_composite_ops"
	}

	var r security.Rights
	for _, p := range c.Cluster {
		if p == v1alpha1.PrivilegeMonitor {
			p = monitor
		}
		r.Cluster = append(r.Cluster, p)
	}
	for _, i := range c.Indices {
		rights := security.IndexRights{Patterns: set(i.Patterns)}
		for _, p := range i.Privileges {
			rights.Privileges = append(rights.Privileges, strings.Replace(string(p), "createIndex", "create_index", 1))
			if composite[p] != "" {
				r.Cluster = append(r.Cluster, composite[p])
			}
		}
		rights.Privileges = set(rights.Privileges)
		r.Indices = append(r.Indices, rights)
	}
	for _, a := range c.Applications {
		if len(a.Resources) == 0 {
			a.Resources = []string{"*"}
		}
		r.Applications = append(r.Applications, security.ApplicationRights{Application: cmp.Or(a.Application, "kibana-.kibana"), Privileges: set(a.Privileges), Resources: set(a.Resources)})
	}
	if len(r.Cluster)+len(r.Indices)+len(r.Applications)+len(c.Roles) == 0 {
		r.Cluster = []string{monitor}
	}
	r.Cluster = set(r.Cluster)
	return r
}

func set(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
