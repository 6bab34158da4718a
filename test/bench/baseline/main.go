// Command baseline runs our own ExternalClients as provider-template would wire them:
// one bucket of 10 reconciles a second, a poll a minute, and none of our wrappers.
package main

import (
	"cmp"
	"context"
	"log"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/ratelimiter"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/providerconfig"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"github.com/go-logr/logr"
	"github.com/pkg/errors"
	"go.opentelemetry.io/otel/trace/noop"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	ctrlconfig "sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/servicebinding"
	"github.com/providerappstack/provider-appstack/internal/btp/serviceinstance"
	"github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/eks/fargateprofile"
	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/provider/telemetry"
	"github.com/providerappstack/provider-appstack/internal/search/association"
	"github.com/providerappstack/provider-appstack/internal/search/searchcluster"
)

// The template's defaults.
const (
	rate = 10
	poll = time.Minute
)

func main() {
	telemetry.Capture(logr.Discard())
	if err := run(signals.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	cfg, err := ctrlconfig.GetConfig()
	if err != nil {
		return err
	}
	scheme, err := provider.Scheme()
	if err != nil {
		return err
	}
	mgr, err := manager.New(ratelimiter.LimitRESTConfig(cfg, rate), manager.Options{Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	options := provider.DefaultOptions()
	// The simulated search clusters have such addresses.
	options.AllowLoopback = true
	env, closeEnv, err := provider.NewEnv(ctx, mgr, options, provider.Telemetry{Metrics: metrics.Registry, Tracing: noop.NewTracerProvider()})
	if err != nil {
		return err
	}
	defer closeEnv()

	clients := servicemanager.NewCache(env.Outbound, options.BrokerTimeout)
	o := controller.Options{MaxConcurrentReconciles: rate, GlobalRateLimiter: ratelimiter.NewGlobal(rate)}
	for _, err := range []error{
		setupConfigs(mgr, o),
		setup(mgr, env, o, fargateprofile.Kind()),
		setup(mgr, env, o, serviceinstance.Kind(clients)),
		setup(mgr, env, o, servicebinding.Kind(clients)),
		setup(mgr, env, o, searchcluster.Kind()),
		setup(mgr, env, o, association.Kind()),
	} {
		if err != nil {
			return errors.Wrap(err, "cannot start a controller")
		}
	}
	return mgr.Start(ctx)
}

func setupConfigs(mgr manager.Manager, o controller.Options) error {
	const name = "configs"
	gv := v1alpha1.GroupVersion
	r := providerconfig.NewReconciler(mgr, resource.ProviderConfigKinds{
		Config:    gv.WithKind(v1alpha1.ClusterProviderConfigKind),
		Usage:     gv.WithKind(v1alpha1.ProviderConfigUsageKind),
		UsageList: gv.WithKind(v1alpha1.ProviderConfigUsageKind + "List"),
	})
	return builder.ControllerManagedBy(mgr).Named(name).WithOptions(o.ForControllerRuntime()).
		For(&v1alpha1.ClusterProviderConfig{}).
		Watches(&v1alpha1.ProviderConfigUsage{}, &resource.EnqueueRequestForProviderConfig{Kind: v1alpha1.ClusterProviderConfigKind}).
		Complete(ratelimiter.NewReconciler(name, r, o.GlobalRateLimiter))
}

func setup[T lifecycle.Managed, S any](mgr manager.Manager, env *lifecycle.Env, o controller.Options, kind lifecycle.Kind[T, S]) error {
	gvk, err := kind.Install(mgr.GetScheme())
	if err != nil {
		return err
	}
	name, connect := managed.ControllerName(gvk.Kind), kind.Connector(env)
	r := managed.NewReconciler(mgr, resource.ManagedKind(gvk),
		managed.WithTypedExternalConnector[T](managed.TypedExternalConnectorFn[T](func(ctx context.Context, mg T) (managed.TypedExternalClient[T], error) {
			cfg, err := configOf(ctx, env, kind, mg)
			if err != nil {
				return nil, err
			}
			// The template keeps no state between reconciles.
			external, err := connect(ctx, lifecycle.Request[T, S]{
				Resource: mg, Config: cfg, State: new(S),
				RecordChange:  func(lifecycle.Change) {},
				ConfirmAccess: func(context.Context) error { return nil },
			})
			return externalClient[T]{external}, err
		})),
		// The default initializer copies metadata.name to the external name, which our clients
		// would take for a request to adopt.
		managed.WithInitializers(),
		managed.WithPollInterval(poll),
		managed.WithRecorder(event.NewAPIRecorder(mgr.GetEventRecorderFor(name))),
	)
	return builder.ControllerManagedBy(mgr).Named(name).WithOptions(o.ForControllerRuntime()).
		WithEventFilter(resource.DesiredStateChanged()).
		For(kind.Object).
		Complete(ratelimiter.NewReconciler(name, withScope(r), o.GlobalRateLimiter))
}

// An externalClient gives a kind's External the interface that Crossplane expects.
type externalClient[T lifecycle.Managed] struct{ lifecycle.External[T] }

func (e externalClient[T]) Observe(ctx context.Context, mg T) (managed.ExternalObservation, error) {
	o, err := e.External.Observe(ctx, mg)
	return o.ForCrossplane(), cmp.Or(err, o.Blocked)
}

// Disconnect has nothing to do, because withScope releases everything.
func (e externalClient[T]) Disconnect(context.Context) error { return nil }

func configOf[T lifecycle.Managed, S any](ctx context.Context, env *lifecycle.Env, kind lifecycle.Kind[T, S], mg T) (*config.Config, error) {
	if kind.Target == nil {
		return env.Configs.For(ctx, mg)
	}
	return env.Configs.ForTarget(ctx, mg, kind.Target(env, mg).Object, false, nil)
}

// withScope gives each reconcile a new scope, and then releases all that it holds, since
// nothing here would enqueue a resource that kept its place in a queue.
func withScope(r reconcile.Reconciler) reconcile.Func {
	return func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		scoped := scope.NewResource(func() {})
		defer scoped.Release()
		ctx, current := scoped.Begin(ctx)
		defer current.End()
		return r.Reconcile(ctx, req)
	}
}
