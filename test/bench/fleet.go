package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	"github.com/prometheus/procfs"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	fleet = "fleet"

	progressInterval = time.Minute
	// fleetBatch is how many resources are created between two lines of progress.
	fleetBatch = 10_000
	// maxMessages bounds the different errors that are printed.
	maxMessages = 40
)

// digits matches what differs between two resources' errors of one cause.
var digits = regexp.MustCompile(`[0-9a-f-]*[0-9][0-9a-f-]*`)

// fleet brings profiles to Ready over four shards. They are the kind that costs the API server
// least. It prints as it goes, so that a run that breaks or is interrupted says what broke first.
func (b *bench) fleet(ctx context.Context) error {
	return b.withStage(ctx, newProfiles(), func(s *stage) error {
		m := &fleetMonitor{stage: s, printed: sets.New[string]()}
		for first := 0; first < b.Fleet; first += fleetBatch {
			err := s.create(ctx, first, min(first+fleetBatch, b.Fleet), s.workload.resource)
			m.report(ctx)
			if err != nil {
				return err
			}
		}
		var err error
		m.shards, err = s.startShards(ctx)
		if err != nil {
			return err
		}
		err = m.awaitReady(ctx)
		// An interrupted run reports once more.
		m.report(context.WithoutCancel(ctx))
		m.record()
		if err != nil || b.Rest == 0 {
			return err
		}
		return m.watchAtRest(ctx)
	})
}

// A fleetMonitor prints the state of a stage and of its shards.
type fleetMonitor struct {
	*stage

	shards []*program
	// logRead is how many bytes of each shard's log have been read, and errors how many errors were in them.
	logRead, errors [shardCount]int
	printed         sets.Set[string]
}

// awaitReady ends early if a shard exits, or if nothing has turned Ready for a long time.
func (m *fleetMonitor) awaitReady(ctx context.Context) error {
	reported := time.Now()
	progressed, ready := time.Now(), 0
	for ready < m.bench.Fleet {
		if err := sleep(ctx, time.Second); err != nil {
			return err
		}
		if now := m.readiness.count(); now > ready {
			progressed, ready = time.Now(), now
		}
		if time.Since(progressed) > waitTimeout {
			return errors.Errorf("nothing has turned Ready for %s", waitTimeout)
		}
		for i, p := range m.shards {
			select {
			case <-p.Exited():
				output := p.Output()
				return errors.Errorf("shard %d has exited; its log ends:\n%s", i, output[max(0, len(output)-2000):])
			default:
			}
		}
		if time.Since(reported) > progressInterval {
			m.report(ctx)
			reported = time.Now()
		}
	}
	return nil
}

// watchAtRest lets a poll pass before it counts, since that one is still busy with what the creates have left.
func (m *fleetMonitor) watchAtRest(ctx context.Context) error {
	b := m.bench
	before, err := m.readAfter(ctx, b.Rest)
	if err != nil {
		return err
	}
	after, err := m.readAfter(ctx, b.Rest)
	if err != nil {
		return err
	}
	m.report(ctx)
	used := after.minus(before)
	b.withoutTarget("fleet: cores of all shards at rest", used.cpu[ours]/b.Rest.Seconds(), "")
	b.withoutTarget("fleet: calls a minute at rest", float64(used.calls)/b.Rest.Minutes(), "")
	b.atMost("fleet: API writes at rest", sum(used.writes), 0, "")
	return nil
}

func (m *fleetMonitor) record() {
	b := m.bench
	b.atLeast("fleet: profiles Ready", float64(m.readiness.count()), float64(b.Fleet), "")
	b.withoutTarget("fleet: time", time.Since(m.shards[0].started).Seconds(), "s")
	for i, p := range m.shards {
		if peak, err := p.peak(); err == nil {
			b.withoutTarget(fmt.Sprintf("fleet: peak memory of shard %d", i), peak, "MiB")
		}
		b.withoutTarget(fmt.Sprintf("fleet: errors of shard %d", i), float64(m.errors[i]), "")
	}
}

func (m *fleetMonitor) report(ctx context.Context) {
	for i := range m.shards {
		m.readLog(i)
	}
	log.Printf("fleet: %d exist, %d Ready; errors by shard %v; %s", m.readiness.known(), m.readiness.count(), m.errors, m.apiState(ctx))
	log.Printf("fleet: memory and CPU: %s", strings.Join(m.programs(), ", "))
}

// readLog counts a shard's new errors and failed reconciles, and prints the first of each message.
func (m *fleetMonitor) readLog(shard int) {
	for line := range strings.Lines(m.shards[shard].Output()[m.logRead[shard]:]) {
		if !strings.HasSuffix(line, "\n") {
			return
		}
		m.logRead[shard] += len(line)
		isError := strings.Contains(line, `"level":"ERROR"`) || strings.Contains(line, `"type":"Warning"`) || strings.Contains(line, `"cause":`)
		if !isError {
			continue
		}
		m.errors[shard]++
		var entry struct{ Msg, Err, Cause string }
		_ = json.Unmarshal([]byte(line), &entry) // A line that is not JSON is printed all the same.
		message := digits.ReplaceAllString(entry.Msg+entry.Err+entry.Cause, "")
		if !m.printed.Has(message) && m.printed.Len() < maxMessages {
			m.printed.Insert(message)
			log.Printf("fleet: shard %d: %.600s", shard, line)
		}
	}
}

// apiState describes etcd's size, the requests that the API server has refused or failed, and the watches that it has ended as too slow.
func (m *fleetMonitor) apiState(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, progressInterval)
	defer cancel()
	url := m.Admin.Host + "/metrics"
	requests, err := scrape(ctx, m.api, url, "apiserver_request_total")
	if err != nil {
		return "the API server does not answer: " + err.Error()
	}
	failed := map[string]int{}
	for _, sample := range requests {
		if code := string(sample.Metric["code"]); code == "429" || strings.HasPrefix(code, "5") {
			failed[code] += int(sample.Value)
		}
	}
	// The metric is absent until a watch has been ended.
	watchers, _ := scrape(ctx, m.api, url, "apiserver_terminated_watchers_total")
	ended := 0
	for _, sample := range watchers {
		ended += int(sample.Value)
	}
	state := fmt.Sprintf("failed requests %v; %d watches ended", failed, ended)
	size, err := scrape(ctx, m.api, url, "apiserver_storage_size_bytes")
	if err != nil || len(size) == 0 {
		return state + "; etcd does not give its size"
	}
	return fmt.Sprintf("%s; etcd holds %.0f MiB", state, size[0].Value/(1<<20))
}

// programs describes this program and those that it has started, in that order, and the free memory.
func (m *fleetMonitor) programs() []string {
	var described []string
	all, _ := procfs.AllProcs()
	slices.SortFunc(all, func(a, b procfs.Proc) int { return a.PID - b.PID })
	for _, p := range all {
		stat, err := p.Stat()
		if err == nil && (p.PID == os.Getpid() || stat.PPID == os.Getpid()) {
			described = append(described, fmt.Sprintf("%s %d MiB %.0f s", stat.Comm, stat.ResidentMemory()>>20, stat.CPUTime()))
		}
	}
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return described
	}
	if memory, err := proc.Meminfo(); err == nil && memory.MemAvailable != nil {
		described = append(described, fmt.Sprintf("%d MiB free", *memory.MemAvailable>>10))
	}
	return described
}
