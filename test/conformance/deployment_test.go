package conformance

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// poll also caps the provider's backoff, which would otherwise grow to a minute.
const poll = 4 * time.Second

// A deployment runs the provider command. Its oldest replica is the one that works.
type deployment struct {
	installation *installation
	kubeconfig   string
	flags        []string
	// route, if set, is the value of routeVariable.
	route string

	mu       sync.Mutex
	replicas []*replica
	log      []string
	stopped  bool
}

type replica struct {
	*process.Process

	metrics string
}

func newDeployment(inst *installation, kubeconfig string, flags []string) *deployment {
	d := &deployment{installation: inst, kubeconfig: kubeconfig, flags: flags}
	inst.t.Cleanup(func() {
		d.stop()
		if inst.t.Failed() {
			inst.t.Logf("the last events and errors of %s's provider:\n%s", inst.ownerID, strings.Join(d.log[max(0, len(d.log)-60):], ""))
		}
	})
	return d
}

// start adds a replica.
func (d *deployment) start() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.add(); err != nil {
		d.installation.t.Error(err)
	}
}

func (d *deployment) add() error {
	if d.stopped {
		return nil
	}
	inst := d.installation
	addresses, err := process.FreeAddresses(inst.ctx(), 1)
	if err != nil {
		return err
	}
	cmd, err := harness.Command("provider", append([]string{
		"--debug", "--poll=" + poll.String(), "--allow-loopback", "--selector=" + harness.Label + "=" + inst.namespace,
		// No fault keeps a write back for longer.
		"--broker-timeout=15s",
		"--metrics-bind-address=" + addresses[0], "--health-probe-bind-address=0",
		"--enable-changelogs", "--changelogs-socket-path=" + inst.recorder.socket,
	}, d.flags...)...)
	if err != nil {
		return err
	}
	if d.route != "" {
		cmd.Env = append(cmd.Env, routeVariable+"="+d.route)
		cmd.Path, err = os.Executable()
	}
	if err != nil {
		return err
	}
	// Spans are exported soon, or a kill would lose most of them.
	cmd.Env = append(cmd.Env, "KUBECONFIG="+d.kubeconfig, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "OTEL_EXPORTER_OTLP_ENDPOINT="+inst.recorder.collector, "OTEL_BSP_SCHEDULE_DELAY=200")
	dir, err := os.MkdirTemp(inst.recorder.dir, "")
	if err != nil {
		return err
	}
	running, err := process.Start(cmd, dir)
	if err == nil {
		r := &replica{Process: running, metrics: "http://" + addresses[0] + "/metrics"}
		d.replicas = append(d.replicas, r)
		go d.restartOnExit(r)
	}
	return err
}

// restartOnExit restarts a replica that exits by itself, as a kubelet would.
func (d *deployment) restartOnExit(r *replica) {
	<-r.Exited()
	d.mu.Lock()
	defer d.mu.Unlock()
	at := slices.Index(d.replicas, r)
	if at < 0 {
		return
	}
	d.replicas = slices.Delete(d.replicas, at, at+1)
	lines := strings.Split(strings.TrimSpace(r.Output()), "\n")
	d.installation.t.Logf("the provider exited by itself: %s", lines[len(lines)-1])
	d.collect(r)
	time.Sleep(time.Second)
	if err := d.add(); err != nil {
		d.installation.t.Error(err)
	}
}

// kill stops the oldest replica with SIGKILL.
func (d *deployment) kill() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.remove(syscall.SIGKILL)
}

// stop stops all replicas for good, and lets them send their last spans.
func (d *deployment) stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stopped = true
	for len(d.replicas) > 0 {
		d.remove(syscall.SIGTERM)
	}
}

func (d *deployment) remove(signal os.Signal) {
	if len(d.replicas) == 0 {
		return
	}
	r := d.replicas[0]
	d.replicas = d.replicas[1:]
	d.scrape(r)
	r.Stop(signal)
	d.collect(r)
}

// sample records the metrics, some of which last only as long as a fault.
func (d *deployment) sample() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range d.replicas {
		d.scrape(r)
	}
}

func (d *deployment) scrape(r *replica) {
	request, _ := http.NewRequestWithContext(d.installation.ctx(), http.MethodGet, r.metrics, nil)
	request.Close = true
	// A replica that has only just started does not answer.
	if reply, err := (&http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableCompression: true}}).Do(request); err == nil {
		body, _ := io.ReadAll(reply.Body)
		_ = reply.Body.Close()
		d.installation.recorder.record(metrics, body)
	}
}

// collect reads the log of a replica that has exited.
func (d *deployment) collect(r *replica) {
	output := r.Output()
	d.installation.recorder.record(logs, []byte(output))
	for _, f := range crashes(output) {
		d.installation.findingLog.add(f)
	}
	for line := range strings.Lines(output) {
		isEvent := strings.Contains(line, `"level":"INFO"`) && strings.Contains(line, `"reason":`)
		if isEvent || strings.Contains(line, `"level":"ERROR"`) {
			d.log = append(d.log, line)
		}
	}
}

// crashes finds panics, and the race detector's reports.
func crashes(output string) []finding {
	var found []finding
	for _, sign := range []string{"WARNING: DATA RACE", "Observed a panic", "\npanic: ", "\nfatal error: "} {
		if at := strings.Index(output, sign); at >= 0 {
			found = append(found, finding{crash, fmt.Sprintf("%.6000s", output[at:])})
		}
	}
	return found
}

func (env *environment) read(path string) string {
	content, err := os.ReadFile(path)
	env.must(err)
	return string(content)
}
