//go:build linux

// Package limits tries each limit, and the costliest input within it, in a process
// whose memory and CPU time the kernel caps. A busy machine changes neither.
package limits

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// An input comes in any size.
type input struct {
	// prepare builds the input, and returns the work that is measured.
	prepare func(t *testing.T, size int) func() error
	// usual and most are sizes that are accepted. Either may be zero, for none.
	usual, most int
	// past are sizes that are refused, in these words.
	past    []int
	refusal string
	// guarded makes the tests try the size most, which otherwise only the benchmark does. It is for
	// work that would be quadratic if done the plain way.
	guarded bool
	// capMiB, if set, lowers the tests' cap on memory.
	capMiB uint64
}

func inputs() map[string]input {
	all := map[string]input{}
	for _, some := range []map[string]input{awsInputs, bindingInputs, replyInputs, searchInputs, archiveInputs, meshInputs, importInputs} {
		maps.Copy(all, some)
	}
	return all
}

// A job is what a child process is to do, and within what.
type job struct {
	Input   string
	Size    int
	Seconds uint64
	MiB     uint64
}

// A cost is what the work took. Only Peak includes the program and the input.
type cost struct {
	Refusal         string
	CPU             time.Duration
	Allocated, Peak uint64
}

const jobVariable = "APPSTACK_CAPPED_JOB"

func TestLimits(t *testing.T) {
	if os.Getenv(jobVariable) != "" {
		runJob(t)
		return
	}
	for name, in := range inputs() {
		sizes := in.past
		if in.guarded {
			sizes = append([]int{in.most}, sizes...)
		}
		for _, size := range sizes {
			t.Run(fmt.Sprint(name, "/", size), func(t *testing.T) {
				t.Parallel()
				got := job{name, size, 5, cmp.Or(in.capMiB, 512)}.run(t).Refusal
				if size == in.most && got != "" {
					t.Errorf("want no refusal, got %q", got)
				} else if size != in.most && !strings.Contains(got, in.refusal) {
					t.Errorf("want the refusal %q, got %q", in.refusal, got)
				}
			})
		}
	}
}

func BenchmarkLimits(b *testing.B) {
	all := inputs()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		in := all[name]
		for _, size := range slices.Compact(slices.Concat([]int{in.usual, min(10*in.usual, in.most), in.most}, in.past)) {
			if size == 0 {
				continue
			}
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				var sum cost
				for b.Loop() {
					c := job{name, size, 30, 2048}.run(b)
					if refused := c.Refusal != ""; refused != slices.Contains(in.past, size) {
						b.Fatalf("the refusal is %q", c.Refusal)
					}
					sum = cost{CPU: sum.CPU + c.CPU, Allocated: sum.Allocated + c.Allocated, Peak: max(sum.Peak, c.Peak)}
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(sum.CPU.Seconds()*1000/float64(b.N), "cpu-ms/op")
				b.ReportMetric(float64(sum.Allocated)/(1<<20)/float64(b.N), "alloc-MiB/op")
				b.ReportMetric(float64(sum.Peak>>20), "peak-MiB")
			})
		}
	}
}

func (j job) run(tb testing.TB) cost {
	tb.Helper()
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		tb.Skip("the race detector needs many times the memory and the time")
	}
	encoded, err := json.Marshal(j)
	must(tb, err)
	child := exec.CommandContext(tb.Context(), os.Args[0], "-test.run=^TestLimits$", "-test.v")
	// GOMAXPROCS is 1, because each thread's stack counts towards the cap on memory, and
	// garbage collection on idle threads towards the cap on CPU time.
	child.Env = append(os.Environ(), jobVariable+"="+string(encoded), "GOMAXPROCS=1")
	output, err := child.CombinedOutput()
	if err != nil {
		tb.Fatalf("with %d s of CPU and %d MiB, the process ended with %v:\n%.600s", j.Seconds, j.MiB, err, output)
	}
	_, report, done := strings.Cut(string(output), jobVariable)
	if !done {
		tb.Skipf("%s", output)
	}
	var c cost
	must(tb, json.NewDecoder(strings.NewReader(report)).Decode(&c))
	return c
}

// runJob is the work of the capped process.
func runJob(t *testing.T) {
	t.Helper()
	var j job
	must(t, json.Unmarshal([]byte(os.Getenv(jobVariable)), &j))
	must(t, syscall.Setrlimit(syscall.RLIMIT_CPU, &syscall.Rlimit{Cur: j.Seconds, Max: j.Seconds}))
	// Go reserves far more address space than it uses, so the cap is on what is writable.
	must(t, syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: j.MiB << 20, Max: j.MiB << 20}))

	work := inputs()[j.Input].prepare(t, j.Size)
	runtime.GC()
	before := spent(t)
	err := work()
	c := spent(t)
	c.CPU -= before.CPU
	c.Allocated -= before.Allocated
	if err != nil {
		c.Refusal = err.Error()
	}
	fmt.Print(jobVariable)
	must(t, json.NewEncoder(os.Stdout).Encode(c))
}

func spent(t *testing.T) cost {
	t.Helper()
	var (
		usage  syscall.Rusage
		memory runtime.MemStats
		peak   uint64
	)
	must(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	runtime.ReadMemStats(&memory)
	// The peak in usage can be the parent's.
	status, err := os.ReadFile("/proc/self/status")
	must(t, err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(line, &peak)
	must(t, err)
	return cost{CPU: time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), Allocated: memory.TotalAlloc, Peak: peak << 10}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// numbered joins n items with commas, each with its number in place of #.
func numbered(n int, item string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(item, "#", strconv.Itoa(i)) + ",")
	}
	return strings.TrimSuffix(all.String(), ",")
}

// nested returns JSON objects within each other, around a value.
func nested(depth int, value string) string {
	return strings.Repeat(`{"a":`, depth) + value + strings.Repeat("}", depth)
}
