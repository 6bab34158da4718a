package lifecycle

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A connector finds a resource's config and account, and decorates its kind's client.
type connector[T Managed] struct {
	connect Connect[T]
	target  func(T) *Target
	kube    *passClient
	env     *Env
}

func (c *connector[T]) Connect(ctx context.Context, mg T) (managed.TypedExternalClient[T], error) {
	return run(ctx, c.env, stepConnect, func(ctx context.Context) (managed.TypedExternalClient[T], error) {
		if err := c.enforce(ctx, mg); err != nil {
			return nil, err
		}
		e, err := c.decorate(ctx, mg)
		if v := noteOf(ctx).verdict; err != nil && meta.WasDeleted(mg) && (Unbound(mg) || v.hasLapsed() && v.orphaning && !c.reachable(ctx, mg)) {
			// There is nothing to delete, so a broken config need not be mended first.
			return managed.TypedExternalClientFns[T]{
				ObserveFn: func(context.Context, T) (managed.ExternalObservation, error) {
					return managed.ExternalObservation{}, nil
				},
				DisconnectFn: func(context.Context) error { return nil },
			}, nil
		}
		if meta.WasDeleted(mg) && fault.Is(err, fault.Invalid) {
			err = fault.Invalidf("%w (to abandon the external resource instead, leave Delete out of managementPolicies)", err)
		}
		return e, err
	})
}

func (c *connector[T]) decorate(ctx context.Context, mg T) (managed.TypedExternalClient[T], error) {
	cfg, err := c.config(ctx, mg)
	if err != nil {
		return nil, err
	}
	if err := cfg.Claim(mg).CheckTakeOver(); err != nil && !meta.WasDeleted(mg) {
		return nil, err
	}
	e, err := c.bind(ctx, mg, cfg)
	if err != nil && cfg.Refusal != nil {
		// A namespace that may only tidy up learns nothing about the config.
		return nil, cfg.Refusal
	}
	return e, err
}

func (c *connector[T]) config(ctx context.Context, mg T) (*config.Config, error) {
	if c.target == nil {
		return c.env.Configs.For(ctx, mg)
	}
	target := c.target(mg)
	if target == nil {
		return nil, fault.Waitingf("waiting for the optional selector to find a match")
	}
	return c.through(ctx, mg, target)
}

func (c *connector[T]) through(ctx context.Context, mg T, target *Target) (*config.Config, error) {
	refusal := noteOf(ctx).verdict.failure()
	if target.Object == nil {
		return c.env.Configs.Own(ctx, mg, refusal)
	}
	return c.env.Configs.Through(ctx, mg, target.Object, target.Hosts, refusal)
}

func (c *connector[T]) bind(ctx context.Context, mg T, cfg *config.Config) (managed.TypedExternalClient[T], error) {
	inner, err := c.connect(ctx, mg, cfg)
	if err != nil {
		return nil, err
	}
	e := &external[T]{TypedExternalClient: inner, kube: c.kube, env: c.env}
	accountable, ok := inner.(Accountable)
	if !ok {
		return e, nil
	}
	if e.account, err = accountable.Account(ctx); err != nil {
		return nil, err
	}
	elsewhere := owner.CheckAccount(mg, e.account)
	if r, ok := inner.(Recognizer); ok && elsewhere != nil {
		if same, err := r.Recognizes(ctx); same || err != nil {
			return e, err
		}
	}
	return e, elsewhere
}

// reachable reports whether the target's config still exists, with its credentials.
func (c *connector[T]) reachable(ctx context.Context, mg T) bool {
	cfg, err := c.config(ctx, mg)
	if err == nil {
		_, err = c.connect(ctx, mg, cfg)
	}
	return err == nil
}

// unbind records that nothing of mg's is left outside.
func unbind(mg Managed) {
	if owner.UserExternalName(mg) == "" {
		meta.RemoveAnnotations(mg, meta.AnnotationKeyExternalName, v1alpha1.AnnotationAssignedExternalName)
	}
	meta.RemoveAnnotations(mg, v1alpha1.AnnotationAccount, meta.AnnotationKeyExternalCreatePending)
}

// Unbound reports whether mg has never found an object or risked creating one.
func Unbound(mg Managed) bool {
	// A guest can remove its annotations, but not its status.
	if holder, ok := mg.(rotating); ok && holder.CredentialStatus().ID != "" {
		return false
	}
	annotations := mg.GetAnnotations()
	return annotations[v1alpha1.AnnotationAccount] == "" && meta.GetExternalName(mg) == "" && annotations[meta.AnnotationKeyExternalCreatePending] == ""
}
