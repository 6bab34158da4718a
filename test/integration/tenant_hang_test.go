package integration

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func withWorkers(n int) harness.Option {
	return func(o *provider.Options) { o.MaxConcurrentReconciles = n }
}

// An isolationTest has one provider, tenants whose systems work, and one whose endpoint hangs.
type isolationTest struct {
	*tenancy

	eks    *eks
	btp    *btp
	search *search

	running *harness.Provider
	// calls counts those to the endpoint that hangs, and abandoned those that timed out.
	calls, abandoned atomic.Int64
}

// newIsolationTest points stuck resources of each kind at the endpoint that hangs.
func newIsolationTest(tb testing.TB, stuck, workers int) *isolationTest {
	tb.Helper()
	e := &isolationTest{tenancy: tenancyIn(harness.New(tb)), eks: eksIn(harness.New(tb)).tenant()}
	b, s := btpIn(harness.New(tb)), searchIn(harness.New(tb))
	s.startOperators(s.Env)
	e.btp, e.search = b.tenantOf(b.Namespace), s.tenantOf(s.Namespace)
	b.account.Set(synchronous)
	e.eks.demo.Set(func(c *awssim.Conditions) { c.OperationTime = 0 })

	e.populate(stuck, newEndpoint(e.Env, func(_ http.ResponseWriter, r *http.Request) {
		e.calls.Add(1)
		// A server notices that its caller has left only once it has read the request.
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case <-r.Context().Done():
			e.abandoned.Add(1)
		case <-tb.Context().Done():
		}
	}))
	e.running = e.start(withWorkers(workers), func(o *provider.Options) {
		o.Resolve = s.resolve
		o.Selector = fmt.Sprintf("%s in (%s)", harness.Label, strings.Join([]string{e.Namespace, e.eks.Namespace, b.Namespace, s.Namespace}, ","))
	})
	// A third of the workers of each kind is within its share. An instance and its binding wait for one token.
	least := int64(5 * min(stuck, workers/3))
	e.Eventually(func() string { return harness.Diff("calls that hang", least, min(least, e.calls.Load())) })
	return e
}

// populate spreads the resources over as many configs, each with a login and so a client of its own.
func (e *isolationTest) populate(n int, p *endpoint) {
	e.Helper()
	for i := range n {
		name, logins := "r"+strconv.Itoa(i), p.logins()
		for section, login := range logins {
			logins[section] = strings.ReplaceAll(login, tenantsSecret, name)
		}
		maps.Copy(logins, p.description())
		e.Secret(name, logins)
		e.ownConfig(name, p.settings("", name))
		for _, s := range []sample{samples["profile"], samples["instance"], samples["binding"], samples["cluster"], described, samples["mesh"]} {
			mg := e.create(s, name, v1alpha1.ProviderConfigKind, name)
			if i == 0 {
				// Each later provider would have to cache them.
				e.Cleanup(func() {
					e.Must(e.Client.DeleteAllOf(context.WithoutCancel(e.Context()), mg, client.InNamespace(e.Namespace)))
				})
			}
		}
	}
}

// serve has the neighbours create one resource of each kind, and returns how long each took.
func (e *isolationTest) serve(name string) map[string]time.Duration {
	e.Helper()
	took := map[string]time.Duration{}
	timed := func(kind string, want harness.Want, create func() resource.Managed) {
		start := time.Now()
		e.admin.Await(create(), want)
		took[kind] = time.Since(start)
	}
	timed("profile", harness.Ready(), func() resource.Managed { return e.eks.profile(name) })
	timed("instance", harness.Ready(), func() resource.Managed { return e.btp.instance(name) })
	timed("binding", harness.Ready(), func() resource.Managed {
		return e.btp.binding(name, func(b *binding) { b.Spec.ForProvider.ServiceInstanceRef.Name = name })
	})
	timed("cluster", harness.Ready(), func() resource.Managed { return e.search.cluster(name, eck.spec) })
	timed("association", harness.Ready(), func() resource.Managed { return e.search.associate(name, "targetRef: {name: "+name+"}") })
	// This config cannot install a mesh. The error shows just as well that the mesh got a worker.
	timed("mesh", harness.Invalid("no kubernetes section"), func() resource.Managed {
		return (&tenancy{Env: e.eks.Env}).create(samples["mesh"], name, v1alpha1.ClusterProviderConfigKind, e.eks.config.Name)
	})
	return took
}

