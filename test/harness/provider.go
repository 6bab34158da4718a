package harness

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/provider/telemetry"
	"github.com/providerappstack/provider-appstack/internal/sandbox/controlplane"
	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
)

// A Provider runs in the test's process.
type Provider struct {
	// Stop stops the provider, and waits for it. It is also called when the test ends.
	Stop func()
	// Stopped is true once Stop has been called.
	Stopped bool

	env     *Env
	spans   *tracetest.SpanRecorder
	metrics *prometheus.Registry

	mu     sync.Mutex
	log    bytes.Buffer
	writes []string
}

// An Option changes the provider's flags.
type Option func(*provider.Options)

// Poll sets --poll. Without it a test's provider polls once an hour, so whatever
// the test sees was caused by a watch or a timer.
func Poll(d time.Duration) Option { return func(o *provider.Options) { o.Poll = d } }

// Start starts a provider for the test's resources.
func (e *Env) Start(options ...Option) *Provider {
	e.Helper()
	o := provider.DefaultOptions()
	o.Poll = time.Hour
	o.AllowLoopback = true
	o.Selector = Label + "=" + e.Namespace
	o.MetricsBindAddress = "0"
	o.HealthProbeBindAddress = "0"
	o.Clock = e.clock
	for _, option := range options {
		option(&o)
	}
	o.Resolve = e.refuseClouds(o.Resolve)

	p := &Provider{env: e, spans: tracetest.NewSpanRecorder(), metrics: prometheus.NewRegistry()}
	cfg := rest.CopyConfig(e.Provider)
	cfg.Wrap(e.confine)
	cfg.Wrap(p.recordWrites)
	t := provider.Telemetry{
		Log:     telemetry.NewLogger(p, true),
		Metrics: p.metrics,
		Tracing: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(p.spans)),
	}

	ctx, cancel := context.WithCancel(context.WithoutCancel(e.Context()))
	stopped := make(chan error, 1)
	go func() { stopped <- provider.Run(ctx, cfg, o, t) }()
	p.Stop = sync.OnceFunc(func() {
		p.Stopped = true
		cancel()
		if err := <-stopped; err != nil {
			e.Errorf("the provider failed: %v", err)
		}
		metrics, _ := p.metrics.Gather()
		e.audit(p.output(), fmt.Sprint(metrics), fmt.Sprintf("%+v", tracetest.SpanStubsFromReadOnlySpans(p.spans.Ended())))
	})
	e.Cleanup(p.Stop)
	return p
}

// realCloud matches the hosts of AWS and SAP.
var realCloud = regexp.MustCompile(`\.(amazonaws\.(com|com\.cn|eu)|api\.aws|ondemand\.com|sap)\.?:`)

// refuseClouds fails the test before it dials a real cloud, as the check of a config without an endpoint would.
func (e *Env) refuseClouds(resolve func(string) string) func(string) string {
	return func(address string) string {
		if resolve != nil {
			address = resolve(address)
		}
		if realCloud.MatchString(address) {
			e.Errorf("the provider was about to dial %s; point its config at a simulator", address)
			return ""
		}
		return address
	}
}

// Write takes the provider's log.
func (p *Provider) Write(line []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(line)
}

func (p *Provider) output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

// Writes returns every request so far that could change something in the API server.
func (p *Provider) Writes() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.writes)
}

// Series returns the labels and value of each series of a metric, as a scrape shows them.
func (p *Provider) Series(name string) []string {
	scrape := httptest.NewRecorder()
	promhttp.HandlerFor(p.metrics, promhttp.HandlerOpts{}).ServeHTTP(scrape, httptest.NewRequestWithContext(p.env.Context(), http.MethodGet, "/", nil))
	var series []string
	for line := range strings.Lines(scrape.Body.String()) {
		if strings.HasPrefix(line, name+"{") {
			series = append(series, strings.TrimSpace(line[len(name):]))
		}
	}
	return series
}

// Reconciles returns how many reconciles of a resource have finished.
func (p *Provider) Reconciles(name string) int {
	n := 0
	for _, span := range p.spans.Ended() {
		for _, a := range span.Attributes() {
			if a.Key == "appstack.resource.name" && a.Value.AsString() == name {
				n++
			}
		}
	}
	return n
}

// Spans returns how many spans of a name have ended.
func (p *Provider) Spans(name string) int {
	return len(slices.DeleteFunc(p.spans.Ended(), func(span sdktrace.ReadOnlySpan) bool { return span.Name() != name }))
}

