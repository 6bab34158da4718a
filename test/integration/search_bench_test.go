package integration

import (
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/test/harness"
)

// BenchmarkSearchPromptness reports the slowest of its runs.
func BenchmarkSearchPromptness(b *testing.B) {
	slowest := map[string]time.Duration{}
	for b.Loop() {
		for name, d := range operatorCases {
			e := searchIn(harness.NewConfined(b))
			e.startOperators(e.Env)
			running := e.start(harness.Poll(time.Minute))
			c, _ := e.logs(d)
			since := func(metric string, start time.Time) { slowest[metric] = max(slowest[metric], time.Since(start)) }

			release := e.operators.Hold(e.Namespace, "logs")
			e.Await(c, harness.Not(ready, ""))
			credential := "credential: {type: User}"
			if d == openShift {
				credential = "credential: {type: ClientCertificate}"
			}
			a := e.associate("app", credential)
			e.Await(a, pending("to have a node that runs"))
			start := time.Now()
			release()
			e.Await(c, harness.Ready())
			since(name+"-ready-s", start)
			e.Await(a, harness.Ready())
			since(name+"-established-s", start)
			running.Stop()
		}
	}
	for metric, d := range slowest {
		b.ReportMetric(d.Seconds(), metric)
	}
}
