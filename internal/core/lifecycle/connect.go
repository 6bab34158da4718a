package lifecycle

import (
	"cmp"
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// connectManaged is the Connect step of Crossplane's reconciler.
func (r *Reconciler[T, S]) connectManaged(ctx context.Context, rec *reconciliation, state *S) (managed.TypedExternalClient[T], error) {
	mg := rec.mg
	deleted := meta.WasDeleted(mg)
	if err := r.protect(ctx, rec, state); err != nil {
		return nil, err
	}
	if rec.access.Err != nil && !deleted {
		// A consumer without access may still revoke a credential that has leaked.
		if !Unbound(mg) {
			rec.noteRevocation(ctx, r.revoke(ctx, rec, state, Revoker.RevokeRequested))
		}
		return nil, rec.access.Err
	}

	external, err := r.connectChecked(ctx, rec, state)
	switch {
	case err == nil:
		return external, nil
	case NothingToDelete(mg, err):
		return noExternalResource[T](), nil
	case deleted:
		return nil, suggestOrphaning(mg, err)
	default:
		return nil, err
	}
}

// suggestOrphaning adds the way out to an error that may block a deletion until a person acts.
func suggestOrphaning(mg Managed, err error) error {
	switch {
	case fault.Is(err, fault.Invalid):
		return fmt.Errorf("%w (to abandon the external resource instead, leave Delete out of managementPolicies)", err)
	case Unbound(mg):
		return fmt.Errorf("%w (a restored resource may have an external resource that it has not seen yet; to go without looking, leave Delete out of managementPolicies)", err)
	default:
		return err
	}
}

func noExternalResource[T Managed]() managed.TypedExternalClient[T] {
	return managed.TypedExternalClientFns[T]{
		ObserveFn: func(context.Context, T) (managed.ExternalObservation, error) {
			return managed.ExternalObservation{}, nil
		},
		DisconnectFn: func(context.Context) error { return nil },
	}
}

// connectChecked connects the kind, and checks that the config leads to the resource's account.
func (r *Reconciler[T, S]) connectChecked(ctx context.Context, rec *reconciliation, state *S) (*externalClient[T], error) {
	cfg, err := r.config(ctx, rec)
	if err != nil {
		return nil, err
	}
	rec.config = cfg
	claim := cfg.Claim(rec.mg)
	if err := claim.CheckTakeOver(); err != nil && !meta.WasDeleted(rec.mg) {
		return nil, err
	}

	// A namespace that may only delete must learn nothing about the config, so cfg.Denied
	// replaces any other error.
	external, err := r.connect(ctx, r.request(rec, cfg, state))
	if err != nil {
		// A user may answer this by naming another config. An earlier release recorded no ownerID to check that against.
		if rec.mg.GetAnnotations()[v1alpha1.AnnotationAccount] != "" && !claim.ReadOnly {
			claim.RecordOwnerID(rec.mg)
		}
		return nil, cmp.Or(cfg.Denied, err)
	}
	account, err := checkAccount(ctx, rec.mg, cfg, external)
	if err != nil {
		return nil, cmp.Or(cfg.Denied, err)
	}
	if err := claim.CheckOwnerID(rec.mg); err != nil {
		return nil, cmp.Or(cfg.Denied, err)
	}
	return &externalClient[T]{kind: external, account: account, claim: claim, rec: rec}, nil
}

// config returns the provider config of the resource, or of its target.
func (r *Reconciler[T, S]) config(ctx context.Context, rec *reconciliation) (*config.Config, error) {
	cfg, err := r.findConfig(ctx, rec)
	former, formerErr := r.env.Configs.Former(ctx, usedConfigs(rec.mg), cfg)
	// The cutoffs of former configs count even if the present one is missing.
	known := cmp.Or(cfg, &config.Config{})
	known.Others = former
	rec.configDenied = known.Denied != nil
	// Synced reports a value that is no time.
	rec.ownersCutoffs, _ = known.Cutoffs(v1alpha1.AnnotationRevokeBefore)
	return cfg, cmp.Or(err, formerErr)
}

// usedConfigs returns the configs that have had access to mg's credentials. They are in the
// status, which a tenant cannot edit.
func usedConfigs(mg Managed) []v1alpha1.UsedConfig {
	if holder, ok := mg.(withCredential); ok {
		return holder.CredentialStatus().UsedConfigs()
	}
	return nil
}

func (r *Reconciler[T, S]) findConfig(ctx context.Context, rec *reconciliation) (*config.Config, error) {
	if r.kind.Target == nil {
		return r.env.Configs.For(ctx, rec.mg)
	}
	switch target := r.target(r.typed(rec)); {
	case target == nil:
		return nil, fault.Missing(fault.Waitingf("waiting for the optional selector to find a match"))
	case target.Object == nil:
		return r.env.Configs.ForConsumer(ctx, rec.mg, rec.access.Err)
	default:
		return r.env.Configs.ForTarget(ctx, rec.mg, target.Object, target.HoldsCredentials, rec.access.Err)
	}
}

func (r *Reconciler[T, S]) request(rec *reconciliation, cfg *config.Config, state *S) Request[T, S] {
	return Request[T, S]{
		Resource:      r.typed(rec),
		Config:        cfg,
		Access:        rec.access,
		State:         state,
		AtRest:        rec.atRest,
		ConfirmAccess: rec.confirmAccess,
		RecordChange:  func(c Change) { rec.changes = append(rec.changes, c) },
	}
}
