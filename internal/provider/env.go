package provider

import (
	"cmp"
	"context"

	changelogs "github.com/crossplane/crossplane-runtime/v2/apis/changelogs/proto/v1alpha1"
	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/feature"
	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	"github.com/crossplane/crossplane-runtime/v2/pkg/ratelimiter"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/statemetrics"
	"github.com/pkg/errors"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/core/reference"
	"github.com/providerappstack/provider-appstack/internal/core/rollout"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
	"github.com/providerappstack/provider-appstack/internal/core/uninstall"
	"github.com/providerappstack/provider-appstack/internal/core/watch"
	"github.com/providerappstack/provider-appstack/internal/lib/version"
)

// NewEnv builds what the kinds share, and a function that closes it.
func NewEnv(ctx context.Context, mgr manager.Manager, o Options, t Telemetry) (*lifecycle.Env, func(), error) {
	selector, err := o.selector()
	if err != nil {
		return nil, nil, err
	}
	options := controller.Options{
		Logger:   logging.NewLogrLogger(t.Log),
		Features: &feature.Flags{},
		MetricOptions: &controller.MetricOptions{
			PollStateMetricInterval: o.PollStateMetric,
			MRMetrics:               managed.NewMRMetricRecorder(),
			MRStateMetrics:          statemetrics.NewMRStateMetrics(),
		},
	}
	t.Metrics.MustRegister(options.MetricOptions.MRMetrics, options.MetricOptions.MRStateMetrics)
	if o.EnableManagementPolicies {
		options.Features.Enable(feature.EnableBetaManagementPolicies)
	}
	if o.MaxReconcileRate > 0 {
		options.GlobalRateLimiter = ratelimiter.NewGlobal(o.MaxReconcileRate)
	}

	closeEnv := func() {}
	if o.EnableChangelogs {
		conn, err := grpc.NewClient("unix:"+o.ChangelogsSocketPath, grpc.WithTransportCredentials(insecure.NewCredentials()))
		if err != nil {
			return nil, nil, errors.Wrap(err, "cannot use --changelogs-socket-path")
		}
		closeEnv = func() { _ = conn.Close() }
		options.ChangeLogOptions = &controller.ChangeLogOptions{
			ChangeLogger: managed.NewGRPCChangeLogger(changelogs.NewChangeLogServiceClient(conn), managed.WithProviderVersion(name+":"+version.Version)),
		}
	}

	hub := watch.NewHub(mgr.GetCache(), mgr.GetScheme())
	secrets := kube.NewSecrets(mgr.GetCache(), mgr.GetAPIReader(), hub)
	clients := outbound.New(o.AllowLoopback, t.Metrics, t.Tracing)
	clients.Resolve = o.Resolve
	clusters, err := kube.NewClusters(ctx, mgr.GetConfig(), mgr.GetHTTPClient(), secrets, clients)
	if err != nil {
		closeEnv()
		return nil, nil, err
	}
	writer := secret.NewWriter(mgr.GetClient(), secrets)
	controllersClock := cmp.Or[clock.PassiveClock](o.Clock, clock.RealClock{})
	return &lifecycle.Env{
		Poll:            o.Poll,
		Workers:         o.MaxConcurrentReconciles,
		Selector:        selector,
		ObserveOnly:     o.ObserveOnly,
		RevocationDelay: o.RevocationDelay,
		StalledAfter:    o.StalledAfter,
		Clock:           controllersClock,
		Runtime:         options,
		Configs:         config.NewResolver(mgr.GetClient(), secrets, hub),
		References:      reference.NewResolver(mgr.GetAPIReader(), mgr.GetRESTMapper(), hub),
		Secrets:         secrets,
		Cache:           mgr.GetCache(),
		Hub:             hub,
		Clusters:        clusters,
		Writer:          writer,
		Rollout:         rollout.New(mgr.GetAPIReader(), mgr.GetClient()),
		Uninstaller:     uninstall.New(mgr.GetClient(), mgr.GetAPIReader(), writer),
		Access:          access.NewReviewer(mgr.GetClient(), mgr.GetAPIReader()).WithClock(controllersClock),
		Outbound:        clients,
		Metrics:         lifecycle.NewMetrics(t.Metrics),
		Tracer:          t.Tracing.Tracer(name),
	}, closeEnv, nil
}
