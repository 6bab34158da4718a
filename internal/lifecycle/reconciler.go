package lifecycle

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/providerappstack/provider-appstack/internal/fault"
	"github.com/providerappstack/provider-appstack/internal/pass"
)

const (
	// conflictDelay needs no backoff: the next pass reads from the API server.
	conflictDelay = 20 * time.Millisecond
	// turnedAwayDelay is a safety net, since the bulkhead wakes whom it turned away.
	turnedAwayDelay = 15 * time.Second
	// jitter spreads the passes of resources that were created, or throttled, together.
	jitter = 0.1
)

// A reconciler wraps the managed reconciler, and decides when it runs next.
type reconciler struct {
	inner    reconcile.Reconciler
	cache    client.Reader
	object   Managed
	gvk      schema.GroupVersionKind
	env      *Env
	bulkhead *bulkhead
	events   event.Recorder
	// dependent says that resources use their target's config, and not their own.
	dependent bool

	mu       sync.Mutex
	queue    workqueue.TypedRateLimitingInterface[reconcile.Request]
	memories map[client.ObjectKey]*memory
}

// attach receives the controller's queue, before the first pass.
func (r *reconciler) attach(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queue = queue
	return nil
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	mg := copyOf(r.object)
	err := r.cache.Get(ctx, req.NamespacedName, mg, client.UnsafeDisableDeepCopy)
	if err != nil || !r.env.Selector.Matches(labels.Set(mg.GetLabels())) {
		r.forget(ctx, req)
		return reconcile.Result{}, errors.Wrap(client.IgnoreNotFound(err), "cannot get managed resource")
	}
	n := &note{memory: r.remember(ctx, req, mg)}

	compartment := compartmentOf(mg)
	if r.dependent {
		compartment = cmp.Or(n.memory.compartment, "namespace/"+mg.GetNamespace())
	}
	if !r.bulkhead.enter(compartment, n.memory.subject) {
		return reconcile.Result{RequeueAfter: wait.Jitter(turnedAwayDelay, jitter)}, nil
	}
	defer r.bulkhead.leave(compartment)

	ctx, p := n.memory.subject.Begin(context.WithValue(ctx, noteKey{}, n))
	defer p.End()
	ctx, span := r.env.Tracer.Start(ctx, "Reconcile "+r.gvk.Kind, trace.WithAttributes(
		attribute.String("k8s.namespace.name", req.Namespace),
		attribute.String("appstack.resource.name", req.Name),
	))
	defer span.End()

	result, err := r.inner.Reconcile(ctx, req)
	if ctx.Err() != nil {
		// The provider is stopping, and the next one will look again.
		return reconcile.Result{}, nil
	}
	r.report(ctx, n)
	// A withdrawal is complete only once the status says so too.
	n.memory.withdrawn = n.memory.withdrawn && n.after != nil
	if err != nil {
		markSpan(span, err)
		return reconcile.Result{}, err
	}
	o := r.outcome(n, result)
	markSpan(span, o.err)

	switch {
	case n.memory.stale:
		return reconcile.Result{RequeueAfter: conflictDelay}, nil
	case result.IsZero() && n.verdict != nil:
		// Access is reviewed even while a resource is paused.
		return reconcile.Result{RequeueAfter: p.Cap(r.env.Poll)}, nil
	case result.IsZero():
		// Paused or gone: only an event starts the next pass.
		return result, nil
	}
	delay, atRest := n.memory.pacer.next(o, time.Now())
	if atRest || fault.Is(o.err, fault.Throttled) {
		delay = wait.Jitter(delay, jitter)
	}
	capped, priority := p.Cap(delay), 0
	if atRest && capped == delay {
		priority = handler.LowPriority
	}
	return reconcile.Result{RequeueAfter: capped, Priority: &priority}, nil
}

func (r *reconciler) outcome(n *note, result reconcile.Result) outcome {
	o := outcome{err: n.err, refused: n.step.changes(), poll: r.env.Poll}
	mg := n.after
	if mg == nil {
		// The runtime gave up without a word, as on a conflict over a Secret.
		if o.err == nil && !result.IsZero() {
			o.progress = "retry"
		}
		return o
	}

	o.generation, o.poll = mg.GetGeneration(), r.env.PollOf(mg)
	// RequeueAfter is the runtime's poll. Otherwise it met a failure of its own.
	if synced := mg.GetCondition(xpv2.TypeSynced); o.err == nil && synced.Status == corev1.ConditionFalse && result.RequeueAfter == 0 && synced.Reason != xpv2.ReasonReconcilePaused {
		o.err = errors.New(synced.Message)
	}
	switch reason := mg.GetCondition(xpv2.TypeReady).Reason; {
	case reason == xpv2.ReasonCreating, reason == xpv2.ReasonDeleting:
		o.progress = string(reason)
	case n.changed():
		o.progress = string(n.step)
	}
	return o
}

func (r *reconciler) remember(ctx context.Context, req reconcile.Request, mg Managed) *memory {
	r.mu.Lock()
	m := r.memories[req.NamespacedName]
	r.mu.Unlock()
	if m != nil && m.uid == mg.GetUID() {
		return m
	}
	r.forget(ctx, req)

	r.mu.Lock()
	defer r.mu.Unlock()
	queue := r.queue
	m = &memory{uid: mg.GetUID(), subject: pass.NewSubject(func() { queue.Add(req) })}
	r.memories[req.NamespacedName] = m
	return m
}

// forget releases all that a resource holds.
func (r *reconciler) forget(ctx context.Context, req reconcile.Request) {
	r.mu.Lock()
	m := r.memories[req.NamespacedName]
	delete(r.memories, req.NamespacedName)
	r.mu.Unlock()
	if m != nil {
		r.env.Metrics.forget(r.gvk, req.NamespacedName)
		_, empty := m.subject.Begin(ctx)
		empty.End()
	}
}
