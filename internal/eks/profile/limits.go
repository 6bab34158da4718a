package profile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/glob"
)

// Limits are what a config lends to the profiles of one namespace.
type Limits struct {
	// Config names the config.
	Config    string
	AWS       *v1alpha1.AWS
	Namespace string
}

// Violations describes each of the settings that the config does not allow.
func (l Limits) Violations(s Settings) []string {
	var all []string
	if cluster := s.Region + "/" + s.Cluster; !glob.Allows(l.AWS.AllowedClusters, cluster) {
		all = append(all, fmt.Sprintf("cluster %s is not among the allowedClusters %s", cluster, glob.List(l.AWS.AllowedClusters)))
	}
	if s.Role != "" && !glob.Allows(l.AWS.AllowedRoles, s.Role) {
		all = append(all, fmt.Sprintf("role %s is not among the allowedRoles %s", s.Role, glob.List(l.AWS.AllowedRoles)))
	}
	// A namespace with a wildcard differs too, and could match others.
	foreign := slices.ContainsFunc(s.Selectors, func(selector Selector) bool { return selector.Namespace != l.Namespace })
	if foreign && l.AWS.Selectors == v1alpha1.SelectorsOwnNamespace {
		all = append(all, fmt.Sprintf("selectors is OwnNamespace, so every selector must have the namespace %q", l.Namespace))
	}
	return all
}

// Check returns an error unless the config allows the settings, or exemption is for them.
func (l Limits) Check(s Settings, exemption string) error {
	violations := l.Violations(s)
	if len(violations) == 0 || exemption == l.Exemption(s) {
		return nil
	}
	return fault.Invalidf("%s does not allow this profile: %s; change the spec, or ask for the limit to be widened", l.Config, strings.Join(violations, "; "))
}

// Exemption returns what lets a profile that runs be made again, or "" if it needs none. It
// holds for one config, since a tenant's own endpoint can claim that anything runs.
func (l Limits) Exemption(s Settings) string {
	if len(l.Violations(s)) == 0 {
		return ""
	}
	return owner.Digest(l.Config, s.Region, s.Cluster, s.Role, selectorSet(s.Selectors))
}

// Warnings describes the limits that a profile which runs is outside of.
func (l Limits) Warnings(s Settings) []string {
	var warnings []string
	for _, violation := range l.Violations(s) {
		warnings = append(warnings, fmt.Sprintf("%s no longer allows such a profile, though this one is kept: %s", l.Config, violation))
	}
	return warnings
}
