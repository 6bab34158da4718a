package association

import (
	"testing"

	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

func TestPrivilege(t *testing.T) {
	for name, tc := range map[string]struct {
		privilege        privilege
		dropped, remains bool
	}{
		"NeverPrivileged":    {privilege{oldCredentials: true, usersDiffer: true}, false, false},
		"InSpec":             {privilege{inSpec: true, inStatus: true}, false, true},
		"OldKeyExists":       {privilege{inStatus: true, oldCredentials: true}, true, true},
		"RoleNotYetRepaired": {privilege{inStatus: true, usersDiffer: true}, true, true},
		"FoundAfterARestore": {privilege{onCluster: true, oldCredentials: true}, true, true},
		"NothingLeft":        {privilege{inStatus: true}, true, false},
	} {
		if p := tc.privilege; p.dropped() != tc.dropped || p.remains() != tc.remains {
			t.Errorf("%s: dropped is %t, and remains is %t", name, p.dropped(), p.remains())
		}
	}
}

func TestPrivilegedEntry(t *testing.T) {
	key := func(stamp rotation.Stamp) entry {
		return entry{backend: &keys{}, Credential: rotation.Credential{Stamp: stamp}}
	}
	user := func(rights security.Rights, roles ...string) entry {
		live := map[int]security.User{1: {Roles: append(roles, baseName(mark))}}
		return entry{backend: &users{mark: mark, role: &security.Role{Rights: rights}, live: live}}
	}
	indices := func(pattern string) []security.IndexRights {
		return []security.IndexRights{{Patterns: []string{pattern}}}
	}

	for name, tc := range map[string]struct {
		entry entry
		want  bool
	}{
		"KeyOfThisSpec":         {key(rotation.Stamp{Inputs: "now"}), false},
		"OldUnprivilegedKey":    {key(rotation.Stamp{Inputs: "old", Revision: "team-a"}), false},
		"KeyOfAnotherNamespace": {key(rotation.Stamp{Inputs: "old", Revision: "team-b"}), true},
		"OldKey":                {key(rotation.Stamp{Inputs: "old"}), true},
		"UserOfOwnIndices":      {user(security.Rights{Cluster: []string{"cluster_monitor", "cluster_composite_ops"}, Indices: indices("team-a.*")}), false},
		"UserOfAllIndices":      {user(security.Rights{Indices: indices("*")}), true},
		"UserWithClusterRights": {user(security.Rights{Cluster: []string{"cluster_all"}}), true},
		"UserWithApplications":  {user(security.Rights{Applications: make([]security.ApplicationRights, 1)}), true},
		"UserWithAnotherRole":   {user(security.Rights{}, "superuser"), true},
		"Token":                 {entry{backend: &tokens{}}, true},
		"TokenBeingRevoked":     {entry{backend: &tokens{}, Credential: rotation.Credential{State: rotation.Revoking}}, false},
	} {
		if got := tc.entry.privileged("team-a", "now", operator.OpenSearch); got != tc.want {
			t.Errorf("%s: want %t, got %t", name, tc.want, got)
		}
	}
}
