package association

import (
	"context"
	"slices"
	"time"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/target"
)

// trackPrivilege sets status.atProvider.privileged, which makes the review ask for escalate
// until every privileged credential is gone. Once escalate has been denied for long enough,
// it has the old credentials revoked.
func (i *issuer) trackPrivilege(ctx context.Context) {
	status := &i.mg.Status.AtProvider
	isOld := func(e entry) bool { return e.Stamp.Inputs != i.digest }
	isPrivileged := func(e entry) bool { return e.privileged(i.mg.Namespace, i.digest, i.server.Engine) }
	// A restore brings back no status, so the credentials themselves must tell.
	maybeRestored := i.savedStatus.ID == "" && i.mayCrossNamespaces()
	p := privilege{
		inSpec:         operator.Privileged(i.want, i.mg.Namespace),
		inStatus:       status.Privileged,
		onCluster:      maybeRestored && slices.ContainsFunc(i.entries, isPrivileged),
		oldCredentials: slices.ContainsFunc(i.entries, isOld),
		usersDiffer:    i.users() != nil && len(i.users().drift()) > 0,
	}
	status.Privileged = p.remains()

	if p.dropped() && i.request.Access.RevokeOldCredential {
		for n, e := range i.entries {
			// This cuts the overlap short. Otherwise the unprivileged successor would be revoked too.
			if isOld(e) && e.ID != i.published.Record.Published && e.State != rotation.Revoking {
				i.entries[n].State = rotation.Failed
			}
		}
	}
	if status.Privileged != i.savedStatus.Privileged || i.checkStatusSaved() != nil {
		// The next reconcile continues from the saved status, and a status write does not trigger one.
		scope.From(ctx).NeedsStatus = true
		scope.From(ctx).RequeueAfter(time.Millisecond)
	}
}

// privilege is what decides whether an Association needs escalate.
type privilege struct {
	// inSpec, inStatus and onCluster say where a privileged credential shows.
	inSpec, inStatus, onCluster bool
	// oldCredentials says that a credential from an earlier spec still exists.
	oldCredentials bool
	// usersDiffer says that the users or their role do not match the spec yet.
	usersDiffer bool
}

// dropped reports whether the spec no longer asks for the privilege that the Association had.
func (p privilege) dropped() bool { return !p.inSpec && (p.inStatus || p.onCluster) }

// remains reports whether the Association wants a privileged credential, or may still have one.
func (p privilege) remains() bool {
	leftovers := p.oldCredentials || p.usersDiffer
	return p.inSpec || (p.dropped() && leftovers)
}

// mayCrossNamespaces reports whether the credentials may be on a cluster of another namespace.
func (i *issuer) mayCrossNamespaces() bool {
	return target.Key(i.mg).Namespace != i.mg.Namespace || i.mg.Status.AtProvider.Elasticsearch != ""
}

// checkStatusSaved returns a wait until the status that later reviews depend on is saved.
// Otherwise the consumer could make that write fail, and keep what is issued meanwhile.
func (i *issuer) checkStatusSaved() error {
	status := i.mg.Status.AtProvider
	newlyPrivileged := status.Privileged && !i.savedStatus.Privileged
	unsaved := newlyPrivileged || status.Elasticsearch != i.savedStatus.Elasticsearch
	if unsaved && i.mayCrossNamespaces() && operator.IsIssued(i.want.Type) {
		return fault.Waitingf("waiting for the status to be saved before the credential is made")
	}
	return nil
}

// revisionOf returns the revision in a new credential's stamp, which is a stored format.
// An unprivileged API key has the Association's namespace there.
func revisionOf(c v1alpha1.Credential, namespace string) string {
	if c.Type != v1alpha1.CredentialAPIKey || operator.Privileged(c, namespace) {
		return ""
	}
	return namespace
}

// privileged reports whether a credential on the cluster needs escalate. digest is that of
// an unprivileged spec. A key from another spec is privileged unless its stamp says otherwise.
func (e *entry) privileged(namespace, digest string, engine operator.Engine) bool {
	if e.State == rotation.Failed || e.State == rotation.Revoking {
		return false
	}
	switch b := e.backend.(type) {
	case *keys:
		return e.Stamp.Inputs != digest && e.Stamp.Revision != namespace
	case *users:
		return operator.Privileged(b.grantedRights(engine), namespace)
	default:
		return true
	}
}

// grantedRights returns the users' rights as a spec would ask for them. It has only the
// details that operator.Privileged reads.
func (u *users) grantedRights(engine operator.Engine) v1alpha1.Credential {
	c := v1alpha1.Credential{Type: v1alpha1.CredentialUser}
	for _, user := range u.live {
		c.Roles = append(c.Roles, user.Roles...)
	}
	c.Roles = slices.DeleteFunc(c.Roles, func(role string) bool { return role == baseName(u.mark) })
	if u.role == nil {
		return c
	}
	// Translate adds these cluster privileges to an unprivileged spec.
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
