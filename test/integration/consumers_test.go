package integration

import (
	"fmt"
	"testing"
	"time"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/consumers"
	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// awaitConsumers waits until a target has so many consumers, of which those named are of the test's namespace.
func awaitConsumers(e *harness.Env, target consumers.Target, count int32, names ...string) {
	e.Helper()
	var want *v1alpha1.Consumers
	if count > 0 {
		want = &v1alpha1.Consumers{Count: count}
	}
	for _, name := range names {
		want.First = append(want.First, v1alpha1.Consumer{Namespace: e.Namespace, Name: name})
	}
	e.Eventually(func() string {
		e.Must(e.Reload(target))
		return harness.Diff("consumers", want, target.GetConsumers())
	})
}

// The poll is an hour, so each change came by watch.
func TestClusterListsItsAssociations(t *testing.T) {
	e := newSearch(t)
	running := e.start()
	c, _ := e.logs(eck)
	const user = "credential: {" + ownIndices + "}"
	app := e.established("app", user)
	direct := e.established("direct", "targetRef: {kind: Elasticsearch, name: logs}, "+user)
	e.established("address-only", "credential: {type: None}")
	e.Await(e.associate("early", "minVersion: '99', "+user), pending())
	awaitConsumers(e.Env, c, 2, "app", "direct")

	// The cluster's own reconciles keep the list.
	e.patch(c, forProvider("version: 9.2.0"))
	e.AwaitSettled(c)
	e.Check(harness.Diff("the list is kept", true, c.GetConsumers() != nil))

	e.Delete(app)
	awaitConsumers(e.Env, c, 1, "direct")
	running.Stop()
	e.Delete(direct)
	e.start()
	awaitConsumers(e.Env, c, 0)
}

func TestOnlyHoldersOfACredentialAreListed(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.start(harness.Poll(fastPoll), func(o *provider.Options) { o.RevocationDelay = time.Second })
	c, _ := e.logs(eck)
	tenant, consumer := e.consumerTenant()
	guest := tenant.associate("guest", "credential: {"+consumerIndices+"}", consumer,
		withAnnotation[*association](searchv1alpha1.AnnotationElasticsearch, e.Namespace+"/logs"))
	e.Await(guest, denied("may not use"))
	e.established("own", "credential: {"+ownIndices+"}")
	awaitConsumers(e.Env, c, 1, "own")

	role := e.grant(e.Namespace, "use", "searchclusters")
	e.Eventually(func() string {
		e.Must(e.Reload(c))
		both := []v1alpha1.Consumer{{Namespace: e.Namespace, Name: "own"}, {Namespace: guest.Namespace, Name: "guest"}}
		return harness.Diff("consumers", &v1alpha1.Consumers{Count: 2, First: both}, c.GetConsumers())
	})
	e.Delete(role)
	awaitConsumers(e.Env, c, 1, "own")
}

func TestInstanceListsItsBindings(t *testing.T) {
	const many = 60
	e := newBTP(t)
	running := e.Start()
	i, first := e.bound()
	awaitConsumers(e.Env, i, 1, first.Name)
	running.AwaitIdle()
	reconciles := running.Reconciles(i.Name) + running.Reconciles(first.Name)
	writes := statusWrites(running, "serviceinstances/"+i.Name)

	var names []string
	for n := range many {
		names = append(names, fmt.Sprintf("a%02d", n))
		e.binding(names[n])
	}
	awaitConsumers(e.Env, i, many+1, names[:v1alpha1.MaxConsumers]...)
	e.Check(harness.Diff("reconciles of the instance and its first binding", reconciles, running.Reconciles(i.Name)+running.Reconciles(first.Name)))
	writes = statusWrites(running, "serviceinstances/"+i.Name) - writes
	e.Logf("%d bindings took %d writes of the instance", many, writes)
	e.Check(harness.Diff("the writes were batched", true, writes <= many/3))
}
