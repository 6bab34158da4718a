//go:build real

// Package real_test runs the provider against the real programs: a real API server, and
// the open-source Service Manager on PostgreSQL. The tests share both; each has its own
// namespace, subaccount and provider.
package real_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/real/smserver"
)

var serviceManager *smserver.Server

func TestMain(m *testing.M) { os.Exit(run(m)) }

func run(m *testing.M) int {
	var err error
	serviceManager, err = smserver.Start(context.Background())
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer serviceManager.Stop()
	return harness.Main(m, harness.ApplyRBAC)
}
