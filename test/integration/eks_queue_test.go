package integration

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestSiblingsNeverCollide(t *testing.T) {
	e := newEKS(t)
	var all []*profile
	for i := range 8 {
		all = append(all, e.profile(fmt.Sprint("p", i)))
	}
	e.Start()
	for _, p := range all {
		e.AwaitSettled(p)
	}
	for _, p := range all {
		e.Delete(p)
	}
	for _, p := range all {
		e.AwaitGone(p)
	}
	e.checkCalls(len(all), sim.Call{Op: opCreate})
	e.checkCalls(len(all), sim.Call{Op: opDelete})
	e.checkCalls(0, sim.Call{Status: http.StatusConflict})
}

func TestWaitsForSomeoneElsesProfile(t *testing.T) {
	e := newEKS(t)
	freeze(e.demo, true)
	e.demo.Seed(awssim.Profile{Name: "by-terraform", Status: awssim.Creating})
	e.Start()
	p := e.profile("apps")
	e.Await(p, harness.Waiting(`"by-terraform"`))
	e.awaitCalls(4, sim.Call{Op: opDescribe, Name: "by-terraform"})
	e.checkCalls(1, sim.Call{Op: opCreate})
	freeze(e.demo, false)
	e.AwaitSettled(p)
}

func TestPausedOrDeletedSiblingsLeaveTheQueue(t *testing.T) {
	e := newEKS(t)
	e.Start()
	freeze(e.demo, true)
	first := e.profile("first")
	e.Await(first, harness.Not(ready, xpv2.ReasonCreating))
	second := e.profile("second")
	e.Await(second, harness.Waiting(`"first"`))
	third := e.profile("third")
	e.Await(third, harness.Waiting(`"second"`))

	e.Delete(second)
	e.Await(third, harness.Waiting(`"first"`))
	e.Annotate(first, meta.AnnotationKeyReconciliationPaused, "true")
	e.Await(first, harness.Not(synced, xpv2.ReasonReconcilePaused))
	freeze(e.demo, false)
	e.AwaitSettled(third)
	e.checkHistory(e.demo, "first CREATING", "first ACTIVE", "third CREATING", "third ACTIVE")
}

// BenchmarkSiblingHandover measures how long a cluster stands idle between one
// profile's turning ACTIVE and the request for the next.
func BenchmarkSiblingHandover(b *testing.B) {
	for _, operation := range []time.Duration{2 * time.Second, 26 * time.Second} {
		b.Run(operation.String(), func(b *testing.B) {
			e := eksIn(harness.NewConfined(b))
			e.aws.SetLatency(50 * time.Millisecond)
			e.Start(harness.Poll(time.Minute))
			var gaps []time.Duration
			for round := 0; b.Loop(); round++ {
				c := e.addCluster(fmt.Sprint("round", round))
				c.Set(func(c *awssim.Conditions) { c.OperationTime = operation })
				var all []*profile
				for i := range 6 {
					all = append(all, e.profile(fmt.Sprint("p", round, "-", i), inCluster(c.Name())))
				}
				time.Sleep(time.Duration(len(all)) * operation)
				for _, p := range all {
					e.AwaitSettled(p)
				}
				for history, i := c.History(), 2; i < len(history); i += 2 {
					gaps = append(gaps, history[i].At.Sub(history[i-1].At))
				}
			}
			slices.Sort(gaps)
			b.ReportMetric(gaps[len(gaps)/2].Seconds(), "median-gap-s")
			b.ReportMetric(gaps[len(gaps)-1].Seconds(), "max-gap-s")
		})
	}
}
