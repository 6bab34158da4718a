package operator

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// An Allowance is what a namespace may have on another's cluster without the verb escalate:
// monitor, its own indices, and what the cluster's grants lend it.
type Allowance struct{ rights v1alpha1.Rights }

// AllowanceOf returns a namespace's Allowance on a cluster with some grants.
func AllowanceOf(namespace string, grants []v1alpha1.Grant) Allowance {
	rights := v1alpha1.Rights{
		Cluster: []string{monitor},
		Indices: []v1alpha1.IndexRights{rightsOn([]string{namespace + ".*", namespace + "_*"}, v1alpha1.PrivilegeAll)},
	}
	for _, grant := range grants {
		if !appstack.MatchesNamespace(grant.Namespaces, namespace) {
			continue
		}
		for _, granted := range grant.Indices {
			lent := v1alpha1.IndexRights{Privileges: granted.Privileges, AllowRestrictedIndices: granted.AllowRestrictedIndices}
			for _, pattern := range granted.Patterns {
				lent.Patterns = append(lent.Patterns, strings.ReplaceAll(pattern, "{namespace}", namespace))
			}
			rights.Indices = append(rights.Indices, lent)
		}
		for _, name := range grant.Presets {
			lent := presetRights(name, "")
			rights = *Union(&rights, &lent)
		}
	}
	return Allowance{rights: rights}
}

// Privileged reports whether a credential asks for more than the verb use alone allows.
func Privileged(c v1alpha1.Credential, namespace string) bool {
	return !AllowanceOf(namespace, nil).Allows(c)
}

// Allows reports whether a credential needs no escalate.
func (a Allowance) Allows(c v1alpha1.Credential) bool { return a.Excess(c) == "" }

// Covers reports whether some rights need no escalate. Nil stands for rights that no grant can lend.
func (a Allowance) Covers(rights *v1alpha1.Rights) bool {
	return rights != nil && a.excessRight(*rights) == ""
}

// Excess names the first thing that a credential asks for beyond the Allowance. It returns "" if there is none.
func (a Allowance) Excess(c v1alpha1.Credential) string {
	if rights := GrantableRights(c); rights != nil {
		return a.excessRight(*rights)
	}
	return ungrantable(c)
}

func (a Allowance) excessRight(rights v1alpha1.Rights) string {
	for _, privilege := range rights.Cluster {
		if !slices.Contains(a.rights.Cluster, privilege) {
			return fmt.Sprintf("the cluster privilege %q", privilege)
		}
	}
	for _, wanted := range rights.Indices {
		for _, pattern := range wanted.Patterns {
			allowed := a.privilegesOn(pattern, wanted.AllowRestrictedIndices)
			lacking := slices.DeleteFunc(slices.Clone(wanted.Privileges), func(p v1alpha1.IndexPrivilege) bool { return holds(allowed, p) })
			if len(lacking) > 0 {
				return describeRights(v1alpha1.IndexRights{Patterns: []string{pattern}, Privileges: lacking, AllowRestrictedIndices: wanted.AllowRestrictedIndices})
			}
		}
	}
	return ""
}

// privilegesOn returns the privileges that are allowed on all indices of a pattern.
func (a Allowance) privilegesOn(pattern string, withRestricted bool) []v1alpha1.IndexPrivilege {
	var privileges []v1alpha1.IndexPrivilege
	for _, allowed := range a.rights.Indices {
		contained := slices.ContainsFunc(allowed.Patterns, func(outer string) bool { return Contains(outer, pattern) })
		if contained && (allowed.AllowRestrictedIndices || !withRestricted) {
			privileges = append(privileges, allowed.Privileges...)
		}
	}
	return privileges
}

func (a Allowance) String() string {
	parts := []string{strings.Join(a.rights.Cluster, " and ") + " on the cluster"}
	for _, rights := range a.rights.Indices {
		parts = append(parts, describeRights(rights))
	}
	return strings.Join(parts, ", ")
}

func describeRights(rights v1alpha1.IndexRights) string {
	var privileges, patterns []string
	for _, privilege := range rights.Privileges {
		privileges = append(privileges, string(privilege))
	}
	for _, pattern := range rights.Patterns {
		patterns = append(patterns, fmt.Sprintf("%q", pattern))
	}
	described := strings.Join(privileges, " and ") + " on " + strings.Join(patterns, " and ")
	if rights.AllowRestrictedIndices {
		described += " with allowRestrictedIndices"
	}
	return described
}

// GrantableRights returns the rights that a credential asks for, or nil if no grant could lend them.
func GrantableRights(c v1alpha1.Credential) *v1alpha1.Rights {
	if ungrantable(c) != "" {
		return nil
	}
	fromPreset := presetRights(c.Preset, c.IndexPrefix)
	// These need no grant, since monitor shows the same policies and pipelines in the cluster's state.
	fromPreset.Cluster = slices.DeleteFunc(fromPreset.Cluster, func(p string) bool { return p == readILM || p == readPipeline })
	return Union(&fromPreset, &v1alpha1.Rights{Cluster: c.Cluster, Indices: c.Indices})
}

// ungrantable names what a credential asks for that no grant can lend, or returns "".
func ungrantable(c v1alpha1.Credential) string {
	hasRights := c.Type == v1alpha1.CredentialUser || c.Type == v1alpha1.CredentialAPIKey
	_, knownPreset := presets[c.Preset]
	switch {
	case c.Preset != "" && !knownPreset:
		return fmt.Sprintf("the preset %q", c.Preset)
	case !hasRights && c.Type != v1alpha1.CredentialNone:
		return "the type " + string(c.Type)
	case len(c.Roles) > 0:
		return fmt.Sprintf("the role %q", c.Roles[0])
	case len(c.Applications) > 0:
		return "application privileges"
	default:
		return ""
	}
}

// Union returns the rights of a, and then those that b adds. It returns nil if either is nil.
func Union(a, b *v1alpha1.Rights) *v1alpha1.Rights {
	if a == nil || b == nil {
		return nil
	}
	return &v1alpha1.Rights{Cluster: appendNew(a.Cluster, b.Cluster), Indices: appendNew(a.Indices, b.Indices)}
}

func appendNew[T any](have, more []T) []T {
	all := slices.Clone(have)
	for _, item := range more {
		if !slices.ContainsFunc(all, func(other T) bool { return equality.Semantic.DeepEqual(item, other) }) {
			all = append(all, item)
		}
	}
	return all
}
