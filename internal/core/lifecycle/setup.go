package lifecycle

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/feature"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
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
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
)

// Install implements Registration.
func (k Kind[T]) Install(s *runtime.Scheme) (schema.GroupVersionKind, error) {
	if err := k.AddToScheme(s); err != nil {
		return schema.GroupVersionKind{}, errors.Wrapf(err, "cannot register %T", k.Object)
	}
	return apiutil.GVKForObject(k.Object, s)
}

// Setup implements Registration.
func (k Kind[T]) Setup(ctx context.Context, mgr manager.Manager, env *Env) error {
	gvk, err := apiutil.GVKForObject(k.Object, mgr.GetScheme())
	if err != nil {
		return errors.Wrapf(err, "cannot tell the kind of %T", k.Object)
	}
	name := managed.ControllerName(gvk.GroupKind().String())
	arrivals := &newcomers{keys: sets.New[client.ObjectKey]()}
	c := &passClient{Client: mgr.GetClient(), live: mgr.GetAPIReader(), env: env, gvk: gvk, reasons: k.Reasons, newcomers: arrivals}
	if k.Target != nil {
		c.target = func(mg Managed) *Target { return k.Target(mg.(T)) } //nolint:forcetypeassert // The client reads one kind.
	}

	outer := &reconciler{
		inner:     managed.NewReconciler(WithClient(mgr, c), resource.ManagedKind(gvk), k.options(c, env, name)...),
		cache:     mgr.GetClient(),
		object:    k.Object,
		gvk:       gvk,
		target:    c.target,
		env:       env,
		newcomers: arrivals,
		events:    kube.NewEvents(mgr.GetClient(), name),
		memories:  map[client.ObjectKey]*memory{},
	}
	var r reconcile.Reconciler = outer
	if env.Runtime.GlobalRateLimiter != nil {
		r = ratelimiter.NewReconciler(name, r, env.Runtime.GlobalRateLimiter)
	}

	if err := recordState(mgr, env, gvk); err != nil {
		return err
	}
	Warm(ctx, mgr, k.Object)
	return builder.ControllerManagedBy(mgr).
		Named(name).
		WatchesRawSource(source.Kind[Managed](mgr.GetCache(), k.Object, outer.triggers())).
		WithOptions(controller.Options{MaxConcurrentReconciles: env.Workers, RateLimiter: ratelimiter.NewController(), NewQueue: outer.newQueue}).
		WithLogConstructor(logFor(mgr.GetLogger().WithValues("controller", name, "controllerGroup", gvk.Group, "controllerKind", gvk.Kind), gvk.Kind)).
		Complete(r)
}

// Warm fills the cache before the controllers start, so that a standby takes over at once.
func Warm(ctx context.Context, mgr manager.Manager, objects ...client.Object) {
	for _, obj := range objects {
		// Discovery can lag a new CRD. The controller's own watch then tries until it works.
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

func (k Kind[T]) options(kube *passClient, env *Env, name string) []managed.ReconcilerOption {
	options := []managed.ReconcilerOption{
		managed.WithTypedExternalConnector[T](&connector[T]{connect: k.Connector(env), target: k.Target, kube: kube, env: env}),
		managed.WithReferenceResolver(&resolver[T]{fields: k.References, kube: kube, env: env}),
		// Observe finds objects by their mark, so an interrupted Create needs no person.
		managed.WithDeterministicExternalName(true),
		// The default initializer copies metadata.name, which two namespaces can share.
		managed.WithInitializers(),
		managed.WithCreationGracePeriod(0),
		managed.WithCriticalAnnotationUpdater(managed.CriticalAnnotationUpdateFn(kube.saveAnnotations)),
		managed.WithFinalizer(resource.FinalizerFns{
			// Saved with the next write, which precedes any change outside.
			AddFinalizerFn: func(_ context.Context, o resource.Object) error {
				meta.AddFinalizer(o, managed.FinalizerName)
				return nil
			},
			RemoveFinalizerFn: func(ctx context.Context, o resource.Object) error {
				meta.RemoveFinalizer(o, managed.FinalizerName)
				return client.IgnoreNotFound(kube.saveMetadata(ctx, o))
			},
		}),
		managed.WithReconcilerSupportedManagementPolicies(policy.Supported()),
		managed.WithLogger(env.Runtime.Logger.WithValues("controller", name)),
		managed.WithMetricRecorder(env.Runtime.MetricOptions.MRMetrics),
	}
	if env.Runtime.Features.Enabled(feature.EnableBetaManagementPolicies) {
		options = append(options, managed.WithManagementPolicies())
	}
	if logs := env.Runtime.ChangeLogOptions; logs != nil {
		options = append(options, managed.WithChangeLogger(logs.ChangeLogger))
	}
	return options
}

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

// WithClient returns mgr with another client, which is the only way to give one
// to the runtime's reconcilers.
func WithClient(mgr manager.Manager, c client.Client) manager.Manager {
	return managerWithClient{Manager: mgr, client: c}
}

type managerWithClient struct {
	manager.Manager

	client client.Client
}

func (m managerWithClient) GetClient() client.Client { return m.client }
