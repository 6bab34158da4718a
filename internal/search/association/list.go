package association

import (
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/credential"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
	"github.com/providerappstack/provider-appstack/internal/search/target"
)

type listOptions struct {
	// everything lists every type of credential, and not only the expected ones.
	everything bool
	// final says that all credentials are being revoked.
	final bool
}

// List calls the cluster once in a reconcile, and again after each write.
func (i *issuer) List(ctx context.Context, query credential.Query) ([]rotation.Credential, error) {
	// Each query with a MaxAge decides a revocation, a switch of the Secret, or the end of a deletion.
	if query.MaxAge > 0 {
		reused := i.reads.Restart()
		i.listed = i.listed && !reused
	}
	if !i.listed || query.Final {
		i.published = query.Published
		i.entries = nil
		i.own = nil
		list := i.list
		if query.Final {
			list = i.listFinal
		}
		err := list(ctx)
		if err == nil && query.ConfirmsRevocation {
			err = i.serverGone
		}
		i.listed = err == nil
		if err != nil {
			return nil, err
		}
	}
	all := make([]rotation.Credential, len(i.entries))
	for n, e := range i.entries {
		all[n] = e.Credential
	}
	return all, nil
}

func (i *issuer) entry(id string) entry {
	if n := slices.IndexFunc(i.entries, func(e entry) bool { return e.ID == id }); n >= 0 {
		return i.entries[n]
	}
	return entry{}
}

// list finds the credentials and their states. With a resolved target, it also updates
// status.atProvider.privileged, and adds the entry of None or PassThrough.
func (i *issuer) list(ctx context.Context) error {
	// The consumer can edit the record, so that cannot prove that privileged credentials are gone.
	wasPrivileged := i.mayHaveOtherPrivileges()
	// After a restore there is no status, and nothing says which types an earlier spec has left behind.
	maybeRestored := i.savedStatus.ID == "" && !i.state.noLeftovers
	if i.expectsAny() || wasPrivileged {
		if err := i.readEntries(ctx, listOptions{everything: wasPrivileged || maybeRestored}); err != nil {
			return err
		}
		if maybeRestored && i.server != nil && len(i.entries) == 0 {
			i.state.noLeftovers = true
		}
	}
	for n := range i.entries {
		if err := i.verify(ctx, &i.entries[n]); err != nil {
			return err
		}
	}
	if i.target == nil {
		if published := i.published.Record.Published; published != "" && !operator.IsIssued(operator.TypeOf(published)) {
			i.entries = append(i.entries, i.staticEntry(published))
		}
		return nil
	}
	i.trackPrivilege(ctx)
	if !operator.IsIssued(i.want.Type) && i.offered() {
		i.entries = append(i.entries, i.staticEntry(string(i.want.Type)))
	}
	return nil
}

// listFinal lists every type, whatever the spec and the record say by now.
func (i *issuer) listFinal(ctx context.Context) error {
	switch err := i.readEntries(ctx, listOptions{everything: true, final: true}); {
	case err == nil || !meta.WasDeleted(i.mg):
		return err
	case lifecycle.NothingToDelete(i.mg, err) || !i.expectsAny():
		// Nothing was issued, so the user need not fix a broken target first.
		return nil
	case i.request.Config.Denied != nil:
		// The error may describe a namespace that the consumer has no access to.
		log.FromContext(ctx).Info("Cannot end the credentials of a resource without access", "cause", err.Error())
		return fault.Waitingf("waiting for the target to be reachable, to revoke the credentials")
	default:
		return err
	}
}

// expects reports whether the spec, the record or the status suggests that credentials of a type exist.
func (i *issuer) expects(t v1alpha1.CredentialType) bool {
	mayBeOffered := i.target == nil || i.offered()
	wanted := t == i.want.Type && mayBeOffered
	known := slices.Concat(i.published.Record.IDs(), []string{i.mg.Status.AtProvider.ID}, i.retiredIDs())
	return wanted || slices.ContainsFunc(known, func(id string) bool { return operator.TypeOf(id) == t })
}

func (i *issuer) expectsAny() bool { return slices.ContainsFunc(operator.IssuedTypes(), i.expects) }

// connect finds the server, and leaves it nil if there is none.
func (i *issuer) connect(ctx context.Context) (err error) {
	switch {
	case i.server != nil:
	case i.target != nil:
		i.server, err = i.target.Admin(ctx, i.request)
	default:
		i.server, err = i.resolver.Admin(ctx, i.request)
	}
	if target.IsGone(err) {
		i.serverGone = err
		return nil
	}
	return err
}

// readEntries lists the credentials of each mark that the resource owns.
func (i *issuer) readEntries(ctx context.Context, o listOptions) error {
	if err := i.connect(ctx); err != nil || i.server == nil {
		return err
	}
	for _, t := range (operator.Offer{Engine: i.server.Engine}).Types() {
		included := o.everything || i.expects(t)
		if !operator.IsIssued(t) || !included {
			continue
		}
		for _, mark := range i.claim.Marks() {
			if err := i.readBackend(ctx, t, mark, o); err != nil {
				return err
			}
		}
	}
	return nil
}

func (i *issuer) readBackend(ctx context.Context, t v1alpha1.CredentialType, mark owner.Mark, o listOptions) error {
	b := i.newBackend(t, mark, o)
	entries, err := b.list(ctx)
	mayIssue := t == i.want.Type && !o.final
	switch {
	case security.IsUnsupported(err) && !i.expects(t):
		// The administrator need not be able to list a type that was never used.
		return nil
	case security.IsSecurityDisabled(err) && !mayIssue:
		// A cluster without security has no credentials.
		return nil
	case err != nil:
		return err
	}

	if i.isOwn(t, mark) {
		i.own = b
	}
	for _, e := range entries {
		e.ID = operator.CredentialID(t, e.ID)
		e.backend = b
		e.mark = mark
		if mark != i.claim.Mark {
			// A credential that is taken over is replaced.
			e.Stamp.Inputs = outdated
		}
		i.entries = append(i.entries, e)
	}
	return nil
}

// staticEntry stands for None or PassThrough. It is newer than every other entry, until it is published.
func (i *issuer) staticEntry(id string) entry {
	stamp := rotation.Stamp{Serial: i.published.Record.Serial, Inputs: i.digest}
	if id != i.published.Record.Published {
		for _, other := range i.entries {
			stamp.Serial = max(stamp.Serial, other.Stamp.Serial)
		}
		stamp.Serial++
	}
	passedThrough := id == string(v1alpha1.CredentialPassThrough)
	return entry{mark: i.claim.Mark, Credential: rotation.Credential{ID: id, State: rotation.Ready, Stamp: stamp, Static: true, Irrevocable: passedThrough}}
}
