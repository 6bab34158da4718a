package security

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
)

const (
	testPoll     = time.Minute
	testPassword = "Nobody-guesses-this-1"
	many         = fewResources + 1
)

// A fleet is resources with a user and a role each, on one server and a clock of their own.
type fleet struct {
	*testing.T

	server    *searchsim.Server
	flavor    searchsim.Flavor
	cache     *Cache
	admin     Login
	now       time.Time
	resources []*scope.Resource
	histories []History
}

func userName(i int) string { return fmt.Sprint("app-", i) }

func newFleet(t *testing.T, flavor searchsim.Flavor, size int) *fleet {
	t.Helper()
	f := &fleet{T: t, flavor: flavor, now: time.Now(), histories: make([]History, size)}
	f.server = searchsim.Start(searchsim.Options{Flavor: flavor, PlainHTTP: true})
	t.Cleanup(f.server.Close)
	f.cache = NewCache(outbound.New(true, prometheus.NewRegistry(), noop.NewTracerProvider()))
	f.admin.Username, f.admin.Password = f.server.Admin()
	for i := range size {
		f.resources = append(f.resources, scope.NewResource(func() {}))
		f.server.AddUser(userName(i), testPassword, "monitor")
	}
	return f
}

func (f *fleet) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fleet) client(cache *Cache) *Client {
	return cache.Client(Endpoint{URL: f.server.URL}, f.admin)
}

func (f *fleet) realm(c *Client) Realm {
	if f.flavor == searchsim.OpenSearch {
		return OpenSearch{c}
	}
	return Elastic{c}
}

func (f *fleet) reconcile(i int, run func(context.Context, *Client, *Reads)) {
	ctx, s := f.resources[i].Begin(f.Context())
	defer s.End()
	cache, reads := f.cache.Begin(&f.histories[i], f.now, testPoll)
	run(ctx, f.client(cache), reads)
}

// works makes the four reads of an Association, and reports whether its user and role are in order.
func (f *fleet) works(ctx context.Context, c *Client, i int) bool {
	_, err := c.Info(ctx)
	f.must(err)
	role, err := f.realm(c).Role(ctx, userName(i)+"_privileges")
	f.must(err)
	user, err := f.realm(c).User(ctx, userName(i))
	f.must(err)
	accepted, err := f.realm(c).Accepts(ctx, Login{Username: userName(i), Password: testPassword})
	f.must(err)
	return role != nil && len(role.Cluster) == 1 && user != nil && accepted
}

// poll reconciles every resource a poll later. It returns the calls that this took, and how many found a fault.
func (f *fleet) poll() (calls, broken int) {
	f.now = f.now.Add(testPoll)
	before := f.server.Count(sim.Call{})
	for i := range f.resources {
		f.reconcile(i, func(ctx context.Context, c *Client, _ *Reads) {
			if !f.works(ctx, c, i) {
				broken++
			}
		})
	}
	return f.server.Count(sim.Call{}) - before, broken
}

func TestCallsAtRest(t *testing.T) {
	for name, tc := range map[string]struct {
		flavor searchsim.Flavor
		size   int
		// want is the calls in ten polls.
		want int
	}{
		"Few":           {searchsim.Elasticsearch, fewResources, 10 * 4 * fewResources},
		"Elasticsearch": {searchsim.Elasticsearch, many, 10*3 + many},
		"OpenSearch":    {searchsim.OpenSearch, many, 10*3 + many},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, tc.flavor, tc.size)
			f.poll()
			total := 0
			for range pollsPerTest {
				calls, broken := f.poll()
				total += calls
				if broken > 0 {
					t.Fatalf("%d resources found a fault", broken)
				}
			}
			if total != tc.want {
				t.Errorf("got %d calls, want %d", total, tc.want)
			}
			for _, r := range f.resources {
				r.Release()
			}
			if len(f.cache.lists.byLogin) > 0 {
				t.Error("the lists outlive their resources")
			}
		})
	}
}

func TestChangesAreNoticedAmongMany(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(*fleet)
		polls  int
	}{
		"DeletedUser": {func(f *fleet) { f.must(f.realm(f.client(f.cache)).DeleteUser(f.Context(), userName(7))) }, 1},
		"EditedRole":  {func(f *fleet) { f.server.AddRole(userName(7)+"_privileges", "*") }, 1},
		"Password":    {func(f *fleet) { f.server.SetPassword(userName(7), "another") }, pollsPerTest},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, searchsim.Elasticsearch, many)
			f.poll()
			f.poll()
			tc.change(f)
			for range tc.polls - 1 {
				f.poll()
			}
			for range 2 {
				if _, broken := f.poll(); broken != 1 {
					t.Errorf("%d resources found a fault, want 1", broken)
				}
			}
		})
	}
}

