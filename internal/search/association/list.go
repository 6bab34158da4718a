package association

import (
	"context"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/credential"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	api "github.com/providerappstack/provider-appstack/internal/search/security"
)

// spreadsWithin is how long a new credential may take to reach every node.
const spreadsWithin = 30 * time.Second

// newest is the last mint, until its credential is published. Without a value, it got no answer.
type newest struct {
	serial int
	id     string
	value  value
	at     time.Time
}

func (i *issuer) entry(id string) entry {
	if at := slices.IndexFunc(i.entries, func(e entry) bool { return e.ID == id }); at >= 0 {
		return i.entries[at]
	}
	return entry{}
}

func (i *issuer) List(ctx context.Context, query credential.Query) ([]rotation.Credential, error) {
	if i.minters == nil || i.stale || query.Final {
		i.held, i.stale, i.entries, i.minters = query.Published, false, nil, map[slot]minter{}
		list := i.list
		if query.Final {
			list = i.listToEnd
		}
		if err := list(ctx); err != nil {
			i.stale = true
			return nil, err
		}
	}
	all := make([]rotation.Credential, len(i.entries))
	for at, e := range i.entries {
		all[at] = e.Credential
	}
	return all, nil
}

// expected reports whether there is a reason to think that credentials of a type exist.
func (i *issuer) expected(t v1alpha1.CredentialType) bool {
	ids := append(i.held.Record.IDs(), i.mg.Status.AtProvider.ID)
	return minted(t) && (t == i.want.Type && i.refusal == nil || slices.ContainsFunc(ids, func(id string) bool { return typeOf(id) == t }))
}

func (i *issuer) expectsAny() bool { return slices.ContainsFunc(mintedTypes(), i.expected) }

func (i *issuer) list(ctx context.Context) error {
	shown, asked := &i.mg.Status.AtProvider, operator.Privileged(i.want, i.mg.Namespace)
	// The record is the referrer's to edit, so it cannot prove that the wide ones are gone.
	narrowed := shown.Privileged && !asked
	if i.expectsAny() || narrowed {
		if err := i.connect(ctx); err != nil {
			return err
		}
		if err := i.gatherLeftovers(ctx, narrowed); err != nil {
			return err
		}
	}
	for at := range i.entries {
		if err := i.judge(ctx, &i.entries[at]); err != nil {
			return err
		}
	}
	if i.target == nil {
		return nil
	}
	// A restore brings back no status, and what exists must then tell.
	narrowed = narrowed || !asked && i.stored.ID == "" && i.crosses() && slices.ContainsFunc(i.entries, i.wide)
	dated := false
	for at, e := range i.entries {
		if e.Stamp.Inputs == i.digest {
			continue
		}
		// Cutting its overlap short spares the narrow successor from being withdrawn with it.
		if dated = true; narrowed && i.access.RevokeOldCredential && e.ID != i.held.Record.Published && e.State != rotation.Revoking {
			i.entries[at].State = rotation.Failed
		}
	}
	shown.Privileged = asked || narrowed && (dated || i.users() != nil && len(i.users().compare()) > 0)
	if shown.Privileged != i.stored.Privileged || i.unrecorded() != nil {
		// The next pass goes on from the saved status, which wakes no one.
		scope.From(ctx).NeedsStatus = true
		scope.From(ctx).RequeueAfter(time.Millisecond)
	}
	if !minted(i.want.Type) && i.refusal == nil {
		i.entries = append(i.entries, i.unminted())
	}
	return nil
}

// listToEnd looks for every type, whatever the spec and the record say by now.
func (i *issuer) listToEnd(ctx context.Context) error {
	var err error
	if i.server, err = i.holder(ctx); err == nil {
		err = i.gather(ctx, true, true)
	}
	switch {
	case err == nil || !meta.WasDeleted(i.mg):
		return err
	case lifecycle.Unbound(i.mg) || !i.expectsAny():
		// Nothing was minted, so a target that is broken need not be mended first.
		return nil
	case i.cfg.Denied != nil:
		log.FromContext(ctx).Info("Cannot end the credentials of a resource without access", "cause", err.Error())
		return fault.Waitingf("waiting for the target to be reachable, to revoke the credentials")
	default:
		return err
	}
}

