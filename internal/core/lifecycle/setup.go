package lifecycle

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/ratelimiter"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"github.com/crossplane/crossplane-runtime/v2/pkg/statemetrics"
	"github.com/go-logr/logr"
	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/providerappstack/provider-appstack/internal/core/kube"
)

// Install implements Registration.
func (k Kind[T, S]) Install(s *runtime.Scheme) (schema.GroupVersionKind, error) {
	if err := k.AddToScheme(s); err != nil {
		return schema.GroupVersionKind{}, errors.Wrapf(err, "cannot register %T", k.Object)
	}
	return apiutil.GVKForObject(k.Object, s)
}

// Setup implements Registration.
func (k Kind[T, S]) Setup(ctx context.Context, mgr manager.Manager, env *Env) error {
	gvk, err := apiutil.GVKForObject(k.Object, mgr.GetScheme())
	if err != nil {
		return errors.Wrapf(err, "cannot tell the kind of %T", k.Object)
	}
	name := controllerName(gvk)
	r := &Reconciler[T, S]{
		kind:       k,
		gvk:        gvk,
		env:        env,
		connect:    k.Connector(env),
		client:     mgr.GetClient(),
		live:       mgr.GetAPIReader(),
		crossplane: newCrossplane(mgr, env, gvk, k.Object),
		events:     kube.NewEvents(mgr.GetClient(), name),
		deferred:   &deferredStatuses{withoutStatus: sets.New[client.ObjectKey]()},
	}
	var limited reconcile.Reconciler = r
	if env.Runtime.GlobalRateLimiter != nil {
		limited = ratelimiter.NewReconciler(name, r, env.Runtime.GlobalRateLimiter)
	}

	if err := recordState(mgr, env, gvk); err != nil {
		return err
	}
	Warm(ctx, mgr, k.Object)
	return builder.ControllerManagedBy(mgr).
		Named(name).
		WatchesRawSource(source.Kind[Managed](mgr.GetCache(), k.Object, r.triggers())).
		WithOptions(controller.Options{MaxConcurrentReconciles: env.Workers, RateLimiter: ratelimiter.NewController(), NewQueue: r.newQueue}).
		WithLogConstructor(logFor(mgr.GetLogger().WithValues("controller", name, "controllerGroup", gvk.Group, "controllerKind", gvk.Kind), gvk.Kind)).
		Complete(limited)
}

func controllerName(gvk schema.GroupVersionKind) string {
	return managed.ControllerName(gvk.GroupKind().String())
}

func (r *Reconciler[T, S]) newQueue(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
	inner := priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) { o.RateLimiter = limiter })
	r.queue = newQueue(inner, r.env.Workers, r.endpoint, r.env.Metrics.backlog.WithLabelValues(r.gvk.Kind))
	return r.queue
}

// Warm fills the cache before the controllers start, so that a standby takes over at once.
func Warm(ctx context.Context, mgr manager.Manager, objects ...client.Object) {
	for _, obj := range objects {
		// If this fails, the controller's own watch tries until it works.
		_, _ = mgr.GetCache().GetInformer(ctx, obj, cache.BlockUntilSynced(false))
	}
}

// logFor gives the fields that controller-runtime gives a controller built with For.
func logFor(log logr.Logger, kind string) func(*reconcile.Request) logr.Logger {
	return func(req *reconcile.Request) logr.Logger {
		if req == nil {
			return log
		}
		return log.WithValues(kind, klog.KRef(req.Namespace, req.Name), "namespace", req.Namespace, "name", req.Name)
	}
}

// recordState starts Crossplane's gauges of how many resources exist, and are ready and synced.
func recordState(mgr manager.Manager, env *Env, gvk schema.GroupVersionKind) error {
	obj, err := mgr.GetScheme().New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	list, ok := obj.(resource.ManagedList)
	if err != nil || !ok {
		return errors.Errorf("%s has no list type; run make generate", gvk.Kind)
	}
	o := env.Runtime.MetricOptions
	recorder := statemetrics.NewMRStateRecorder(shardClient{mgr.GetClient(), env.Selector}, env.Runtime.Logger, o.MRStateMetrics, list, o.PollStateMetricInterval)
	return errors.Wrap(mgr.Add(recorder), "cannot record state metrics")
}

// A shardClient lists one shard, so that the shards' gauges add up, and copies nothing.
type shardClient struct {
	client.Client

	selector labels.Selector
}

func (c shardClient) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	return c.Client.List(ctx, list, append(opts, client.MatchingLabelsSelector{Selector: c.selector}, client.UnsafeDisableDeepCopy)...)
}