func TestAnOldListDecidesNothing(t *testing.T) {
	f := newFleet(t, searchsim.Elasticsearch, many)
	f.poll()
	f.poll()
	for i := range 4 {
		f.must(f.realm(f.client(f.cache)).DeleteUser(t.Context(), userName(i)))
	}

	f.reconcile(0, func(ctx context.Context, c *Client, reads *Reads) {
		if user, _ := f.realm(c).User(ctx, userName(0)); user == nil {
			t.Fatal("the answer was not reused")
		}
		for range 2 {
			if err := reads.Confirm(ctx); !fault.Is(err, fault.Waiting) {
				t.Errorf("confirming a deleted user gave %v, want a wait", err)
			}
		}
	})
	f.reconcile(1, func(ctx context.Context, c *Client, reads *Reads) {
		reads.Restart()
		if user, _ := f.realm(c).User(ctx, userName(1)); user != nil {
			t.Error("an answer was reused after Restart")
		}
	})
	f.reconcile(2, func(ctx context.Context, c *Client, _ *Reads) {
		f.must(f.realm(c).DeleteUser(ctx, userName(2)))
		if user, _ := f.realm(c).User(ctx, userName(2)); user != nil {
			t.Error("an answer was reused after a write")
		}
	})
	f.reconcile(9, func(ctx context.Context, c *Client, reads *Reads) {
		f.works(ctx, c, 9)
		f.must(reads.Confirm(ctx))
	})

	f.server.AddUser("newer", testPassword)
	for range 2 {
		f.reconcile(3, func(ctx context.Context, c *Client, _ *Reads) {
			if user, _ := f.realm(c).User(ctx, "newer"); user == nil {
				t.Error("a user that is newer than the list counts as absent")
			}
		})
	}
}

func TestAFailedListLeavesSingleReads(t *testing.T) {
	for name, reply := range map[string]http.HandlerFunc{
		"Forbidden": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
		"Gateway":   func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("{}")) },
		"TooLarge": func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write([]byte(`{"a":{"email":"` + strings.Repeat("a", outbound.MaxReply) + `"}}`))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, searchsim.Elasticsearch, many)
			f.poll()
			// The first read of users in a poll is the list.
			f.server.Inject(sim.Fault{On: sim.Call{Scope: searchsim.Users}, Times: 1, Reply: reply})
			// Each resource reads its user, and tests its login.
			if calls, broken := f.poll(); calls != 3+2*many || broken > 0 {
				t.Errorf("got %d calls and %d faults, want %d and none", calls, broken, 3+2*many)
			}
		})
	}
}

func TestKeysAndTokensAmongMany(t *testing.T) {
	const account = "elastic/kibana"
	f := newFleet(t, searchsim.Elasticsearch, many)
	admin := Elastic{f.client(f.cache)}
	prefix := func(i int) string { return fmt.Sprintf("as-%03d-", i) }
	issue := func(i int, suffix string) {
		_, _, err := admin.CreateKey(t.Context(), userName(i), Rights{Cluster: []string{"monitor"}}, Marks{Owner: "me"})
		f.must(err)
		_, err = admin.CreateToken(t.Context(), account, prefix(i)+suffix)
		f.must(err)
	}
	for i := range many {
		issue(i, "a")
		issue(i, "b")
	}
	check := func(wantFound, wantCalls int) {
		t.Helper()
		f.now = f.now.Add(testPoll)
		before := f.server.Count(sim.Call{})
		found := 0
		for i := range many {
			f.reconcile(i, func(ctx context.Context, c *Client, _ *Reads) {
				keys, err := Elastic{c}.Keys(ctx, userName(i))
				f.must(err)
				tokens, err := Elastic{c}.TokensWithPrefix(ctx, account, prefix(i))
				f.must(err)
				found += len(keys) + len(tokens)
				if rights, _ := keys[0].Rights(); rights != `["monitor"] on the cluster` {
					t.Errorf("a key has the rights %s", rights)
				}
			})
		}
		if calls := f.server.Count(sim.Call{}) - before; found != wantFound || calls != wantCalls {
			t.Errorf("found %d credentials in %d calls, want %d in %d", found, calls, wantFound, wantCalls)
		}
	}
	check(4*many, 2*many)
	check(4*many, 2)
	issue(7, "c")
	check(4*many+2, 2+2)
}
