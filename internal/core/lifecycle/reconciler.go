package lifecycle

import (
	"context"
	"sync"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	// conflictDelay needs no backoff: the next pass reads from the API server.
	conflictDelay = 20 * time.Millisecond
	// jitter spreads the passes of resources that were created, or throttled, together.
	jitter = 0.1
)

// A reconciler wraps the managed reconciler, and decides when it runs next.
type reconciler struct {
	inner     reconcile.Reconciler
	cache     client.Reader
	object    Managed
	gvk       schema.GroupVersionKind
	env       *Env
	events    *kube.Events
	newcomers *newcomers
	// target is nil for a kind that has none.
	target func(Managed) *Target
	// queue is set as the controller starts, before any event or pass.
	queue *queue

	mu       sync.Mutex
	memories map[client.ObjectKey]*memory
}

func (r *reconciler) newQueue(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
	inner := priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) { o.RateLimiter = limiter })
	r.queue = newQueue(inner, r.env.Workers, r.endpoint, r.env.Metrics.backlog.WithLabelValues(r.gvk.Kind))
	return r.queue
}

// cached returns the cache's own copy, which must not be changed.
func (r *reconciler) cached(ctx context.Context, req reconcile.Request) (Managed, error) {
	mg := copyOf(r.object)
	return mg, r.cache.Get(ctx, req.NamespacedName, mg, client.UnsafeDisableDeepCopy)
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	mg, err := r.cached(ctx, req)
	if err != nil || !r.env.Selects(mg) {
		r.forget(req.NamespacedName)
		return reconcile.Result{}, errors.Wrap(client.IgnoreNotFound(err), "cannot get managed resource")
	}
	n := &note{memory: r.remember(req, mg), began: time.Now()}
	n.memory.echoes.begin()
	defer func() {
		if n.memory.echoes.end() {
			r.queue.add(req, priorityEdit)
		}
	}()

	ctx, p := n.memory.subject.Begin(context.WithValue(ctx, noteKey{}, n))
	defer p.End()
	p.Urgent = r.queue.urgent(req)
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
	n.memory.withdrawn = n.memory.withdrawn && n.after != nil && err == nil
	if err != nil {
		markSpan(span, err)
		return reconcile.Result{Priority: new(priorityNew)}, err
	}
	o := r.outcome(n, result)
	o.ahead = r.queue.ahead(req)
	markSpan(span, o.err)
	return r.schedule(p, n, o, result.IsZero()), nil
}

// schedule sets the time and the priority of the next pass. idle says that the
// runtime asks for none, since the resource is paused or gone.
func (r *reconciler) schedule(p *scope.Pass, n *note, o outcome, idle bool) reconcile.Result {
	switch {
	case n.memory.stale:
		return reconcile.Result{RequeueAfter: conflictDelay}
	case idle && n.verdict != nil:
		// Access is reviewed even while a resource is paused.
		return reconcile.Result{RequeueAfter: p.Cap(r.env.Poll), Priority: new(priorityNew)}
	case idle:
		return reconcile.Result{}
	}
	delay, atRest := n.memory.pacer.next(o, time.Now())
	if atRest || fault.Is(o.err, fault.Throttled) {
		delay = wait.Jitter(delay, jitter)
	}
	capped, priority := p.Cap(delay), priorityProgress
	switch {
	case capped < delay:
	case atRest:
		priority = priorityPoll
	case o.err != nil && !fault.Is(o.err, fault.Waiting):
		priority = priorityNew
	}
	return reconcile.Result{RequeueAfter: capped, Priority: &priority}
}

func (r *reconciler) outcome(n *note, result reconcile.Result) outcome {
	o := outcome{err: n.err, refused: n.step.changes(), poll: r.env.Poll, took: time.Since(n.began)}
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

// recall returns nil before a resource's first pass.
func (r *reconciler) recall(key client.ObjectKey) *memory {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.memories[key]
}

func (r *reconciler) remember(req reconcile.Request, mg Managed) *memory {
	if m := r.recall(req.NamespacedName); m != nil && m.uid == mg.GetUID() {
		return m
	}
	r.forget(req.NamespacedName)

	m := &memory{uid: mg.GetUID(), since: time.Now(), subject: scope.NewSubject(func() { r.queue.add(req, priorityProgress) })}
	m.inherit(mg)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.memories[req.NamespacedName] = m
	return m
}

// forget releases all that a resource holds.
func (r *reconciler) forget(key client.ObjectKey) {
	r.mu.Lock()
	m := r.memories[key]
	delete(r.memories, key)
	r.mu.Unlock()
	if m != nil {
		r.env.Metrics.forget(r.gvk, key)
		m.subject.Release()
	}
}
