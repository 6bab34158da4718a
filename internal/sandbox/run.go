package sandbox

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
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

const progressEvery = 200 * time.Millisecond

// Options say how the sandbox runs.
type Options struct {
	// Examples holds the manifests to apply.
	Examples fs.FS
	// IstioRelease is a folder, an archive or a URL. The default is Istio's own URL.
	IstioRelease string
	// Once ends the run when the examples are Ready, or Timeout has passed.
	Once    bool
	Timeout time.Duration
	Debug   bool
	Out     io.Writer
}

// Run runs the sandbox until ctx ends, and leaves no process or file behind.
func Run(ctx context.Context, o Options) error {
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
	w, err := startWorld(c, istio) //nolint:contextcheck // The simulators run until they are stopped.
	if err != nil {
		return err
	}
	defer w.stop() //nolint:contextcheck // It runs after ctx has ended.
	running, stop, err := startProvider(ctx, c, w, o.Debug)
	if err != nil {
		return err
	}
	defer stop()

	err = demonstrate(running, c, w, o)
	if o.Once || running.Err() != nil {
		// A provider that failed is the reason for whatever failed after it.
		if cause := context.Cause(running); cause != nil {
			return cause
		}
		return err
	}
	if err != nil {
		say(o.Out, "%v\n", err)
	}
	printHints(o.Out, c, w, k)
	<-running.Done()
	return context.Cause(running)
}

// startProvider returns a context that ends, with the reason, if the provider does.
func startProvider(ctx context.Context, c *Cluster, w *world, debug bool) (context.Context, func(), error) {
	file, err := os.Create(filepath.Join(c.Dir, "provider.log"))
	if err != nil {
		return nil, nil, errors.Wrap(err, "cannot create the provider's log")
	}
	log := telemetry.NewLogger(file, debug)
	telemetry.Capture(log)

	o := provider.DefaultOptions()
	o.AllowLoopback, o.MetricsBindAddress, o.HealthProbeBindAddress = true, "0", "0"
	o.Resolve, o.Releases = w.operators.Resolve, w.istio.releases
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

// demonstrate applies the examples, follows them, and prints where they got to.
func demonstrate(ctx context.Context, c *Cluster, w *world, o Options) error {
	say(o.Out, "Applying the examples")
	for _, fsys := range []fs.FS{cluster.RBAC, o.Examples} {
		objects, err := Load(fsys)
		if err != nil {
			return err
		}
		// Configs and rights go first, so that no resource begins with a complaint.
		slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int { return rank(a) - rank(b) })
		for _, u := range slices.DeleteFunc(objects, w.istio.leavesOut) {
			if err := w.connect(ctx, c.Client, u); err != nil {
				return err
			}
			if err := Apply(ctx, c.Client, u); err != nil {
				return err
			}
		}
	}

	behind, err := follow(ctx, c, o)
	if err != nil {
		return err
	}
	say(o.Out, "\n$ kubectl get managed -A")
	if err := c.printManaged(ctx, o.Out); err != nil || len(behind) == 0 {
		return err
	}
	var conditions []string
	for _, s := range behind {
		for _, condition := range []xpv2.Condition{s.ready, s.synced} {
			if condition.Status != "True" {
				conditions = append(conditions, fmt.Sprintf("  %s: %s=%s %s: %s", s.name, condition.Type, condition.Status, condition.Reason, condition.Message))
			}
		}
	}
	return errors.Errorf("not everything is Ready and Synced after %s:\n%s", o.Timeout, strings.Join(conditions, "\n"))
}

func rank(u *unstructured.Unstructured) int {
	if strings.HasSuffix(u.GroupVersionKind().Group, "."+v1alpha1.Group) {
		return 1
	}
	return 0
}

// follow prints each change of state, and returns the resources that did not
// become Ready and Synced in time.
func follow(ctx context.Context, c *Cluster, o Options) ([]state, error) {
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
		if behind := slices.DeleteFunc(states, state.good); len(behind) == 0 || time.Since(start) > o.Timeout {
			return behind, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(progressEvery):
		}
	}
}

func printHints(out io.Writer, c *Cluster, w *world, k programs.Kubernetes) {
	setUp := "export KUBECONFIG=" + quote(c.Kubeconfig)
	if _, err := exec.LookPath("kubectl"); err != nil && k.Kubectl != "" {
		setUp += " PATH=" + quote(filepath.Dir(k.Kubectl)) + `:"$PATH"`
	}
	say(out, `The sandbox is up. In another terminal, try:

  %s
  kubectl get managed -A
  kubectl -n team-a describe fargateprofile apps
  kubectl explain fargateprofile.spec.forProvider

  # Replace a profile, and watch the new one become ACTIVE before the old one goes:
  kubectl -n team-a patch fargateprofile batch --type merge -p '{"spec":{"forProvider":{"selectors":[{"namespace":"jobs"}]}}}'
  kubectl -n team-a get fargateprofile batch -o wide --watch

  # Rotate a binding, and see the old credential in its overlap:
  kubectl -n team-a annotate servicebinding auth appstack.crossplane.io/rotate=1
  kubectl -n team-a get servicebinding auth -o jsonpath='{.status.atProvider}'

  # Use a search credential: its own indices answer, and another team's do not:
  key() { kubectl -n team-a get secret shop-logs -o go-template="{{index .data \"$1\" | base64decode}}"; }
  search() { curl --connect-to ::%s --cacert <(key ca.crt) -u "$(key username):$(key password)" "$(key url)/$1/_search"; }
  search team-a.orders; search team-b.orders

The provider's log is %s.`, setUp, w.operators.Resolve("logs-es-http.platform.svc:9200"), filepath.Join(c.Dir, "provider.log"))
	if w.istio.missing == nil {
		say(out, "\nTo see the mesh repaired: kubectl -n istio-system delete service istiod-stable; kubectl -n istio-system get services\n")
	}
	if !c.Collects {
		say(out, "kube-controller-manager was not found, so deleted namespaces stay, and so do the Secrets and usages of deleted resources.")
	}
	say(out, "Ctrl-C stops everything and removes the data.")
}

// quote makes a path one word for a shell.
func quote(path string) string {
	if !strings.ContainsAny(path, " '\"$&()*;<>?[]\\|#~!`") {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

func say(out io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintf(out, format+"\n", args...)
}
