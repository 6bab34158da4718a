// Package conformance tries to break the rules that every kind obeys. It runs the real
// provider command against real API servers and the simulators. Every request goes through
// a proxy that injects faults. A seed decides the schedule; see docs/concepts/guarantees.md.
package conformance

import (
	"flag"
	"fmt"
	"hash/fnv"
	"log"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/test/harness"
)

var (
	long      = flag.Bool("chaos", false, "run the long schedule")
	seed      = flag.Uint64("seed", 0, "the schedule's seed; by default 1, and with -chaos a random one")
	logWrites = flag.Bool("writes", false, "log each write of the provider's, to trace a finding")
	// timeout is long because the machine may be loaded. No run passes by being slow.
	timeout = flag.Duration("patience", 6*time.Minute, "how long an environment may take to settle")
)

func TestMain(m *testing.M) {
	if route := os.Getenv(routeVariable); route != "" {
		if err := runRoutedProvider(route); err != nil {
			log.Fatal(err)
		}
		return
	}
	flag.Parse()
	switch {
	case *seed != 0:
	case *long:
		*seed = 1 + rand.Uint64N(1e9)
	default:
		*seed = 1
	}
	fmt.Printf("seed %d\n", *seed)
	code := harness.Main(m, nil)
	clusterPairs.stop()
	os.Exit(code)
}

// random returns one test's random numbers, which do not depend on any other test.
func random(t *testing.T) *rand.Rand {
	t.Helper()
	name := fnv.New64a()
	_, _ = name.Write([]byte(t.Name()))
	return rand.New(rand.NewPCG(*seed, name.Sum64()))
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }
