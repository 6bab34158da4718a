package lifecycle

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A crew is a queue's workers, whose reconciles last until the test finishes them.
// A request's endpoint is its namespace, unless its name begins with another and a colon.
type crew struct {
	queue   *queue
	started chan reconcile.Request
	finish  chan struct{}
}

func withCrew(t *testing.T, workers int, test func(*crew)) {
	t.Helper()
	synctest.Test(t, func(*testing.T) {
		endpoint := func(req reconcile.Request) string {
			if named, _, ok := strings.Cut(req.Name, ":"); ok {
				return named
			}
			return req.Namespace
		}
		q := newQueue(priorityqueue.New[reconcile.Request](""), workers, endpoint, prometheus.NewGauge(prometheus.GaugeOpts{}))
		c := &crew{queue: q, started: make(chan reconcile.Request, 10000), finish: make(chan struct{})}
		for range workers {
			go func() {
				for req, shutdown := q.Get(); !shutdown; req, shutdown = q.Get() {
					c.started <- req
					<-c.finish
					q.Done(req)
				}
			}()
		}
		test(c)
		q.ShutDown()
		close(c.finish)
	})
}

// add enqueues n requests, and returns the names of those that start.
func (c *crew) add(bulkhead, prefix string, n, priority int) []string {
	for i := range n {
		c.queue.add(reconcile.Request{NamespacedName: client.ObjectKey{Namespace: bulkhead, Name: fmt.Sprint(prefix, i)}}, priority)
		synctest.Wait()
	}
	return c.starts()
}

func (c *crew) starts() []string {
	var names []string
	for synctest.Wait(); len(c.started) > 0; {
		names = append(names, (<-c.started).Name)
	}
	return names
}

// run finishes n reconciles, one at a time, and returns the names of those that start.
func (c *crew) run(n int) []string {
	var names []string
	for range n {
		c.finish <- struct{}{}
		names = append(names, c.starts()...)
	}
	return names
}

// runQuickly runs one reconcile of another tenant from its start to its end.
func (c *crew) runQuickly(endpoint string, priority int) {
	quick := reconcile.Request{NamespacedName: client.ObjectKey{Namespace: "b", Name: "quick"}}
	c.queue.enter(quick, priority, bulkheadKey{endpoint: endpoint, tenant: "b"})
	c.queue.Done(quick)
}

func TestHangingBulkheadsLeaveRoom(t *testing.T) {
	withCrew(t, 32, func(c *crew) {
		var admitted []int
		for _, name := range []string{"a", "b", "c", "d", "e"} {
			admitted = append(admitted, len(c.add(name, "new", 100, priorityNew)))
		}
		if diff := cmp.Diff([]int{14, 7, 4, 2, 1}, admitted); diff != "" {
			t.Errorf("reconciles admitted (-want +got):\n%s", diff)
		}
	})
}

func TestAnEndpointOrATenantLeavesRoomWhateverItsBulkheads(t *testing.T) {
	for name, place := range map[string]func(string) (tenant, endpoint string){
		"Endpoint": func(each string) (string, string) { return each, "shared" },
		"Tenant":   func(each string) (string, string) { return "greedy", each },
	} {
		t.Run(name, func(t *testing.T) {
			withCrew(t, 32, func(c *crew) {
				var admitted []int
				for _, each := range []string{"a", "b", "c", "d"} {
					tenant, endpoint := place(each)
					admitted = append(admitted, len(c.add(tenant, endpoint+":", 100, priorityEdit)))
				}
				admitted = append(admitted, len(c.add("other", "new", 100, priorityEdit)))
				if diff := cmp.Diff([]int{16, 8, 0, 0, 4}, admitted); diff != "" {
					t.Errorf("reconciles admitted (-want +got):\n%s", diff)
				}
			})
		})
	}
}

func TestAnEditPassesPollsThatHang(t *testing.T) {
	withCrew(t, 32, func(c *crew) {
		c.add("a", "poll", 100, priorityPoll)
		// The fair turns that these bring must not give the reserved workers to more polls.
		for range 4 * fairEvery {
			c.runQuickly("b", priorityPoll)
			c.runQuickly("a", priorityEdit)
		}
		if diff := cmp.Diff([]string{"edit0", "edit1"}, c.add("a", "edit", 5, priorityEdit)); diff != "" {
			t.Errorf("edits admitted (-want +got):\n%s", diff)
		}
	})
}

func TestParkedRequestsKeepTheirOrder(t *testing.T) {
	withCrew(t, 2, func(c *crew) {
		c.add("a", "poll", 4, priorityPoll)
		c.add("a", "new", 2, priorityNew)
		c.add("a", "woken", 1, priorityProgress)
		// The first is running, so it runs again. The second moves up, and runs once.
		c.add("a", "poll", 2, priorityEdit)
		want := []string{"poll1", "poll0", "woken0", "new0", "new1", "poll2", "poll3"}
		if diff := cmp.Diff(want, c.run(len(want)+1)); diff != "" {
			t.Errorf("order (-want +got):\n%s", diff)
		}
		if left := len(c.queue.bulkheads) + len(c.queue.running) + len(c.queue.parked) + len(c.queue.admitted); left > 0 || c.queue.free != 2 {
			t.Errorf("an idle queue holds %d things, and has %d workers free", left, c.queue.free)
		}
	})
}

func TestABacklogStarvesNoPoll(t *testing.T) {
	for _, workers := range []int{2, 64} {
		withCrew(t, workers, func(c *crew) {
			c.add("a", "running", workers/2, priorityEdit)
			c.add("a", "poll", 2, priorityPoll)
			c.add("a", "edit", 100, priorityEdit)
			if order := c.run(2 * fairEvery); !slices.Contains(order, "poll1") {
				t.Errorf("with %d workers, the second poll is not among %v", workers, order)
			}
		})
	}
}

func TestEditsOfAnotherTenantOnTheEndpointStarveNoPoll(t *testing.T) {
	withCrew(t, 32, func(c *crew) {
		c.add("a", "shared:edit", 100, priorityEdit)
		c.add("b", "shared:edit", 100, priorityEdit)
		c.add("c", "shared:poll", 1, priorityPoll)
		if order := c.run(4 * fairEvery); !slices.Contains(order, "shared:poll0") {
			t.Errorf("the poll is not among %v", order)
		}
	})
}

func TestEveryPriorityGetsTurnsBehindAnOlderBacklog(t *testing.T) {
	withCrew(t, 2, func(c *crew) {
		c.add("a", "edit", 100, priorityEdit)
		c.add("a", "new", 100, priorityNew)
		c.add("a", "poll", 100, priorityPoll)
		others := slices.DeleteFunc(c.run(4*fairEvery), func(name string) bool { return strings.HasPrefix(name, "edit") })
		if diff := cmp.Diff([]string{"new0", "poll0", "new1", "poll1"}, others); diff != "" {
			t.Errorf("turns beside the edits (-want +got):\n%s", diff)
		}
	})
}

func TestAnotherTenantsPollsTakeNoTurnFromABacklogsPolls(t *testing.T) {
	withCrew(t, 4, func(c *crew) {
		c.add("a", "new", 100, priorityNew)
		c.add("a", "starved", 1, priorityPoll)
		var order []string
		for range 4 * fairEvery {
			c.runQuickly("b", priorityPoll)
			order = append(order, c.run(1)...)
		}
		if !slices.Contains(order, "starved0") {
			t.Errorf("the poll behind the backlog is not among %v", order)
		}
	})
}
