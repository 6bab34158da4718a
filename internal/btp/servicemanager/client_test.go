package servicemanager

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace/noop"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
)

var (
	now   = Freshness{}
	claim = owner.Claim{Mark: "prod/team-a/db", Trusted: true}
	marks = Labels{LabelOwner: {"prod/team-a/db"}, LabelOwnerID: {"prod"}}
)

type fixture struct {
	*testing.T
	*Client

	server  *smsim.Server
	account *smsim.Subaccount
	cache   *Cache
}

func newFixture(t *testing.T, conditions smsim.Conditions) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{T: t, server: smsim.StartTLS(), cache: NewCache(outbound.New(false, prometheus.NewRegistry(), noop.NewTracerProvider()), time.Minute)}
	t.Cleanup(f.server.Close)
	conditions.Offerings = append(conditions.Offerings, smsim.Offering{Name: "db", Plans: []string{"small", "large"}})
	f.account = f.server.AddSubaccount(conditions)
	// Every test here is also one of mutual TLS.
	credentials, err := f.account.AddCertificateClient()
	f.must(err)
	access, err := parse(credentials.Data())
	f.must(err)
	f.Client, err = f.cache.Client(access)
	f.must(err)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) failsWith(err error, want string) {
	f.Helper()
	if !strings.Contains(fmt.Sprint(err), want) {
		f.Errorf("want an error that says %q, got %v", want, err)
	}
}

func (f *fixture) calls(want int, pattern sim.Call) {
	f.Helper()
	if got := f.server.Count(pattern); got != want {
		f.Errorf("want %d calls like %+v, got %d", want, pattern, got)
	}
}

func (f *fixture) owned(want int) []*Object {
	f.Helper()
	got, err := f.Instances.Owned(f.Context(), claim, now)
	if err != nil || len(got) != want {
		f.Fatalf("want %d instances, got %d, %v", want, len(got), err)
	}
	return got
}

func (f *fixture) newResource() *ResourceClient {
	return f.Instances.For(&metav1.ObjectMeta{}, claim, &State{})
}

func TestTokenIsKeptUntilRejected(t *testing.T) {
	f := newFixture(t, smsim.Conditions{})
	f.owned(0)
	f.owned(0)
	f.calls(1, sim.Call{Op: "Token"})
	f.server.RevokeTokens()
	f.owned(0)
	f.calls(2, sim.Call{Op: "Token"})
}

func TestATokenFailureIsShared(t *testing.T) {
	f := newFixture(t, smsim.Conditions{})
	access := f.access
	access.Certificate, access.Key = "", ""
	access.Secret = "wrong"
	client, err := f.cache.Client(access)
	f.must(err)
	start := time.Now()
	for range 20 {
		_, err := client.Instances.Get(t.Context(), "id", now)
		f.failsWith(err, "rejected the credentials (invalid_client)")
	}
	if got := f.server.Count(sim.Call{Op: "Token"}); got > 1+int(time.Since(start)/firstFailureBackoff) {
		t.Errorf("%d token requests in %s", got, time.Since(start))
	}
}

func TestPaging(t *testing.T) {
	f := newFixture(t, smsim.Conditions{PageSize: 2})
	for range 7 {
		f.account.Seed(smsim.Instances, smsim.Object{Labels: marks})
		f.account.Seed(smsim.Instances, smsim.Object{Labels: Labels{LabelOwnerID: {"other"}}})
	}
	f.owned(7)
	f.calls(4, sim.Call{Op: "List"})
}

func TestOnlyAGetProvesAbsence(t *testing.T) {
	f := newFixture(t, smsim.Conditions{})
	id := f.account.Seed(smsim.Instances, smsim.Object{Labels: marks}).ID
	f.owned(1)
	f.account.Set(func(c *smsim.Conditions) { c.ListLag = time.Hour })
	f.owned(1)

	f.account.Remove(id)
	restore := f.server.Inject(sim.Fault{On: sim.Call{Op: "Get"}, Reply: smsim.Error(http.StatusNotFound, "", "", "X-Cf-Routererror", "unknown_route")})
	_, err := f.Instances.Owned(t.Context(), claim, now)
	f.failsWith(err, "router")
	restore()
	f.owned(0)
}

