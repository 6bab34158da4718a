package association

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

func TestPrivilege(t *testing.T) {
	on := func(privileges ...string) *v1alpha1.Rights { return &v1alpha1.Rights{Cluster: privileges} }
	for name, tc := range map[string]struct {
		privilege        privilege
		inStatus, inSpec *v1alpha1.Rights
		leftOver         bool
		rights           *v1alpha1.Rights
	}{
		"NeverPrivileged":      {privilege{oldCredentials: true, usersDiffer: true}, nil, on("own"), false, nil},
		"NewlyPrivileged":      {privilege{inSpec: true, oldCredentials: true}, nil, on("new"), false, on("new")},
		"OldKeyExists":         {privilege{inStatus: true, oldCredentials: true}, on("old"), on("own"), true, on("old")},
		"RoleNotYetRepaired":   {privilege{inSpec: true, inStatus: true, usersDiffer: true}, on("old"), on("new"), true, on("old", "new")},
		"OldKeyIsGone":         {privilege{inSpec: true, inStatus: true}, on("old", "new"), on("new"), false, on("new")},
		"OldRightsUngrantable": {privilege{inSpec: true, inStatus: true, oldCredentials: true}, nil, on("new"), true, nil},
		"FoundAfterARestore":   {privilege{inSpec: true, onCluster: true, oldCredentials: true}, nil, on("new"), true, nil},
		"NothingLeft":          {privilege{inStatus: true}, on("old"), on("own"), false, nil},
	} {
		if got := tc.privilege.leftOver(); got != tc.leftOver {
			t.Errorf("%s: leftOver is %t", name, got)
		}
		if diff := cmp.Diff(tc.rights, tc.privilege.rights(tc.inStatus, tc.inSpec)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestPrivilegedEntry(t *testing.T) {
	key := func(stamp rotation.Stamp) entry {
		return entry{backend: &keys{}, Credential: rotation.Credential{Stamp: stamp}}
	}
	user := func(rights security.Rights, roles ...string) entry {
		live := map[int]security.User{1: {Roles: append(roles, operator.BaseName(mark))}}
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
