// Command bench measures the real provider command on a real API server, beside a
// baseline. docs/performance.md describes the method.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/go-logr/logr"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/provider/telemetry"
	"github.com/providerappstack/provider-appstack/internal/sandbox/programs"
)

const module = "github.com/providerappstack/provider-appstack"

type bench struct {
	Only     []string      `enum:"${scenarios}" help:"Run only these scenarios: ${scenarios}."`
	Size     int           `default:"1000" help:"Resources in a run. The scenario scale has ten times as many, and a round of churn half."`
	Fleet    int           `default:"50000" help:"Resources in the scenario fleet, which runs only if --only names it."`
	Rounds   int           `default:"3" help:"Rounds of churn."`
	Rest     time.Duration `default:"70s" help:"How long to watch at rest. The default gives every resource a poll."`
	Chart    string        `default:"dist/ready.svg" help:"Where to draw Ready over time." type:"path"`
	Release  string        `placeholder:"DIR" help:"A checkout of a released commit, after make build, to compare with." type:"existingdir"`
	Profiles string        `help:"Save the provider's and the API server's profiles in this folder." type:"existingdir"`

	kubernetes programs.Kubernetes
	// bin holds the programs that are measured.
	bin string

	mu      sync.Mutex
	runs    []*run
	results []result
}

func main() {
	var names []string
	for _, s := range scenarios() {
		names = append(names, s.name)
	}
	b := &bench{}
	kong.Parse(b, kong.Name("bench"), kong.Vars{"scenarios": strings.Join(names, ",")})
	telemetry.Capture(logr.Discard())
	log.SetFlags(log.Ltime)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// Validate refuses a size that leaves a shard empty.
func (b *bench) Validate() error {
	if min(b.Size, b.Fleet) < shardCount*perCluster {
		return errors.Errorf("--size and --fleet must be at least %d", shardCount*perCluster)
	}
	return nil
}

func (b *bench) run(ctx context.Context) error {
	finder, err := programs.NewFinder(os.Stderr)
	if err != nil {
		return err
	}
	b.kubernetes, err = finder.Kubernetes(ctx)
	if err != nil {
		return err
	}
	b.bin, err = os.MkdirTemp("", "appstack-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.bin) }()
	build := exec.CommandContext(ctx, "go", "build", "-o", b.bin+"/", module+"/cmd/provider", module+"/cmd/appstack", module+"/test/bench/baseline") //nolint:gosec // Our own packages.
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build the programs: %w\n%s", err, out)
	}

	// What has been measured is worth seeing even if a later scenario fails.
	defer b.print(os.Stdout)
	for _, s := range scenarios() {
		byDefault := len(b.Only) == 0 && s.name != fleet
		if !byDefault && !slices.Contains(b.Only, s.name) {
			continue
		}
		log.Println("Running", s.name)
		if err := s.run(b, ctx); err != nil {
			return errors.WithMessage(err, s.name)
		}
	}
	return b.draw()
}
