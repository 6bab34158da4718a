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

// A deployment runs the provider command. Its oldest replica is the one that works.
type deployment struct {
	plane      *plane
	kubeconfig string
	flags      []string

	mu       sync.Mutex
	replicas []*replica
	log      []string
	ended    bool
}

type replica struct {
	*process.Process

	metrics string
}

func newDeployment(p *plane, kubeconfig string, flags []string) *deployment {
	d := &deployment{plane: p, kubeconfig: kubeconfig, flags: flags}
	p.t.Cleanup(func() {
		d.end()
		if p.t.Failed() {
			p.t.Logf("the last events and errors of %s's provider:\n%s", p.ownerID, strings.Join(d.log[max(0, len(d.log)-60):], ""))
		}
	})
	return d
}

// start adds a replica.
func (d *deployment) start() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.add(); err != nil {
		d.plane.t.Error(err)
	}
}

func (d *deployment) add() error {
	if d.ended {
		return nil
	}
	p := d.plane
	addresses, err := process.FreeAddresses(p.ctx(), 1)
	if err != nil {
		return err
	}
	// The poll also caps the backoff, which would otherwise grow to a minute.
	cmd, err := harness.Command("provider", append([]string{
		"--debug", "--poll=4s", "--allow-loopback", "--selector=" + harness.Label + "=" + p.namespace,
		// No fault keeps a write back for longer.
		"--broker-timeout=15s",
		"--metrics-bind-address=" + addresses[0], "--health-probe-bind-address=0",
		"--enable-changelogs", "--changelogs-socket-path=" + p.ears.socket,
	}, d.flags...)...)
	if err != nil {
		return err
	}
	// Spans go out soon, or a kill would take most of them along.
	cmd.Env = append(cmd.Env, "KUBECONFIG="+d.kubeconfig, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "OTEL_EXPORTER_OTLP_ENDPOINT="+p.ears.collector, "OTEL_BSP_SCHEDULE_DELAY=200")
	dir, err := os.MkdirTemp(p.ears.dir, "")
	if err != nil {
		return err
	}
	running, err := process.Start(cmd, dir)
	if err == nil {
		r := &replica{Process: running, metrics: "http://" + addresses[0] + "/metrics"}
		d.replicas = append(d.replicas, r)
		go d.revive(r)
	}
	return err
}

// revive restarts a replica that ends by itself, as a kubelet would.
func (d *deployment) revive(r *replica) {
	<-r.Exited()
	d.mu.Lock()
	defer d.mu.Unlock()
	at := slices.Index(d.replicas, r)
	if at < 0 {
		return
	}
	d.replicas = slices.Delete(d.replicas, at, at+1)
	lines := strings.Split(strings.TrimSpace(r.Output()), "\n")
	d.plane.t.Logf("the provider ended by itself: %s", lines[len(lines)-1])
	d.collect(r)
	time.Sleep(time.Second)
	if err := d.add(); err != nil {
		d.plane.t.Error(err)
	}
}

// kill ends the oldest replica with SIGKILL.
func (d *deployment) kill() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.remove(syscall.SIGKILL)
}

// end stops all replicas for good, and lets them send their last spans.
func (d *deployment) end() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.ended = true; len(d.replicas) > 0; {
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

// sample lets the ears hear the metrics, some of which last only as long as a fault.
func (d *deployment) sample() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range d.replicas {
		d.scrape(r)
	}
}

func (d *deployment) scrape(r *replica) {
	request, _ := http.NewRequestWithContext(d.plane.ctx(), http.MethodGet, r.metrics, nil)
	request.Close = true
	// A replica that has only just started does not answer.
	if reply, err := (&http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableCompression: true}}).Do(request); err == nil {
		body, _ := io.ReadAll(reply.Body)
		_ = reply.Body.Close()
		d.plane.ears.hear(metrics, body)
	}
}

// collect reads the log of a replica that has ended.
func (d *deployment) collect(r *replica) {
	output := r.Output()
	d.plane.ears.hear(logs, []byte(output))
	for _, f := range crashes(output) {
		d.plane.ledger.add(f)
	}
	for line := range strings.Lines(output) {
		if strings.Contains(line, `"level":"ERROR"`) || strings.Contains(line, `"level":"INFO"`) && strings.Contains(line, `"reason":`) {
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

func (w *world) read(path string) string {
	content, err := os.ReadFile(path)
	w.must(err)
	return string(content)
}