func (i *issuer) connect(ctx context.Context) (err error) {
	switch t := i.target; {
	case i.server != nil:
	case t == nil:
		i.server, err = i.holder(ctx)
	case t.cluster != nil:
		i.server, err = i.administer(ctx, t.cluster)
	default:
		i.server = t.server
	}
	return err
}

// gatherLeftovers looks at every type while there is no status. After a restore, nothing
// says which types an earlier spec has left behind.
func (i *issuer) gatherLeftovers(ctx context.Context, all bool) error {
	sweep := i.stored.ID == "" && !i.state.swept
	err := i.gather(ctx, all || sweep, false)
	if err == nil && sweep && i.server != nil && len(i.entries) == 0 {
		i.state.swept = true
	}
	return err
}

// gather lists the expected types, or all that the server has.
func (i *issuer) gather(ctx context.Context, all, final bool) error {
	if i.server == nil {
		return nil
	}
	for _, t := range (operator.Offer{Engine: i.server.offer.Engine}).Types() {
		if !minted(t) || !all && !i.expected(t) {
			continue
		}
		for _, mark := range i.claim.Marks() {
			m := i.minter(slot{t, mark}, all, final)
			entries, err := m.list(ctx)
			if !i.expected(t) && api.IsUnsupported(err) || (final || t != i.want.Type) && api.IsSecurityDisabled(err) {
				continue
			}
			if err != nil {
				return err
			}
			i.minters[slot{t, mark}] = m
			for _, e := range entries {
				if e.ID, e.minter, e.mark = idOf(t, e.ID), m, mark; mark != i.claim.Mark {
					e.Stamp.Inputs = outdated
				}
				i.entries = append(i.entries, e)
			}
		}
	}
	return nil
}

// judge finds out whether a credential that cannot be read back is in hand, and works.
func (i *issuer) judge(ctx context.Context, e *entry) error {
	last, published := &i.state.newest, e.ID == i.held.Record.Published
	switch {
	case e.State != rotation.Lost:
		return nil
	case published:
		if e.value = i.heldValue(); last.id == e.ID && e.value != nil {
			*last = newest{}
		}
	case last.id == e.ID && last.value != nil:
		e.value = last.value
	case last.value == nil && last.serial == e.Stamp.Serial && e.mark == i.claim.Mark:
		// No one has ever seen it, so it needs no overlap.
		e.State, e.Stamp.Inputs = rotation.Failed, outdated
	}
	if e.value == nil {
		return nil
	}
	works, err := i.server.realm().Accepts(ctx, e.value.login())
	switch u := i.users(); {
	case works || err != nil:
		e.State = rotation.Ready
	case published && u != nil && e.minter == minter(u):
		e.State, e.Problem = rotation.Ready, "the cluster does not accept the published password"
		u.lockedOut = true
	case published:
	case i.env.Clock.Since(last.at) < spreadsWithin:
		e.State = rotation.Pending
	default:
		e.State, e.Problem = rotation.Failed, "the cluster made a credential, and then did not accept it"
	}
	return err
}

// heldValue returns the published credential, unless the Secret has lost it or was edited.
func (i *issuer) heldValue() value {
	v := value{}
	for _, key := range keysOf(typeOf(i.held.Record.Published)) {
		v[key] = i.held.Data[key]
	}
	if !i.held.Intact(canonical(v)) {
		return nil
	}
	return v
}

// unminted returns what None or PassThrough publishes.
func (i *issuer) unminted() entry {
	e := entry{mark: i.claim.Mark, Credential: rotation.Credential{ID: string(i.want.Type), State: rotation.Ready, Static: true}}
	if e.Stamp = (rotation.Stamp{Serial: i.held.Record.Serial, Inputs: i.digest}); e.ID != i.held.Record.Published {
		for _, other := range i.entries {
			e.Stamp.Serial = max(e.Stamp.Serial, other.Stamp.Serial)
		}
		e.Stamp.Serial++
	}
	switch d := i.target.described; {
	case i.want.Type == v1alpha1.CredentialNone:
	case d.APIKey != "":
		e.value = value{operator.KeyAPIKey: []byte(d.APIKey)}
	case d.Username != "":
		e.value = password(d.Username, d.Password)
	default:
		e.unreadable = fault.Invalidf("the target's Secret has no login to pass through; add username and password or api-key, or set credential.type to None")
	}
	return e
}
