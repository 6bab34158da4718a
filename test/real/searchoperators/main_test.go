//go:build real

// Package searchoperators_test runs the real ECK and OpenSearch operators beside the provider, on a
// real API server that calls their webhooks. Kubernetes' own controllers make the pods. No container
// runs: a kubelet only writes their status, and searchsim answers for a cluster's nodes.
package searchoperators_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/providerappstack/provider-appstack/test/harness"
)

// shared is what runs beside the API server. The tests share it; each has its own namespace and provider.
var shared environment

func TestMain(m *testing.M) { os.Exit(run(m)) }

func run(m *testing.M) int {
	if len(givenOperators()) > 0 && !isolated() {
		// This returns only if it fails. The tests then skip, or fail in CI.
		fmt.Fprintln(os.Stderr, "cannot enter a private network:", isolate())
	}
	defer shared.stop()
	return harness.Main(m, shared.start)
}
