// Package mesh tests ControlPlanes on a real API server. The tests install the sandbox's
// stand-in for Istio, and TestRealCharts repeats some of them on Istio's own charts.
package mesh

import (
	"flag"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
	"github.com/providerappstack/provider-appstack/internal/sandbox/fakeistio"
	"github.com/providerappstack/provider-appstack/test/harness"
)

const older, newer = "1.29.6", "1.30.3"

var useRealCharts = flag.Bool("real-charts", false, "run every test on Istio's real charts")

// sharedCluster is locked by the test that uses the shared cluster. A mesh has cluster-wide
// objects, so a cluster can hold only one test's mesh at a time.
var sharedCluster sync.Mutex

func TestMain(m *testing.M) { os.Exit(harness.Main(m, harness.ApplyRBAC)) }

// istio is what a test installs: two versions of the stand-in, or of the real charts.
type istio struct {
	// archives has each release's archive, by version.
	archives map[string][]byte
	// crds is how many CRDs a release has.
	crds int
}

// realIstio skips the test if Istio's charts are not at hand.
func realIstio(tb testing.TB) istio {
	tb.Helper()
	return istio{crds: 15, archives: map[string][]byte{older: istiotest.Archive(tb, older), newer: istiotest.Archive(tb, newer)}}
}

// defaultIstio returns the stand-in, unless -real-charts is set.
func defaultIstio(tb testing.TB) istio {
	tb.Helper()
	if *useRealCharts {
		return realIstio(tb)
	}
	standIn := istio{crds: 2, archives: map[string][]byte{}}
	for _, version := range []string{older, newer} {
		archive, err := fakeistio.Archive(version)
		if err != nil {
			tb.Fatal(err)
		}
		standIn.archives[version] = archive
	}
	return standIn
}

// shared waits for the shared cluster, and returns a fixture on it. The cluster keeps
// Istio's CRDs and namespace between tests.
func shared(tb testing.TB) *fixture {
	tb.Helper()
	sharedCluster.Lock()
	tb.Cleanup(sharedCluster.Unlock)
	return newFixture(harness.New(tb), defaultIstio(tb))
}

// newCluster starts a cluster that has never had a mesh.
func newCluster(tb testing.TB) *harness.Env {
	tb.Helper()
	e := harness.NewBare(tb)
	e.Must(e.Install(e.CRDs...))
	e.Must(harness.ApplyRBAC(e.Context(), e.Cluster))
	return e
}

// TestRealCharts repeats the tests whose outcome depends on what Istio's charts render. They
// share a cluster, since the API server takes many seconds to load Istio's CRDs.
func TestRealCharts(t *testing.T) {
	t.Parallel()
	if *useRealCharts {
		t.Skip("-real-charts runs each of these tests by itself")
	}
	charts := realIstio(t)
	parent := newCluster(t)
	var err error
	parent.Collects, err = parent.StartGarbageCollection(t.Context())
	parent.Must(err)

	for _, test := range []struct {
		name string
		run  func(*fixture)
	}{
		// The first test needs an empty cluster.
		{"Lifecycle", testLifecycle},
		{"Canary", testCanary},
		{"HandoverFromNoRevision", testHandoverFromNoRevision},
		{"AdoptFromIstioctl", testAdoptFromIstioctl},
		{"AdoptFromHelm", testAdoptFromHelm},
		{"FieldsOfOtherManagers", testFieldsOfOtherManagers},
		{"Gateway", testGateway},
		{"OverlayWithARevision", testOverlayWithARevision},
		{"RemoteProfile", testRemoteProfile},
	} {
		t.Run(test.name, func(t *testing.T) {
			e := *parent
			e.TB = t
			e.Namespace = strings.ToLower(test.name)
			e.AddNamespace(e.Namespace)
			test.run(newFixture(&e, charts))
		})
	}
}
