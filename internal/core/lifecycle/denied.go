package lifecycle

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// revocationPoll is the requeue delay while the external system carries out a revocation.
const revocationPoll = 5 * time.Second

// reconcileDenied takes the place of Crossplane's reconciler once a denial has outlasted its
// grace period, or a denied resource is being orphaned. It ignores the pause annotation and
// the management policies, because the consumer could use them to keep its credentials.
func (r *Reconciler[T, S]) reconcileDenied(ctx context.Context, rec *reconciliation, state *S) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()

	if rec.access.GracePeriodExpired {
		rec.mg.SetConditions(xpv2.Unavailable())
	}
	err := rec.run(ctx, stepConnect, func(ctx context.Context) error {
		if meta.WasDeleted(rec.mg) {
			return r.finalizeDenied(ctx, rec, state)
		}
		if !rec.state.revokedAll {
			rec.noteRevocation(ctx, r.revokeAll(ctx, rec, state))
		}
		return rec.access.Err
	})
	if err != nil {
		rec.mg.SetConditions(xpv2.ReconcileError(err))
		rec.hasStatus = true
		rec.result = reconcile.Result{RequeueAfter: r.env.Poll}
	}
}

// finalizeDenied removes the finalizer of a deleted resource once its credentials are
// revoked. Until then it returns what it waits for.
func (r *Reconciler[T, S]) finalizeDenied(ctx context.Context, rec *reconciliation, state *S) error {
	mg := rec.mg
	if !rec.access.GracePeriodExpired && !Unbound(mg) {
		return fault.Queuedf("waiting for access to return before the credentials are left behind; otherwise they are revoked")
	}

	switch err := r.revokeAll(ctx, rec, state); {
	case errors.As(err, new(connectError)):
		// Without a config nothing can be revoked. The resource may go if it has no credentials,
		// or if it asked to leave them.
		if !Unbound(mg) && !rec.access.Orphaning {
			rec.noteRevocation(ctx, err)
			return suggestOrphaning(mg, rec.access.Err)
		}
	case err != nil:
		return deleteError{err}
	default:
		if err := rec.state.writeInFlight.await(mg, rec.now()); err != nil {
			return err
		}
	}

	if err := awaitOtherFinalizers(mg); err != nil {
		return err
	}
	if err := rec.removeFinalizer(ctx); err != nil {
		return errors.Wrap(err, "cannot remove the finalizer")
	}
	rec.crossplaneErr = r.crossplane.recordDeletion(ctx, mg)
	return nil
}

// revokeAll revokes every credential. Once none is left, it unbinds the resource from its account.
func (r *Reconciler[T, S]) revokeAll(ctx context.Context, rec *reconciliation, state *S) error {
	if err := r.revoke(ctx, rec, state, Revoker.RevokeAll); err != nil {
		return err
	}
	unbind(rec.mg)
	if !rec.state.revokedAll {
		// A right that only an old credential needed is not needed any more, so review again soon.
		scope.From(ctx).RequeueAfter(time.Second)
	}
	rec.state.revokedAll = true
	return nil
}

// A connectError says that the provider config or its credentials cannot be used.
type connectError struct{ error }

func (e connectError) Unwrap() error { return e.error }

// A deleteError says that the credentials of a deleted resource could not be revoked.
type deleteError struct{ error }

func (e deleteError) Unwrap() error { return e.error }

// revoke calls a method of the kind's Revoker. No check of the annotations for the account or the
// mark comes first, because the consumer could make that fail by editing them.
func (r *Reconciler[T, S]) revoke(ctx context.Context, rec *reconciliation, state *S, method func(Revoker, context.Context) error) error {
	// A namespace that may no longer use its config must not keep its credentials that way.
	cfg, err := r.config(ctx, rec)
	if cfg == nil {
		return connectError{err}
	}
	external, err := r.connect(ctx, r.request(rec, cfg, state))
	if former := cfg.MovingFrom(usedConfigs(rec.mg)); former != nil {
		// The new config may lead to another account, where finding no credential proves nothing.
		sameMarks := err == nil && cfg.OwnerID == former.OwnerID
		if sameMarks && reachesCredentials(ctx, rec.state, cfg, external) {
			rec.recordMove(ctx, cfg)
		} else {
			rec.configDenied = true
			external, err = r.connect(ctx, r.request(rec, former, state))
		}
	}
	if err != nil {
		return connectError{err}
	}
	if err := checkAccountDigest(ctx, rec, external); err != nil {
		return err
	}
	revoker, ok := external.(Revoker)
	if !ok {
		return nil
	}
	return method(revoker, ctx)
}

// noteRevocation keeps a failure out of Synced, since it may describe the other namespace.
func (rec *reconciliation) noteRevocation(ctx context.Context, err error) {
	rec.revocationErr = err
	switch {
	case fault.Is(err, fault.Waiting):
		scope.From(ctx).RequeueAfter(revocationPoll)
	case err != nil:
		log.FromContext(ctx).Info("Cannot end the credentials of a resource without access", "cause", err.Error())
	}
}
