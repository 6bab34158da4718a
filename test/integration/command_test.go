package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	changelogs "github.com/crossplane/crossplane-runtime/v2/apis/changelogs/proto/v1alpha1"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestKilledInMidCreate(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]sim.Fault{"BeforeEKSActs": {Hang: true}, "AfterEKSActs": {HoldReply: true}} {
		t.Run(name, func(t *testing.T) {
			e := newEKS(t)
			fault.On, fault.Times = sim.Call{Op: opCreate}, 1
			e.inject(fault)
			first := e.StartBinary()
			p := e.profile("apps", unnamed)
			e.awaitCalls(1, fault.On)
			first.Stop(syscall.SIGKILL)

			e.StartBinary()
			e.AwaitSettled(p)
			made := p.Status.AtProvider.Name
			e.checkHistory(e.demo, made+" CREATING", made+" ACTIVE")
		})
	}
}

func get(ctx context.Context, address, path string) string {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+path, nil)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = reply.Body.Close() }()
	body, _ := io.ReadAll(reply.Body)
	return string(body)
}

func lacks(what, text string, parts ...string) string {
	if missing := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return strings.Contains(text, part) }); len(missing) > 0 {
		return fmt.Sprintf("%s lacks %q:\n%s", what, missing, text)
	}
	return ""
}

func TestProbesMetricsLogsAndShutdown(t *testing.T) {
	e := newEKS(t)
	addresses, err := process.FreeAddresses(t.Context(), 2)
	e.Must(err)
	running := e.StartBinary("--metrics-bind-address="+addresses[0], "HEALTH_PROBE_BIND_ADDRESS="+addresses[1], "POLL_STATE_METRIC=100ms")
	e.settled("apps")

	e.Check(harness.Diff("probes", []string{"ok", "ok"}, []string{get(t.Context(), addresses[1], "/healthz"), get(t.Context(), addresses[1], "/readyz")}))
	e.Eventually(func() string {
		return lacks("/metrics", get(t.Context(), addresses[0], "/metrics"),
			"crossplane_managed_resource_ready{", "crossplane_managed_resource_first_time_to_readiness_seconds_count{",
			"controller_runtime_reconcile_total{", `appstack_outside_requests_total{code="200",system="aws"}`, "appstack_outside_request_seconds_count{")
	})
	e.Check(harness.Diff("exit code", 0, running.Stop(syscall.SIGTERM)))
	for line := range strings.Lines(running.Output()) {
		var entry struct{ Level, Msg string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Msg == "" || entry.Level == "ERROR" {
			t.Errorf("the log has an error, or a line that is not JSON: %s", line)
		}
	}
}

func TestLeaderHandsOver(t *testing.T) {
	e := newEKS(t)
	address, err := process.FreeAddresses(t.Context(), 1)
	e.Must(err)
	leader := e.StartBinary("--leader-election")
	e.settled("first")
	standby := e.StartBinary("LEADER_ELECTION=true", "--health-probe-bind-address="+address[0])
	e.Eventually(func() string { return harness.Diff("/readyz", "ok", get(t.Context(), address[0], "/readyz")) })
	e.settled("second")
	if strings.Contains(standby.Output(), "second") {
		t.Errorf("the standby did work:\n%s", standby.Output())
	}

	e.Check(harness.Diff("exit code", 0, leader.Stop(syscall.SIGTERM)))
	e.settled("third")
}

// A sink stands in for an OTLP collector and for the change log sidecar.
type sink struct {
	collector.UnimplementedTraceServiceServer
	changelogs.UnimplementedChangeLogServiceServer

	mu      sync.Mutex
	names   map[string]string
	parents map[string]string
	changes []string
	revoked []string
}

func newSink(e *harness.Env, network, address string) (*sink, string) {
	s := &sink{names: map[string]string{}, parents: map[string]string{}}
	listener, err := new(net.ListenConfig).Listen(e.Context(), network, address)
	e.Must(err)
	server := grpc.NewServer()
	collector.RegisterTraceServiceServer(server, s)
	changelogs.RegisterChangeLogServiceServer(server, s)
	go func() { _ = server.Serve(listener) }()
	e.Cleanup(server.Stop)
	return s, listener.Addr().String()
}

func (s *sink) Export(_ context.Context, r *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, resource := range r.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				s.names[string(span.GetSpanId())], s.parents[string(span.GetSpanId())] = span.GetName(), string(span.GetParentSpanId())
			}
		}
	}
	return &collector.ExportTraceServiceResponse{}, nil
}