func TestA404IsNotCachedForEver(t *testing.T) {
	f := newFixture(t, smsim.Conditions{})
	for _, labels := range []Labels{marks, nil} {
		id := f.account.Seed(smsim.Instances, smsim.Object{Labels: labels}).ID
		f.server.Inject(sim.Fault{On: sim.Call{Op: "Get"}, Times: 1, Reply: smsim.Error(http.StatusNotFound, "NotFound", "")})
		first, _ := f.Instances.Get(t.Context(), id, now)
		if second, err := f.Instances.Get(t.Context(), id, now); first != nil || second == nil {
			t.Errorf("got %v, then %v, %v", first, second, err)
		}
	}
}

func TestOwnWritesOverrideAStaleOrIncompleteList(t *testing.T) {
	for name, bare := range map[string]bool{"Stale": false, "Bare": true} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, smsim.Conditions{OperationTime: time.Nanosecond, Frozen: true, BareLists: bare})
			f.account.Seed(smsim.Instances, smsim.Object{Name: "db", PlanID: "db-small", Labels: marks})
			if !bare {
				f.account.FreezeLists()
			}
			f.must(f.Instances.Patch(t.Context(), f.owned(1)[0], Patch{PlanID: "db-large"}))
			if bare {
				// Make the write look old, so that the list is trusted.
				f.Instances.locked(func(x *index) { x.matching(byMark(claim.Mark))[0].wrote = time.Time{} })
			}
			if o := f.owned(1)[0]; !o.Busy() {
				t.Errorf("the update is running, but got %+v", o)
			}
			f.account.Set(func(c *smsim.Conditions) { c.Frozen = false })
			if o := f.owned(1)[0]; o.Busy() || o.PlanID != "db-large" {
				t.Errorf("the update is done, but got %+v", o)
			}
		})
	}
}

func TestAReplyWithoutReadyDoesNotMeanNotReady(t *testing.T) {
	f := newFixture(t, smsim.Conditions{})
	seeded := f.account.Seed(smsim.Instances, smsim.Object{Name: "db", PlanID: "db-small", Labels: marks})
	object := fmt.Sprintf(`{"id": %q, "labels": {%q: [%q]}, "last_operation": {"type": "update", "state": "failed"}}`, seeded.ID, LabelOwner, claim.Mark)
	replyOnce := func(op, body string) {
		f.server.Inject(sim.Fault{On: sim.Call{Op: op}, Times: 1, Reply: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, body)
		}})
	}

	replyOnce("Get", object)
	_, err := f.Instances.Get(t.Context(), seeded.ID, now)
	f.failsWith(err, "not in Service Manager's format")

	replyOnce("List", `{"num_items": 1, "items": [`+object+`]}`)
	if o := f.owned(1)[0]; !o.Ready {
		t.Errorf("want the object as a GET shows it, got %+v", o)
	}
	f.calls(2, sim.Call{Op: "Get"})
}

func TestA429PausesEveryUserOfTheOAuthClient(t *testing.T) {
	f := newFixture(t, smsim.Conditions{})
	f.owned(0)
	f.server.Inject(sim.Fault{On: sim.Call{Op: "Get"}, Times: 1, Reply: smsim.Error(http.StatusTooManyRequests, "", "", "Retry-After", "120")})
	_, first := f.Instances.Get(t.Context(), "id", now)
	before := f.server.Count(sim.Call{})

	access := f.access
	access.CA += "\n"
	other, err := f.cache.Client(access)
	f.must(err)
	_, second := other.Bindings.Owned(t.Context(), claim, now)
	for _, err := range []error{first, second} {
		if got := fault.Of(err); got.Class != fault.Throttled || got.RetryAfter < time.Minute {
			t.Errorf("want a long pause, got %+v", got)
		}
	}
	if _, err := f.Instances.Owned(t.Context(), claim, Freshness{Poll: time.Nanosecond}); err != nil {
		t.Errorf("a resource at rest should use the last list, got %v", err)
	}
	f.calls(before, sim.Call{})
}

