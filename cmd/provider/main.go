// Command provider is the Crossplane provider's controller.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/alecthomas/kong"
	"github.com/go-logr/logr"
	"github.com/pkg/errors"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/providerappstack/provider-appstack/internal/lib/version"
	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/provider/telemetry"
)

const (
	flushTimeout = 5 * time.Second
	// Most of the heap is long-lived cache, and Go's default would let garbage double it.
	gcPercent = 35
)

func main() {
	var cli struct {
		provider.Options `embed:""`

		Debug   bool             `env:"DEBUG" help:"Log every reconcile." short:"d"`
		Version kong.VersionFlag `help:"Print the version."`
	}
	kong.Parse(&cli,
		kong.Name("provider"),
		kong.Description("Runs the controllers of provider-appstack, a Crossplane provider for EKS Fargate profiles, SAP BTP services, search clusters and Istio. It connects to the cluster that KUBECONFIG names, or else to the cluster that it runs in."),
		kong.Vars{"version": version.Version},
	)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if cli.PprofBindAddress == "" {
		runtime.MemProfileRate = 0
	}
	log := telemetry.NewLogger(os.Stderr, cli.Debug)
	telemetry.Capture(log)

	if err := run(signals.SetupSignalHandler(), cli.Options, log); err != nil {
		log.Error(err, "Cannot run the provider")
		os.Exit(1)
	}
}

func run(ctx context.Context, o provider.Options, log logr.Logger) error {
	cfg, err := config.GetConfig()
	if err != nil {
		return errors.Wrap(err, "cannot find a cluster; set KUBECONFIG, or run in a pod")
	}
	tracing, flush, err := telemetry.NewTracing(ctx, log)
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := flush(ctx); err != nil {
			log.Error(err, "Cannot send the last traces")
		}
	}()
	return provider.Run(ctx, cfg, o, provider.Telemetry{Log: log, Metrics: metrics.Registry, Tracing: tracing})
}
