package sandbox

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace/noop"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/cluster"
	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/provider/telemetry"
	"github.com/providerappstack/provider-appstack/internal/sandbox/programs"
)

const progressInterval = 200 * time.Millisecond

// Options say how the sandbox runs.
type Options struct {
	// Examples holds the manifests to apply.
	Examples fs.FS
	// IstioRelease is a folder, an archive or a URL. The default is Istio's own URL.
	IstioRelease string
	// Once stops the run when the examples are Ready, or Timeout has passed.
	Once    bool
	Timeout time.Duration
	Debug   bool
	Out     io.Writer
}

// Run runs the sandbox until ctx ends, and leaves no process or file behind.
func Run(ctx context.Context, o Options) error {
	if runtime.GOOS == "windows" {
		return errors.New("the sandbox needs Linux or macOS; on Windows, run it in WSL")
	}
	istio, err := findIstio(ctx, o)
	if err != nil {
		return err
	}
	defer istio.stop()
	finder, err := programs.NewFinder(o.Out)
	if err != nil {
		return err
	}
	k, err := finder.Kubernetes(ctx)
	if err != nil {
		return err
	}
	say(o.Out, "Starting etcd and kube-apiserver")
	c, err := StartCluster(ctx, k)
	if err != nil {
		return err
	}
	defer c.Stop()

	say(o.Out, "Starting the simulators and the provider")
	sims, err := startSimulators(c, istio) //nolint:contextcheck // The simulators run until they are stopped.
	if err != nil {
		return err
	}
	defer sims.stop() //nolint:contextcheck // It runs after ctx has ended.
	running, stop, err := startProvider(ctx, c, sims, o.Debug)
	if err != nil {
		return err
	}
	defer stop()

	err = applyExamples(running, c, sims, o)
	if o.Once || running.Err() != nil {
		// If the provider failed, its error explains any later one.
		if cause := context.Cause(running); cause != nil {
			return cause
		}
		return err
	}
	if err != nil {
		say(o.Out, "%v\n", err)
	}
	if err := printHints(o.Out, c, sims, k.Kubectl); err != nil {
		return err
	}
	<-running.Done()
	return context.Cause(running)
}

// startProvider returns a context that is cancelled when the provider stops, with its error as the cause.
func startProvider(ctx context.Context, c *Cluster, sims *simulators, debug bool) (context.Context, func(), error) {
	file, err := os.Create(filepath.Join(c.Dir, "provider.log"))
	if err != nil {
		return nil, nil, errors.Wrap(err, "cannot create the provider's log")
	}
	log := telemetry.NewLogger(file, debug)
	telemetry.Capture(log)

	o := provider.DefaultOptions()
	o.AllowLoopback = true
	o.MetricsBindAddress, o.HealthProbeBindAddress = "0", "0"
	o.Resolve = sims.operators.Resolve
	o.Releases = sims.istio.releases
	running, cancel := context.WithCancelCause(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		cancel(provider.Run(running, c.Provider, o, provider.Telemetry{Log: log, Metrics: prometheus.NewRegistry(), Tracing: noop.NewTracerProvider()}))
	}()
	return running, func() {
		cancel(nil)
		<-stopped
		_ = file.Close()
	}, nil
}

// applyExamples applies the examples, waits for them, and prints their state.
func applyExamples(ctx context.Context, c *Cluster, sims *simulators, o Options) error {
	say(o.Out, "Applying the examples")
	for _, fsys := range []fs.FS{cluster.RBAC, o.Examples} {
		objects, err := Load(fsys)
		if err != nil {
			return err
		}
		// Configs and RBAC go first, so that no managed resource starts with an error.
		slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int { return rank(a) - rank(b) })
		for _, u := range objects {
			if err := sims.connect(ctx, c.Client, u); err != nil {
				return err
			}
			if err := Apply(ctx, c.Client, u); err != nil {
				return err
			}
		}
	}

	unready, err := awaitReady(ctx, c, o)
	if err != nil {
		return err
	}
	say(o.Out, "\n$ kubectl get managed -A")
	if err := c.printManaged(ctx, o.Out); err != nil {
		return err
	}
	say(o.Out, "The mesh uses %s.\n", sims.istio.description)
	if len(unready) == 0 {
		return nil
	}
	var conditions []string
	for _, s := range unready {
		for _, condition := range []xpv2.Condition{s.ready, s.synced} {
			if condition.Status != "True" {
				conditions = append(conditions, fmt.Sprintf("  %s: %s=%s %s: %s", s.name, condition.Type, condition.Status, condition.Reason, condition.Message))
			}
		}
	}
	return errors.Errorf("not everything is Ready and Synced after %s:\n%s", o.Timeout, strings.Join(conditions, "\n"))
}

// rank is 1 for a managed resource, and 0 for any other object.
func rank(u *unstructured.Unstructured) int {
	if strings.HasSuffix(u.GroupVersionKind().Group, "."+v1alpha1.Group) {
		return 1
	}
	return 0
}

// awaitReady prints each change of state, and returns the resources that did not
// become Ready and Synced in time.
func awaitReady(ctx context.Context, c *Cluster, o Options) ([]state, error) {
	shown := map[string]string{}
	for start := time.Now(); ; {
		states, err := c.states(ctx)
		if err != nil {
			return nil, err
		}
		for _, s := range states {
			if line := s.String(); s.ready.Reason != "" && line != shown[s.name] {
				shown[s.name] = line
				say(o.Out, "%5.1fs  %s", time.Since(start).Seconds(), line)
			}
		}
		unready := slices.DeleteFunc(states, state.readyAndSynced)
		if len(unready) == 0 || time.Since(start) > o.Timeout {
			return unready, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(progressInterval):
		}
	}
}

func say(out io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintf(out, format+"\n", args...)
}