// It is not parallel, since it has to end within the timeout of a call.
func TestTenantWhoseEndpointHangsHoldsUpNoOther(t *testing.T) {
	// A hundred in all, and of each kind twice as many as there are workers.
	e := newIsolationTest(t, 17, 8)
	e.serve("app")
	// A call that times out frees a worker even with no bulkhead.
	e.Check(harness.Diff("calls that timed out before the neighbours were served", 0, e.abandoned.Load()))
}

// BenchmarkTenantBesideAHangingEndpoint reports the mean time to Ready, from five resources a run.
func BenchmarkTenantBesideAHangingEndpoint(b *testing.B) {
	const rounds = 5
	total := map[string]time.Duration{}
	for b.Loop() {
		for scenario, stuck := range map[string]int{"alone": 0, "beside": 100} {
			e := newIsolationTest(b, stuck, provider.DefaultOptions().MaxConcurrentReconciles)
			e.serve("warm")
			for i := range rounds {
				for kind, d := range e.serve("r" + strconv.Itoa(i)) {
					total[kind+"-"+scenario+"-ms"] += d
				}
			}
			e.running.Stop()
		}
	}
	for metric, d := range total {
		b.ReportMetric(float64(d.Milliseconds())/float64(b.N*rounds), metric)
	}
}

func TestTenantWhoseEndpointHangsKeepsItsOtherConfigs(t *testing.T) {
	e := newEKS(t)
	hanging := awssim.Start()
	t.Cleanup(hanging.Close)
	settings := e.settings("")
	settings.AWS.Endpoint.URL = hanging.URL
	t.Cleanup(hanging.Inject(sim.Fault{Hang: true}))

	tenant := e.tenant()
	var stuck []*profile
	for name := range strings.SplitSeq("a b c d e f g h", " ") {
		stuck = append(stuck, tenant.profile(name, tenant.tenantConfig(name, settings)))
	}
	e.Start(withWorkers(4))
	e.Eventually(func() string { return harness.Diff("calls that hang", true, hanging.Count(sim.Call{}) > 0) })
	tenant.settled("healthy")
	for _, p := range stuck {
		e.Must(e.Reload(p))
		e.Check(harness.Diff("conditions while the first calls still hang", nil, p.Status.Conditions))
	}
}

func TestTenantWhoseBrokerHangsHoldsUpNoOtherOnASharedConfig(t *testing.T) {
	e := btpIn(allNamespaces(t))
	e.inject(sim.Fault{On: createInstance, Times: 2, Hang: true})
	e.Start(withWorkers(4))
	tenant := e.tenantOf(e.Namespace)
	for name := range strings.SplitSeq("a b c d e f", " ") {
		tenant.instance(name)
	}
	e.awaitCalls(2, createInstance)

	neighbour, _ := e.consumerTenant()
	e.AwaitSettled(neighbour.instance("db", func(i *instance) { i.Namespace += "-consumer" }))
	// Had the neighbour waited its turn, the tenant's other four would have gone first.
	e.checkCalls(3, createInstance)
}

func TestTenantWhoseClusterHangsHoldsUpNoOtherThroughItsConsumers(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	server := e.elasticsearch(e.Namespace, "logs")
	t.Cleanup(server.Inject(sim.Fault{Hang: true}))
	use := e.grant(e.Namespace, "use", "elasticsearches")
	e.Create(&rbacv1.RoleBinding{
		ObjectMeta: e.Meta("everyone"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: use.Name},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: "system:serviceaccounts"}},
	})
	consumerIn := func(suffix, fields string) *association {
		e.AddNamespace(e.Namespace + suffix)
		return e.tenantOf(e.Namespace+suffix).associate("app", fields, func(a *association) { a.Namespace += suffix })
	}
	var stuck []*association
	for _, suffix := range []string{"-a", "-b", "-c", "-d", "-e"} {
		stuck = append(stuck, consumerIn(suffix, "targetRef: {kind: Elasticsearch, namespace: $NS, name: logs}"))
	}
	e.start(withWorkers(4))
	e.Eventually(func() string { return harness.Diff("calls that hang", 3, min(3, server.Count(sim.Call{}))) })

	e.Await(consumerIn("-neighbour", toExt), pending("Secret", "to exist"))
	for _, a := range stuck {
		e.Must(e.Reload(a))
		e.Check(harness.Diff("conditions while the first calls still hang", nil, a.Status.Conditions))
	}
}
