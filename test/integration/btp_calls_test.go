package integration

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

var bindingCalls = sim.Call{Scope: smsim.Bindings}

// bulk creates n bindings on one instance, starts the provider, and returns the
// calls that each cost until all were Ready.
func (e *btp) bulk(n int, start func()) float64 {
	e.instance("db")
	for i := range n {
		e.binding(fmt.Sprint("app", i))
	}
	start()
	for pending, list := n, new(btpv1alpha1.ServiceBindingList); pending > 0; {
		// Each round must make progress, however long the whole takes.
		e.Eventually(func() string {
			time.Sleep(time.Second)
			e.Must(e.Client.List(e.Context(), list, client.InNamespace(e.Namespace)))
			left := len(slices.DeleteFunc(list.Items, func(b binding) bool { return b.GetCondition(ready).Status == corev1.ConditionTrue }))
			if left == pending {
				return fmt.Sprint(left, " bindings are not Ready")
			}
			pending = left
			return ""
		})
	}
	return float64(e.sm.Count(bindingCalls)) / float64(n)
}

func TestBindingsShareTheirCalls(t *testing.T) {
	e := btpIn(harness.NewConfined(t))
	e.account.Set(func(c *smsim.Conditions) { c.OperationTime, c.PageSize = 2*time.Second, 50 })
	var running *harness.Provider
	if each := e.bulk(100, func() { running = e.Start(harness.Poll(time.Second)) }); each > 2.5 {
		t.Errorf("a binding cost %.2f calls", each)
	}
	running.AwaitReconciles(2, "app0", "app99")
	before, start := e.sm.Count(bindingCalls), time.Now()
	running.AwaitReconciles(5, "app0", "app99")
	// Ten a minute, and one list of two pages that may straddle the start.
	if calls := e.sm.Count(bindingCalls) - before; float64(calls) > 2+10*time.Since(start).Minutes() {
		t.Errorf("%d calls in a steady state in %s", calls, time.Since(start))
	}
}

// BenchmarkBindingPromptness measures the slowest of several reactions of each sort.
func BenchmarkBindingPromptness(b *testing.B) {
	slowest := map[string]time.Duration{}
	for b.Loop() {
		e := btpIn(harness.NewConfined(b))
		e.sm.SetLatency(50 * time.Millisecond)
		e.account.Set(func(c *smsim.Conditions) { c.OperationTime = 2 * time.Second })
		running := e.Start(harness.Poll(time.Minute))
		since := func(metric string, start time.Time) { slowest[metric] = max(slowest[metric], time.Since(start)) }

		app := e.binding("app", rotating("10s", "2s"))
		e.Await(e.instance("db"), harness.Ready())
		start := time.Now()
		e.awaitCalls(1, createBinding)
		since("ready-to-bind-s", start)

		e.AwaitSettled(app)
		secret := e.secretOf(app)
		start = time.Now()
		e.Delete(secret)
		e.AwaitSecret("app", harness.Strings(secret))
		since("repair-s", start)

		record, _ := rotation.ParseRecord(secret.Annotations["appstack.crossplane.io/rotation"])
		e.awaitCalls(2, createBinding)
		since("due-to-mint-s", record.SwitchedAt.Add(10*time.Second))
		running.Stop()
	}
	for metric, d := range slowest {
		b.ReportMetric(d.Seconds(), metric)
	}
}
