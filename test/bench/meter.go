package main

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"

	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
)

// A reading is what a stage has used so far.
type reading struct {
	at time.Time
	// writes and reads are the API server's own counts, by verb and resource.
	writes, reads map[string]float64
	calls         int
	// cpu is seconds by program. The simulators run in this one.
	cpu map[string]float64
}

// The programs whose CPU time is read, beside the one that is measured.
const (
	apiServer = "kube-apiserver"
	etcd      = "etcd"
	ourselves = "bench"
)

func (s *stage) read(ctx context.Context) (reading, error) {
	r := reading{at: time.Now(), writes: map[string]float64{}, reads: map[string]float64{}, calls: s.workload.wire().Count(sim.Call{})}
	var err error
	r.cpu, err = s.cpu()
	if err != nil {
		return r, err
	}
	requests, err := scrape(ctx, s.api, s.Admin.Host+"/metrics", "apiserver_request_total")
	for _, sample := range requests {
		m := sample.Metric
		request := strings.TrimSuffix(string(m["verb"]+" "+m["resource"]+"/"+m["subresource"]), "/")
		switch {
		case m["resource"] == "leases": // The API server renews one of its own.
		case slices.Contains([]model.LabelValue{"GET", "LIST", "WATCH"}, m["verb"]):
			r.reads[request] += float64(sample.Value)
		default:
			r.writes[request] += float64(sample.Value)
		}
	}
	return r, err
}

// minus returns what was used between two readings.
func (r reading) minus(earlier reading) reading {
	subtract := func(a, b map[string]float64) map[string]float64 {
		difference := map[string]float64{}
		for key := range a {
			if a[key] != b[key] {
				difference[key] = a[key] - b[key]
			}
		}
		return difference
	}
	return reading{
		at: r.at, writes: subtract(r.writes, earlier.writes), reads: subtract(r.reads, earlier.reads),
		calls: r.calls - earlier.calls, cpu: subtract(r.cpu, earlier.cpu),
	}
}

func sum(values map[string]float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

// cpu returns the CPU seconds of a stage's programs, which it recognises by the folder that they run in.
func (s *stage) cpu() (map[string]float64, error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return nil, errors.Wrap(err, "the benchmark needs Linux's /proc")
	}
	seconds := map[string]float64{}
	for _, p := range all {
		stat, err := p.Stat()
		if err != nil {
			continue // It has exited.
		}
		if p.PID == os.Getpid() {
			seconds[ourselves] = stat.CPUTime()
		} else if dir, _ := p.Cwd(); stat.PPID == os.Getpid() && strings.HasPrefix(dir+"/", s.Dir+"/") {
			seconds[stat.Comm] += stat.CPUTime()
		}
	}
	return seconds, nil
}

// peak returns the most memory that has been resident, in MiB.
func (p *program) peak() (float64, error) {
	proc, err := procfs.NewProc(p.pid)
	if err != nil {
		return 0, errors.Wrapf(err, "the program has exited; it wrote:\n%s", p.Output())
	}
	status, err := proc.NewStatus()
	return float64(status.VmHWM) / (1 << 20), err
}

func scrape(ctx context.Context, c *http.Client, url, metric string) (model.Vector, error) {
	resp, err := fetch(ctx, c, url)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(resp.Body)
	if err != nil {
		return nil, errors.Wrapf(err, "cannot read %s", url)
	}
	if families[metric] == nil {
		return nil, errors.Errorf("%s has no %s", url, metric)
	}
	return expfmt.ExtractSamples(&expfmt.DecodeOptions{}, families[metric])
}

// saveProfile saves what a pprof endpoint gives, if profiles are asked for.
func (b *bench) saveProfile(ctx context.Context, c *http.Client, url, name string) error {
	if b.Profiles == "" {
		return nil
	}
	resp, err := fetch(ctx, c, url)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	profile, err := io.ReadAll(resp.Body)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(b.Profiles, strings.ReplaceAll(name, " ", "-")+".prof"), profile, 0o600)
}
