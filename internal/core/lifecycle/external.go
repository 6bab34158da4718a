package lifecycle

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// run traces a step and notes its outcome.
func run[R any](ctx context.Context, env *Env, s step, f func(context.Context) (R, error)) (R, error) {
	ctx, span := env.Tracer.Start(ctx, string(s))
	defer span.End()

	result, err := f(ctx)
	n := noteOf(ctx)
	n.step, n.err = s, err
	markSpan(span, err)
	return result, err
}

func markSpan(span trace.Span, err error) {
	if class := fault.Of(err).Class; class != "" {
		span.SetAttributes(attribute.String("appstack.fault", string(class)))
	}
	if err != nil && !fault.Is(err, fault.Waiting) {
		span.SetStatus(codes.Error, err.Error())
	}
}

// An external decorates a kind's ExternalClient with the rules for every kind.
type external[T Managed] struct {
	managed.TypedExternalClient[T]

	account string
	kube    *passClient
	env     *Env
}

func (e *external[T]) Observe(ctx context.Context, mg T) (managed.ExternalObservation, error) {
	o, err := run(ctx, e.env, stepObserve, func(ctx context.Context) (managed.ExternalObservation, error) {
		observe := e.TypedExternalClient.Observe
		if meta.WasDeleted(mg) {
			observe = e.observeDeleted
		}
		o, err := observe(ctx, mg)
		return o, noteOf(ctx).memory.repeats.observed(ctx, mg, o, err)
	})
	n := noteOf(ctx)
	if err != nil && (!o.ResourceExists || meta.WasDeleted(mg)) {
		if o.Diff == Absent().Diff {
			n.observation = &o
			mg.SetConditions(xpv2.Unavailable())
		}
		return managed.ExternalObservation{}, err
	}

	n.observation, n.details = new(o), o.ConnectionDetails
	if e.account != "" && !policy.ReadOnly(mg) && (o.ResourceExists || policy.Allows(mg, policy.Create) && !meta.WasDeleted(mg)) {
		owner.RecordAccount(mg, e.account)
	}
	if !o.ResourceExists {
		mg.SetConditions(xpv2.Unavailable().WithMessage(absence(mg)))
	}
	// With an error the runtime is to publish and do no more; the note has the rest.
	o.ResourceUpToDate = o.ResourceUpToDate || err != nil
	return o, nil
}

func (e *external[T]) observeDeleted(ctx context.Context, mg T) (managed.ExternalObservation, error) {
	// The runtime would wait for these too, but without saying so.
	if others := meta.NonGCFinalizers(mg); len(others) > 1 {
		others = slices.DeleteFunc(slices.Clone(others), func(f string) bool { return f == managed.FinalizerName })
		return managed.ExternalObservation{}, fault.Queuedf("waiting for these finalizers to be removed first: %s", strings.Join(others, ", "))
	}
	o, err := e.TypedExternalClient.Observe(ctx, mg)
	if err == nil && !o.ResourceExists {
		err = noteOf(ctx).memory.doubtAbsence(mg, time.Now())
	}
	return o, err
}

func absence(mg Managed) string {
	if policy.Allows(mg, policy.Create) {
		return "the external resource does not exist"
	}
	return "the external resource does not exist, and managementPolicies or --observe-only forbid creating it"
}

func (e *external[T]) Create(ctx context.Context, mg T) (managed.ExternalCreation, error) {
	c, err := run(ctx, e.env, stepCreate, func(ctx context.Context) (managed.ExternalCreation, error) {
		return e.TypedExternalClient.Create(ctx, mg)
	})
	n := noteOf(ctx)
	n.details = c.ConnectionDetails
	n.memory.noteAnswer(err)
	n.memory.repeats.wrote(c.AdditionalDetails, err)
	if fault.Of(err).Class != "" && !createUncertain(n.before, time.Now()) {
		// A fault with a class is an answer, so this create is not in doubt.
		meta.RemoveAnnotations(mg, meta.AnnotationKeyExternalCreatePending)
	}
	if fault.Is(err, fault.Invalid) && n.before.GetAnnotations()[v1alpha1.AnnotationAccount] == "" {
		// The cure may be another account.
		meta.RemoveAnnotations(mg, v1alpha1.AnnotationAccount)
	}
	return c, err
}

func (e *external[T]) Update(ctx context.Context, mg T) (managed.ExternalUpdate, error) {
	u, err := run(ctx, e.env, stepUpdate, func(ctx context.Context) (managed.ExternalUpdate, error) {
		if err := e.kube.saveMetadata(ctx, mg); err != nil {
			return managed.ExternalUpdate{}, err
		}
		u, err := e.TypedExternalClient.Update(ctx, mg)
		noteOf(ctx).memory.noteAnswer(err)
		return u, err
	})
	n := noteOf(ctx)
	n.details, n.actions = u.ConnectionDetails, u.AdditionalDetails
	n.memory.repeats.wrote(u.AdditionalDetails, err)
	return u, err
}

func (e *external[T]) Delete(ctx context.Context, mg T) (managed.ExternalDelete, error) {
	return run(ctx, e.env, stepDelete, func(ctx context.Context) (managed.ExternalDelete, error) {
		if err := e.kube.saveMetadata(ctx, mg); err != nil {
			return managed.ExternalDelete{}, err
		}
		d, err := e.TypedExternalClient.Delete(ctx, mg)
		noteOf(ctx).memory.repeats.wrote(d.AdditionalDetails, err)
		return d, err
	})
}
