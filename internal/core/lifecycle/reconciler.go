package lifecycle

import (
	"cmp"
	"context"
	"sync"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
)

// stepTimeout bounds each of our own steps. Crossplane gives its steps the same time.
const stepTimeout = time.Minute

// A Reconciler reconciles the resources of one kind.
type Reconciler[T Managed, S any] struct {
	kind    Kind[T, S]
	gvk     schema.GroupVersionKind
	env     *Env
	connect Connect[T, S]

	// client reads from the cache, and live from the API server.
	client     client.Client
	live       client.Reader
	crossplane *crossplane
	events     *kube.Events

	// states maps each resource's client.ObjectKey to its *state[S].
	states   sync.Map
	deferred *deferredStatuses
	// queue is set as the controller starts, before any event or reconcile.
	queue *queue
}

// Reconcile reads a resource, and reconciles it within a scope and a trace.
func (r *Reconciler[T, S]) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	cached, err := r.cached(ctx, req)
	if err != nil || !r.env.Selects(cached) {
		r.forget(req.NamespacedName)
		return reconcile.Result{}, errors.Wrap(client.IgnoreNotFound(err), "cannot get managed resource")
	}
	state := r.stateOf(req, cached)

	state.ownWrites.begin()
	defer func() {
		if edited := state.ownWrites.end(); edited {
			r.queue.add(req, priorityEdit)
		}
	}()

	ctx, s := state.resource.Begin(ctx)
	defer s.End()
	s.Urgent = r.queue.urgent(req)

	ctx, span := r.env.Tracer.Start(ctx, "Reconcile "+r.gvk.Kind, trace.WithAttributes(
		attribute.String("k8s.namespace.name", req.Namespace),
		attribute.String("appstack.resource.name", req.Name),
	))
	defer span.End()

	rec := &reconciliation{env: r.env, client: r.client, state: &state.resourceState, began: r.env.Clock.Now()}
	if err := r.read(ctx, rec, cached); err != nil {
		markSpan(span, err)
		return reconcile.Result{}, errors.Wrap(client.IgnoreNotFound(err), "cannot get managed resource")
	}
	return r.reconcile(ctx, rec, &state.kind)
}

// reconcile is one reconcile of any kind, from top to bottom.
func (r *Reconciler[T, S]) reconcile(ctx context.Context, rec *reconciliation, state *S) (reconcile.Result, error) {
	if uninstalled, err := r.letGoIfUninstalled(ctx, rec); uninstalled || err != nil {
		return afterLettingGo(err)
	}
	rec.atRest = !scope.From(ctx).Urgent && isAtRest(rec.mg)
	r.protectSecret(ctx, rec.mg)
	// Access is reviewed even while the resource is paused.
	rec.access = r.authorize(ctx, rec)
	if rec.access.OverridesPolicies() {
		r.reconcileDenied(ctx, rec, state)
	} else {
		r.reconcileManaged(ctx, rec, state)
		r.enforceCutoff(ctx, rec, state)
	}
	return r.finish(ctx, rec)
}

// finish saves the status, records the events and metrics, and sets the requeue time.
func (r *Reconciler[T, S]) finish(ctx context.Context, rec *reconciliation) (reconcile.Result, error) {
	if ctx.Err() != nil {
		// The provider is stopping. The next process will reconcile the resource again.
		return reconcile.Result{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()

	saveErr := r.saveStatus(ctx, rec)
	r.recordEvents(ctx, rec)
	if rec.statusSaved {
		r.env.Metrics.record(r.gvk, rec.mg)
		r.env.Metrics.recordConfigFault(r.gvk.Kind, rec)
	}

	err := cmp.Or(saveErr, rec.crossplaneErr)
	if err != nil || !rec.statusSaved {
		// RevokeAll also clears the status, so it must run again until that is saved.
		rec.state.revokedAll = false
	}
	if err != nil {
		markSpan(trace.SpanFromContext(ctx), err)
		return reconcile.Result{Priority: new(priorityNew)}, err
	}
	return r.requeue(ctx, rec), nil
}

// cached returns the cache's own copy of a resource, which must not be changed.
func (r *Reconciler[T, S]) cached(ctx context.Context, req reconcile.Request) (T, error) {
	mg := copyOf(r.kind.Object)
	return mg, r.client.Get(ctx, req.NamespacedName, mg, client.UnsafeDisableDeepCopy)
}

// read gives rec its own copy of the resource, which is never older than our last write.
func (r *Reconciler[T, S]) read(ctx context.Context, rec *reconciliation, cached T) error {
	mg := copyOf(cached)
	if rec.state.cacheIsBehind(cached) {
		ctx, cancel := context.WithTimeout(ctx, stepTimeout)
		defer cancel()
		mg = copyOf(r.kind.Object)
		if err := r.live.Get(ctx, client.ObjectKeyFromObject(cached), mg); err != nil {
			return err
		}
	}
	rec.state.conflicted = false

	// A read from the API server leaves the kind out, and the usage tracker needs it.
	mg.GetObjectKind().SetGroupVersionKind(r.gvk)
	// Empty policies pause a resource, and --observe-only respects that.
	if r.env.ObserveOnly && len(mg.GetManagementPolicies()) > 0 {
		mg.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionObserve})
	}
	rec.mg = mg
	rec.before = copyOf(mg)
	rec.stored = rec.before
	return nil
}

// typed returns the resource that rec is about.
func (r *Reconciler[T, S]) typed(rec *reconciliation) T {
	return rec.mg.(T) //nolint:forcetypeassert // A Reconciler reads only its own kind.
}

func copyOf[T Managed](mg T) T {
	return mg.DeepCopyObject().(T) //nolint:forcetypeassert // A copy has its original's type.
}
