package integration

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestManyAssociationsShareLists(t *testing.T) {
	e := searchIn(oneNamespace(t))
	running := e.start()
	server, ext := e.externalCluster(searchsim.Elasticsearch)
	var all []*association
	for i := range 53 {
		all = append(all, e.associate(fmt.Sprint("app-", i), toExt+"credential: {"+ownIndices+"}"))
	}
	for _, a := range all {
		e.AwaitSettled(a)
	}
	// A change to their target has them all reconciled as a poll would, and the test's polls are an hour apart.
	pollAfter := func(d time.Duration) {
		e.Step(d)
		before := map[string]int{}
		for _, a := range all {
			before[a.Name] = running.Reconciles(a.Name)
		}
		e.Annotate(ext, "example.test/polled", e.Now().String())
		e.Eventually(func() string {
			for name, n := range before {
				if running.Reconciles(name) == n {
					return name + " has not been reconciled"
				}
			}
			return ""
		})
	}
	deleteUser := func(l login) { e.asAdmin(server, http.MethodDelete, "/_security/user/"+l["username"], "") }
	first, second := e.login(all[0]), e.login(all[1])

	pollAfter(time.Hour)
	e.Eventually(func() string {
		ofFirst := sim.Call{Name: first["username"]}
		before := server.Count(ofFirst)
		pollAfter(time.Hour)
		return harness.Diff("reads of a user at rest", before, server.Count(ofFirst))
	})

	// The lists are not read again until the clock is stepped.
	deleteUser(first)
	e.Annotate(all[0], meta.AnnotationKeyReconcileRequestedAt, "now")
	e.awaitRead(first, "$NS.x", 200)
	e.Delete(all[2])
	e.AwaitGone(all[2])
	all = append(all[:2], all[3:]...)
	e.awaitLeft(server, 2*len(all))

	deleteUser(second)
	pollAfter(time.Hour)
	e.awaitRead(second, "$NS.x", 200)

	third := e.login(all[2])
	server.SetPassword(third["username"], "Changed-by-hand-1")
	pollAfter(10 * time.Hour)
	e.awaitRead(third, "$NS.x", 200)
	e.Check(harness.Diff("the Secret of a deleted user", second, e.login(all[1])))
}
