// Package integration tests lifecycles on a real API server, with the real SDK
// speaking HTTP to the simulators.
package integration

import (
	"context"
	"os"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/test/harness"
)

const (
	ready    = xpv2.TypeReady
	synced   = xpv2.TypeSynced
	upToDate = xpv2.TypeUpToDate
)

func TestMain(m *testing.M) {
	os.Exit(harness.Main(m, func(ctx context.Context, c *sandbox.Cluster) error {
		operators, err := operatorCRDs()
		if err == nil {
			err = c.Install(append(operators, referentCRDs()...)...)
		}
		if err != nil {
			return err
		}
		return harness.ApplyRBAC(ctx, c)
	}))
}

func policies(actions ...xpv2.ManagementAction) xpv2.ManagementPolicies { return actions }

// oneNamespace starts a parallel test whose provider sees only the test's namespace.
func oneNamespace(t *testing.T) *harness.Env {
	t.Helper()
	t.Parallel()
	return harness.NewConfined(t)
}

// allNamespaces starts a parallel test that needs several namespaces, or installs CRDs.
func allNamespaces(t *testing.T) *harness.Env {
	t.Helper()
	t.Parallel()
	return harness.New(t)
}
