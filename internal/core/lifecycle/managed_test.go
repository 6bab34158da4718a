package lifecycle

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"github.com/crossplane/crossplane-runtime/v2/pkg/test"
	"github.com/prometheus/client_golang/prometheus"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMetricsKeepNothingOfAForgottenResource(t *testing.T) {
	// Long names make what is kept stand out from the noise.
	const resources, nameSize = 200, 50 << 10
	c, metrics := newTestCrossplane(test.NewMockClient())
	upToDate := managed.ExternalClientFns{
		ObserveFn: func(context.Context, resource.Managed) (managed.ExternalObservation, error) {
			return managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: true}, nil
		},
		DisconnectFn: func(context.Context) error { return nil },
	}
	connector := managed.ExternalConnectorFn(func(context.Context, resource.Managed) (managed.ExternalClient, error) { return upToDate, nil })

	before := liveHeap()
	for i := range resources {
		mg := newInstance()
		mg.SetName(fmt.Sprint(i, strings.Repeat("x", nameSize)))
		mg.SetWriteConnectionSecretToReference(nil)
		rec := &reconciliation{mg: mg, before: mg.DeepCopy(), state: &resourceState{}}
		if _, err := c.reconcile(t.Context(), rec, managed.WithExternalConnector(connector), managed.WithFinalizer(resource.NewNopFinalizer())); err != nil {
			t.Fatal(err)
		}
	}
	if kept := liveHeap() - before; kept > resources*nameSize/2 {
		t.Errorf("%d KiB are kept of resources that are gone", kept>>10)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics)
	gathered, _ := registry.Gather()
	if !strings.Contains(fmt.Sprint(gathered), "crossplane_managed_resource_first_time_to_reconcile_seconds") {
		t.Error("the registered histogram was not fed")
	}
}
