// Package provider assembles the controllers into a running provider.
package provider

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"github.com/pkg/errors"
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	ctrlconfig "sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/providerconfig"
	"github.com/providerappstack/provider-appstack/internal/lib/version"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

const (
	name = "provider-appstack"

	// shutdownTimeout is within a pod's default grace period of 30 seconds.
	shutdownTimeout = 20 * time.Second
)

// Telemetry is where a provider reports.
type Telemetry struct {
	Log     logr.Logger
	Metrics prometheus.Registerer
	Tracing trace.TracerProvider
}

// Scheme returns the types that the provider works with.
func Scheme() (*runtime.Scheme, error) {
	s := runtime.NewScheme()
	others := runtime.NewSchemeBuilder(corev1.AddToScheme, authorizationv1.AddToScheme, apiextensionsv1.AddToScheme, v1alpha1.AddToScheme)
	if err := others.AddToScheme(s); err != nil {
		return nil, errors.Wrap(err, "cannot build the scheme")
	}
	for _, kind := range Kinds(nil, nil) {
		if _, err := kind.Install(s); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Run runs the provider until ctx ends, and returns once it has stopped.
func Run(ctx context.Context, cfg *rest.Config, o Options, t Telemetry) error {
	if err := o.Validate(); err != nil {
		return err
	}
	selector, err := o.selector()
	if err != nil {
		return err
	}
	mgr, err := newManager(cfg, o, selector, t.Log)
	if err != nil {
		return err
	}
	// A gate's callback cannot return an error, so it ends the run with one.
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	env, closeEnv, err := NewEnv(running, mgr, o, t)
	if err != nil {
		return err
	}
	defer closeEnv()
	serviceManager := servicemanager.NewCache(env.Outbound, o.BrokerTimeout)
	if !selector.Empty() {
		serviceManager.BindingElsewhere = bindingElsewhere(env)
	}
	managed := Kinds(serviceManager, cmp.Or(o.Releases, &release.Cache{}))
	health := providerconfig.Health{Checks: configChecks(env, serviceManager), Interval: o.ConfigCheckInterval, Metrics: t.Metrics}
	if err := setupGated(running, mgr, env, managed, health, fail); err != nil {
		return err
	}
	if err := addProbes(mgr); err != nil {
		return err
	}

	t.Log.Info("Starting", "version", version.Version)
	if err := mgr.Start(running); err != nil {
		return errors.Wrap(err, "the provider stopped")
	}
	if ctx.Err() == nil {
		return context.Cause(running)
	}
	return nil
}

func newManager(cfg *rest.Config, o Options, selector labels.Selector, log logr.Logger) (manager.Manager, error) {
	scheme, err := Scheme()
	if err != nil {
		return nil, err
	}
	cfg = rest.CopyConfig(cfg)
	cfg.UserAgent = name + "/" + version.Version
	// The API server's priority and fairness does the throttling.
	cfg.QPS = -1
	// The API server warns of the runtime's finalizer names for every resource.
	cfg.WarningHandlerWithContext = ctrllog.NewKubeAPIWarningLogger(ctrllog.KubeAPIWarningLoggerOptions{Deduplicate: true})

	lease := "crossplane-leader-election-" + name
	if !selector.Empty() {
		lease += "-" + owner.Hash(selector.String())
	}
	mgr, err := manager.New(cfg, manager.Options{
		Scheme: scheme,
		Logger: log,
		Cache:  cacheFor(selector, o.Sync),

		LeaderElection:                o.LeaderElection,
		LeaderElectionID:              lease,
		LeaderElectionNamespace:       o.LeaderElectionNamespace,
		LeaderElectionReleaseOnCancel: true,
		// Long enough to ride out a busy API server, as Crossplane's own are.
		LeaseDuration: new(60 * time.Second),
		RenewDeadline: new(50 * time.Second),
		// A standby tries after up to 2.2 times this.
		RetryPeriod: new(time.Second),

		Metrics:                 metricsserver.Options{BindAddress: o.MetricsBindAddress},
		HealthProbeBindAddress:  o.HealthProbeBindAddress,
		PprofBindAddress:        o.PprofBindAddress,
		GracefulShutdownTimeout: new(shutdownTimeout),
		// Names are unique within a run, and the sandbox restarts runs in one process.
		Controller: ctrlconfig.Controller{SkipNameValidation: new(true)},
	})
	return mgr, errors.Wrap(err, "cannot create the controller manager")
}

// addProbes makes a replica ready once it has read the CRDs, leader or not.
func addProbes(mgr manager.Manager) error {
	if err := mgr.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return errors.Wrap(err, "cannot add the liveness probe")
	}
	return errors.Wrap(mgr.AddReadyzCheck("crds", func(r *http.Request) error {
		informer, err := mgr.GetCache().GetInformer(r.Context(), &apiextensionsv1.CustomResourceDefinition{}, cache.BlockUntilSynced(false))
		if err != nil || !informer.HasSynced() {
			return errors.New("the CRDs have not been read yet")
		}
		return nil
	}), "cannot add the readiness probe")
}