func TestNamesAreEscaped(t *testing.T) {
	f := newFixture(t, smsim.Conditions{})
	f.account.Seed(smsim.Instances, smsim.Object{Name: "plain"})
	for _, name := range []string{"o'brien", "'plain'", `ends\`, "a, b and name eq 'c", "größe&token=1", "100%+"} {
		id := f.account.Seed(smsim.Instances, smsim.Object{Name: name}).ID
		err := f.newResource().CheckName(t.Context(), Draft{Name: name, UserNamed: true})
		f.failsWith(err, "crossplane.io/external-name: "+id)
	}
}

func TestAcceptedCreateWithNoRecordYet(t *testing.T) {
	f := newFixture(t, smsim.Conditions{RecordLag: time.Millisecond, Frozen: true})
	holder := f.account.Seed(smsim.Instances, smsim.Object{Name: "taken"})
	instances := f.newResource()
	draft := Draft{Name: "taken", PlanID: "db-small", Labels: marks}
	_, err := instances.Create(t.Context(), draft)
	f.must(err)
	time.Sleep(newObjectGrace)
	if o := f.owned(1)[0]; !o.Busy() {
		t.Errorf("want it pending, got %+v", o)
	}

	// A shared read sees the failure first, and the resource still learns of the conflict.
	f.account.Set(func(c *smsim.Conditions) { c.Frozen = false })
	if op := f.owned(1)[0].LastOperation; !op.Failed() || !strings.Contains(op.Reason(), "Conflict") {
		t.Errorf("want a name conflict, got %+v", op)
	}
	_, err = instances.List(t.Context(), Freshness{Poll: time.Hour})
	f.must(err)
	f.failsWith(instances.CheckName(t.Context(), draft), "crossplane.io/external-name: "+holder.ID)
}

func TestCatalogue(t *testing.T) {
	plans := []string{"lite"}
	f := newFixture(t, smsim.Conditions{Offerings: []smsim.Offering{
		{Name: "xsuaa", Plans: plans}, {Name: "xsuaa", DataCenter: "eu", Plans: []string{"lite", "broker"}},
		{Name: "hana", DataCenter: "eu", Plans: plans}, {Name: "hana", DataCenter: "us", Plans: plans},
	}})
	for q, want := range map[PlanQuery]string{
		{Offering: "xsuaa", Plan: "lite"}:                       "xsuaa-lite",
		{Offering: "xsuaa", Plan: "lite", DataCenter: "eu"}:     "xsuaaeu-lite",
		{Offering: "hana", Plan: "lite", PlanID: "hanaus-lite"}: "hanaus-lite",
		{Offering: "xsuaa", Plan: "broker"}:                     "correct the name or dataCenter",
		{PlanID: "db-large"}:                                    "db-large",
		{Offering: "hana", Plan: "lite"}:                        "set servicePlanID to one of hanaeu-lite, hanaus-lite",
		{Offering: "XSUAA", Plan: "lite"}:                       `no offering "XSUAA" (closest: xsuaa, `,
		{Offering: "db", Plan: "smal"}:                          `no plan "smal" (closest: small, large)`,
		{Offering: "db", Plan: "small", PlanID: "db-large"}:     "correct or remove servicePlanID",
	} {
		plan, err := f.Plan(t.Context(), q)
		if err != nil {
			f.failsWith(err, want)
		} else if plan.ID != want {
			t.Errorf("%+v: want %s, got %s", q, want, plan.ID)
		}
	}
	f.calls(2, sim.Call{Scope: smsim.Offerings})
}

func TestAListOutlastsTheReconcilesThatWaitForIt(t *testing.T) {
	const pages = 12
	f := newFixture(t, smsim.Conditions{PageSize: 1})
	for range pages {
		f.account.Seed(smsim.Instances, smsim.Object{Name: "db", PlanID: "db-small", Labels: marks})
	}
	list := sim.Call{Op: "List", Scope: smsim.Instances}
	t.Cleanup(f.server.Inject(sim.Fault{On: list, Delay: 100 * time.Millisecond}))

	var owned []*Object
	for try := 0; len(owned) < pages && try < 100; try++ {
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		owned, _ = f.Instances.Owned(ctx, claim, Freshness{Poll: time.Minute})
		cancel()
	}
	f.calls(pages, list)
	if len(owned) != pages {
		t.Errorf("found %d instances, want %d", len(owned), pages)
	}
}