// AwaitIdle waits until no reconcile is running. One goes on for a while after it has written the status.
func (p *Provider) AwaitIdle() {
	p.env.Helper()
	p.env.Eventually(func() string {
		for _, span := range p.spans.Started() {
			if strings.HasPrefix(span.Name(), "Reconcile ") && span.EndTime().IsZero() {
				return span.Name() + " is still running"
			}
		}
		return ""
	})
}

// AwaitReconciles waits for n more reconciles of each of the resources.
func (p *Provider) AwaitReconciles(n int, names ...string) {
	p.env.Helper()
	goal := map[string]int{}
	for _, name := range names {
		goal[name] = p.Reconciles(name) + n
	}
	p.env.Eventually(func() string {
		for name, want := range goal {
			if have := p.Reconciles(name); have < want {
				return fmt.Sprintf("%s has had %d reconciles, want %d", name, have, want)
			}
		}
		return ""
	})
}

func (p *Provider) recordWrites(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		if r.Method != http.MethodGet {
			p.mu.Lock()
			p.writes = append(p.writes, r.Method+" "+r.URL.Path)
			p.mu.Unlock()
		}
		return next.RoundTrip(r)
	})
}

// CheckNoSecretIn fails the test if an output has a planted secret.
func (e *Env) CheckNoSecretIn(outputs ...string) {
	for _, secret := range e.secrets {
		for _, text := range outputs {
			if at := strings.Index(text, secret); at >= 0 {
				e.Errorf("a secret was disclosed: %s", text[max(0, at-200):at+len(secret)])
			}
		}
	}
}

// audit searches all of a provider's output for planted secrets.
func (e *Env) audit(log string, others ...string) {
	outputs := slices.Concat(others, []string{log, fmt.Sprint(e.Events())})
	for _, crd := range e.CRDs {
		list := &unstructured.UnstructuredList{}
		list.SetAPIVersion(crd.Spec.Group + "/" + crd.Spec.Versions[0].Name)
		list.SetKind(crd.Spec.Names.ListKind)
		// An error means that the test has not installed this CRD.
		_ = e.Client.List(context.WithoutCancel(e.Context()), list, client.InNamespace(e.Namespace))
		for _, u := range list.Items {
			outputs = append(outputs, fmt.Sprint(u.Object["status"], u.GetAnnotations()))
		}
	}
	e.CheckNoSecretIn(outputs...)
	if strings.Contains(log, "Observed a panic") {
		e.Error("the provider panicked")
	}
	if e.Failed() {
		lines := slices.DeleteFunc(strings.Split(log, "\n"), func(line string) bool {
			return !strings.Contains(line, `"level":"ERROR"`) && !strings.Contains(line, `"reason":`)
		})
		e.Logf("the provider's last events and errors:\n%s", strings.Join(lines[max(0, len(lines)-15):], "\n"))
	}
}

// Command returns one of the project's commands, or fails the test.
func (e *Env) Command(name string, args ...string) *exec.Cmd {
	e.Helper()
	cmd, err := Command(name, args...)
	e.Must(err)
	return cmd
}

// Run starts a program, which the test's end kills if it still runs.
func (e *Env) Run(cmd *exec.Cmd) *process.Process {
	e.Helper()
	p, err := process.Start(cmd, e.TempDir())
	e.Must(err)
	e.Cleanup(func() {
		p.Stop(syscall.SIGKILL)
		e.audit(p.Output())
	})
	return p
}

// StartBinary starts the real provider command for the test's resources. Each
// setting is a flag, or else a variable for its environment.
func (e *Env) StartBinary(settings ...string) *process.Process {
	e.Helper()
	kubeconfig := filepath.Join(e.TempDir(), "kubeconfig")
	e.Must(controlplane.WriteKubeconfig(e.confiningProxy(), kubeconfig))
	cmd := e.Command("provider", "--debug")
	cmd.Env = append(cmd.Env, "KUBECONFIG="+kubeconfig, "SELECTOR="+Label+"="+e.Namespace, "METRICS_BIND_ADDRESS=0", "HEALTH_PROBE_BIND_ADDRESS=0")
	for _, s := range settings {
		if strings.HasPrefix(s, "--") {
			cmd.Args = append(cmd.Args, s)
		} else {
			cmd.Env = append(cmd.Env, s)
		}
	}
	return e.Run(cmd)
}