func (s *sink) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if request := new(collector.ExportTraceServiceRequest); r.URL.Path == "/v1/traces" && proto.Unmarshal(body, request) == nil {
		_, _ = s.Export(r.Context(), request)
	}
}

func (s *sink) SendChangeLog(_ context.Context, r *changelogs.SendChangeLogRequest) (*changelogs.SendChangeLogResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes = append(s.changes, fmt.Sprint(r.GetEntry().GetOperation(), " ", r.GetEntry().GetName()))
	if ids, ok := r.GetEntry().GetAdditionalDetails()["revoke"]; ok {
		s.revoked = append(s.revoked, ids)
	}
	return &changelogs.SendChangeLogResponse{}, nil
}

func (s *sink) revocations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.revoked)
}

// ancestry lists each span under its parents.
func (s *sink) ancestry() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var lines []string
	for id, line := range s.names {
		for id = s.parents[id]; id != ""; id = s.parents[id] {
			line = s.names[id] + " > " + line
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestTracesAreExported(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"grpc", "http/protobuf"} {
		t.Run(protocol, func(t *testing.T) {
			e := newEKS(t)
			s, address := newSink(e.Env, "tcp", "127.0.0.1:0")
			if protocol != "grpc" {
				server := httptest.NewServer(s)
				t.Cleanup(server.Close)
				address = server.Listener.Addr().String()
			}
			running := e.StartBinary("OTEL_EXPORTER_OTLP_PROTOCOL="+protocol, "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+address)
			e.settled("apps")
			running.Stop(syscall.SIGTERM)
			e.Check(lacks("the traces", s.ancestry(),
				"Reconcile FargateProfile > Connect > STS.GetCallerIdentity",
				"Reconcile FargateProfile > Observe > EKS.DescribeFargateProfile",
				"Reconcile FargateProfile > Create > EKS.CreateFargateProfile"))
		})
	}
}

func TestChangeLogs(t *testing.T) {
	e := newEKS(t)
	// The test's own temporary folder can be too long for a socket's path.
	s, socket := newSink(e.Env, "unix", filepath.Join(e.Dir, "changelogs.sock"))
	running := e.StartBinary("--enable-changelogs", "--changelogs-socket-path="+socket)
	p := e.settled("apps")
	e.Delete(p)
	e.AwaitGone(p)
	running.Stop(syscall.SIGTERM)

	s.mu.Lock()
	defer s.mu.Unlock()
	e.Check(harness.Diff("change log", []string{"OPERATION_TYPE_CREATE apps", "OPERATION_TYPE_DELETE apps"}, s.changes))
}

func TestBadSettingsAreRefused(t *testing.T) {
	t.Parallel()
	e := harness.NewConfined(t)
	for setting, want := range map[string]string{
		"POLL=0s":                     "must be longer than zero",
		"POLL=often":                  "--poll",
		"SELECTOR=a b":                "--selector must be a label selector",
		"MAX_CONCURRENT_RECONCILES=0": "at least 1",
		"OTEL_TRACES_EXPORTER=zipkin": "set it to otlp or none",
		"KUBECONFIG=" + os.DevNull:    "set KUBECONFIG, or run in a pod",
	} {
		cmd := e.Command("provider")
		cmd.Env = append(cmd.Env, "KUBECONFIG="+e.Kubeconfig, setting)
		out, err := cmd.CombinedOutput()
		if err == nil {
			t.Errorf("%s was accepted", setting)
		}
		e.Check(lacks(setting, string(out), want))
	}
}

func TestProviderLinksNoTestTooling(t *testing.T) {
	t.Parallel()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}}: {{join .Imports " "}} `, "../../cmd/provider").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		// Helm imports testing to ask whether it runs in a test.
		name, imports, _ := strings.Cut(line, ":")
		importsTesting := strings.Contains(imports, " testing ") && !strings.HasPrefix(name, "helm.sh/")
		if importsTesting || strings.Contains(name, "/sandbox") || strings.Contains(name, "/envtest") {
			t.Errorf("cmd/provider links %s", name)
		}
	}
}
