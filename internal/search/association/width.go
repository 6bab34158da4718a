package association

import (
	"slices"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// crosses reports whether the credentials may lie in another namespace.
func (i *issuer) crosses() bool {
	return targetKey(i.mg).Namespace != i.mg.Namespace || i.mg.Status.AtProvider.Elasticsearch != ""
}

// share returns the namespace whose share of the cluster a new key stays within, if there is
// one. A key's stamp keeps it as its revision, which is a stored format.
func (i *issuer) share() string {
	if i.want.Type != v1alpha1.CredentialAPIKey || operator.Privileged(i.want, i.mg.Namespace) {
		return ""
	}
	return i.mg.Namespace
}

// wide reports whether a credential would need escalate, while the spec does not. It goes
// by what the cluster holds. A key of an earlier spec that does not say counts as wide.
func (i *issuer) wide(e entry) bool {
	if e.State == rotation.Failed || e.State == rotation.Revoking {
		return false
	}
	switch m := e.minter.(type) {
	case *keys:
		return e.Stamp.Inputs != i.digest && e.Stamp.Revision != i.mg.Namespace
	case *users:
		return operator.Privileged(m.granted(i.server.offer.Engine), i.mg.Namespace)
	default:
		return true
	}
}

// granted returns the users' rights as a spec would ask for them, but for the privileges on indices.
func (u *users) granted(engine operator.Engine) v1alpha1.Credential {
	c := v1alpha1.Credential{Type: v1alpha1.CredentialUser}
	for _, user := range u.live {
		c.Roles = append(c.Roles, slices.DeleteFunc(slices.Clone(user.Roles), func(role string) bool { return role == stem(u.mark) })...)
	}
	if u.role == nil {
		return c
	}
	implied := operator.Translate(v1alpha1.Credential{
		Cluster: v1alpha1.Names{v1alpha1.PrivilegeMonitor},
		Indices: []v1alpha1.IndexRights{{Privileges: []v1alpha1.IndexPrivilege{v1alpha1.PrivilegeRead, v1alpha1.PrivilegeWrite}}},
	}, engine).Cluster
	c.Cluster = slices.DeleteFunc(slices.Clone(u.role.Cluster), func(p string) bool { return slices.Contains(implied, p) })
	for _, rights := range u.role.Indices {
		c.Indices = append(c.Indices, v1alpha1.IndexRights{Patterns: rights.Patterns})
	}
	c.Applications = make([]v1alpha1.ApplicationRights, len(u.role.Applications))
	return c
}
