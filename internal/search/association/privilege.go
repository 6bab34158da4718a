package association

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/target"
)

// trackPrivilege sets status.atProvider.privileged and privilegedRights. They make the review
// ask for a grant or for escalate until every credential that needs it is gone. Once that has
// been denied for long enough, it has the old credentials revoked.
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
		usersDiffer:    i.usersMayDiffer(),
	}
	status.Privileged = p.inSpec || p.leftOver()
	status.PrivilegedRights = p.rights(i.savedStatus.PrivilegedRights, i.grantableRights())

	if p.leftOver() && i.request.Access.RevokeOldCredential {
		for n, e := range i.entries {
			// This cuts the overlap short. Otherwise the unprivileged successor would be revoked too.
			if isOld(e) && e.ID != i.published.Record.Published && e.State != rotation.Revoking {
				i.entries[n].State = rotation.Failed
			}
		}
	}
	changed := status.Privileged != i.savedStatus.Privileged || !equality.Semantic.DeepEqual(status.PrivilegedRights, i.savedStatus.PrivilegedRights)
	if changed || i.checkStatusSaved() != nil {
		// The next reconcile continues from the saved status, and a status write does not trigger one.
		scope.From(ctx).NeedsStatus = true
		scope.From(ctx).RequeueAfter(time.Millisecond)
	}
}

// usersMayDiffer is true for users that cannot be compared with the spec, as when the target does not offer that.
func (i *issuer) usersMayDiffer() bool {
	if u := i.users(); u != nil {
		return len(u.drift()) > 0
	}
	return slices.ContainsFunc(i.entries, func(e entry) bool { return operator.TypeOf(e.ID) == v1alpha1.CredentialUser })
}

// privilege is what decides whether an Association needs more than the verb use.
type privilege struct {
	// inSpec, inStatus and onCluster say where a privileged credential shows.
	inSpec, inStatus, onCluster bool
	// oldCredentials says that a credential from an earlier spec still exists.
	oldCredentials bool
	// usersDiffer says that the users or their role do not match the spec yet.
	usersDiffer bool
}

// leftOver reports whether a privileged credential from an earlier spec may still exist.
func (p privilege) leftOver() bool {
	wasPrivileged := p.inStatus || p.onCluster
	return wasPrivileged && (p.oldCredentials || p.usersDiffer)
}

// rights returns those of all privileged credentials, from the status's and the spec's. Nil
// stands for rights that no grant can lend, or that are not known, as after a restore.
func (p privilege) rights(inStatus, inSpec *v1alpha1.Rights) *v1alpha1.Rights {
	switch {
	case p.inSpec && p.leftOver():
		return operator.Union(inStatus, inSpec)
	case p.inSpec:
		return inSpec
	case p.leftOver():
		return inStatus
	default:
		return nil
	}
}

// grantableRights returns the wanted rights, if the target can have a grant for them.
func (i *issuer) grantableRights() *v1alpha1.Rights {
	hasGrants := i.mg.Spec.ForProvider.TargetRef.Kind == v1alpha1.TargetSearchCluster
	if !hasGrants || !i.mayCrossNamespaces() {
		return nil
	}
	return operator.GrantableRights(i.want)
}

// mayHaveOtherPrivileges reports whether the status has privileges that the spec does not explain.
func (i *issuer) mayHaveOtherPrivileges() bool {
	status := i.mg.Status.AtProvider
	explained := operator.Privileged(i.want, i.mg.Namespace) && equality.Semantic.DeepEqual(status.PrivilegedRights, i.grantableRights())
	return status.Privileged && !explained
}

// mayCrossNamespaces reports whether the credentials may be on a cluster of another namespace.
func (i *issuer) mayCrossNamespaces() bool {
	return target.Key(i.mg).Namespace != i.mg.Namespace || i.mg.Status.AtProvider.Elasticsearch != ""
}

// checkStatusSaved returns a wait until the status that later reviews depend on is saved.
// Otherwise the consumer could make that write fail, and keep what is issued meanwhile.
func (i *issuer) checkStatusSaved() error {
	status := i.mg.Status.AtProvider
	savedRights := i.savedStatus.PrivilegedRights
	widened := !i.savedStatus.Privileged || !equality.Semantic.DeepEqual(operator.Union(savedRights, status.PrivilegedRights), savedRights)
	newlyPrivileged := status.Privileged && widened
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

// privileged reports whether a credential on the cluster is privileged. digest is that of the
// present spec, which speaks for its own keys. A key from another is privileged unless its stamp says otherwise.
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
	c.Roles = slices.DeleteFunc(c.Roles, func(role string) bool { return role == operator.BaseName(u.mark) })
	if u.role == nil {
		return c
	}
	implied := operator.UnprivilegedOnCluster(engine)
	c.Cluster = slices.DeleteFunc(slices.Clone(u.role.Cluster), func(p string) bool { return slices.Contains(implied, p) })
	for _, rights := range u.role.Indices {
		c.Indices = append(c.Indices, v1alpha1.IndexRights{Patterns: rights.Patterns, Privileges: []v1alpha1.IndexPrivilege{v1alpha1.PrivilegeAll}, AllowRestrictedIndices: rights.Restricted})
	}
	c.Applications = make([]v1alpha1.ApplicationRights, len(u.role.Applications))
	return c
}
