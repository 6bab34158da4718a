//go:build linux

package limits

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace/noop"

	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/eks/aws"
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

const instance = `{"id":"i#","name":"db","ready":true,"labels":{"appstack_owner":["prod/a/db#"],"appstack_owner_id":["prod"]}}`

var replyInputs = map[string]input{
	"ReplyKiB": {
		prepare: replying(listInstances, func(w io.Writer, n, _ int) {
			repeat(w, `{"items":[{"id":"a","name":"`, strings.Repeat("x", 1024), n, `"}]}`)
		}),
		usual: 100, most: 16_383, past: []int{16_384, 1 << 30}, refusal: "limit of 16 MiB",
	},
	"ReplyKiBOfSearch": {
		prepare: replying(listKeys, func(w io.Writer, n, _ int) { repeat(w, "{", strings.Repeat(" ", 1024), n, "}") }),
		past:    []int{1 << 30}, refusal: "limit of 16 MiB",
	},
	"ReplyKiBOfAWS": {
		prepare: replying(listProfiles, func(w io.Writer, n, _ int) { repeat(w, "{", strings.Repeat(" ", 1024), n, "}") }),
		past:    []int{1 << 30}, refusal: "limit of 16 MiB",
	},
	// Three bytes of JSON become a whole struct.
	"ReplyEmptyItems": {
		prepare: replying(listInstances, func(w io.Writer, n, _ int) { repeat(w, `{"items":[`, strings.Repeat("{},", 1000), n/1000, "{}]}") }),
		most:    499_000, past: []int{5_000_000}, refusal: "limit of 1,000,000",
	},
	"ReplyEmptyKeys": {
		prepare: replying(listKeys, func(w io.Writer, n, _ int) { repeat(w, `{"api_keys":[`, strings.Repeat("{},", 1000), n/1000, "{}]}") }),
		past:    []int{5_000_000}, refusal: "limit of 1,000,000",
	},
	"ReplyEmptyItemsOfAWS": {
		prepare: replying(listProfiles, func(w io.Writer, n, _ int) { repeat(w, `{"a":[`, strings.Repeat("{},", 1000), n/1000, "{}]}") }),
		past:    []int{5_000_000}, refusal: "limit of 1,000,000",
	},
	"ListPages": {
		prepare: replying(listInstances, func(w io.Writer, n, page int) {
			_, _ = fmt.Fprintf(w, `{"token":%q,"items":[%s]}`, next(n, page), numbered(20, strings.ReplaceAll(instance, "#", fmt.Sprint(page, "-#"))))
		}),
		usual: 5, most: 1000, past: []int{1 << 30}, refusal: "limit of 1000 pages",
	},
	"ListLargePages": {
		prepare: replying(listInstances, func(w io.Writer, n, page int) {
			repeat(w, fmt.Sprintf(`{"token":%q,"items":[{"id":"a","name":"`, next(n, page)), strings.Repeat("x", 1<<20), 15, `"}]}`)
		}),
		most: 8, past: []int{1 << 30}, refusal: "limit of 128 MiB",
	},
	"ListPagesWithManyItems": {
		prepare: replying(listInstances, func(w io.Writer, n, page int) {
			repeat(w, fmt.Sprintf(`{"token":%q,"items":[`, next(n, page)), strings.Repeat("{},", 1000), 100, "{}]}")
		}),
		past: []int{1 << 30}, refusal: "limit of 500,000 items",
	},
	"ListLargePagesOfAWS": {
		prepare: replying(listProfiles, func(w io.Writer, n, page int) {
			repeat(w, fmt.Sprintf(`{"nextToken":%q,"fargateProfileNames":["`, next(n, page)), strings.Repeat("x", 1<<20), 15, `"]}`)
		}),
		past: []int{1 << 30}, refusal: "limit of 1 MiB",
	},
	// Each value of the parameters is kept out of a broker's error. Some are parts of the text that replaces them.
	"HiddenValues": {
		prepare: func(t *testing.T, n int) func() error {
			t.Helper()
			hide := strings.Split(numbered(n/3, "[red,ted],value#"), ",")
			said := strings.Repeat("[red value ", 10*n)
			return func() error {
				outbound.Quote(t.Context(), said, hide...)
				return nil
			}
		},
		usual: 30, most: 100_000, guarded: true,
	},
	"ProfileTags": {
		prepare: func(_ *testing.T, n int) func() error {
			have := map[string]string{profile.RecordTag: strings.Repeat("AAAAA", n)}
			for key := range strings.SplitSeq(numbered(n, "k#"), ",") {
				have[key] = "v"
			}
			return func() error {
				profile.PlanTags(nil, "prod/a/b", have)
				return nil
			}
		},
		usual: 10, most: 100_000, guarded: true,
	},
}

func next(pages, page int) string {
	if page == pages {
		return ""
	}
	return fmt.Sprint(page)
}

// repeat stops when the client hangs up.
func repeat(w io.Writer, head, part string, n int, tail string) {
	_, err := io.WriteString(w, head)
	for i := 0; i < n && err == nil; i++ {
		_, err = io.WriteString(w, part)
	}
	_, _ = io.WriteString(w, tail)
}

type caller func(ctx context.Context, clients *outbound.Clients, url string) error

// replying measures a server of its own too, which only writes.
func replying(call caller, write func(w io.Writer, n, page int)) func(*testing.T, int) func() error {
	return func(t *testing.T, n int) func() error {
		t.Helper()
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			if r.URL.Path == "/token" {
				_, _ = io.WriteString(w, `{"access_token":"token"}`)
				return
			}
			var last int
			_, _ = fmt.Sscan(cmp.Or(r.FormValue("token"), r.FormValue("nextToken")), &last)
			write(w, n, last+1)
		}))
		t.Cleanup(server.Close)
		clients := outbound.New(true, prometheus.NewRegistry(), noop.NewTracerProvider())
		return func() error { return call(t.Context(), clients, server.URL) }
	}
}

func listInstances(ctx context.Context, clients *outbound.Clients, url string) error {
	client, err := sm.NewCache(clients, time.Minute).Client(sm.Access{URL: url, TokenURL: url + "/token", ClientID: "id", Secret: "secret"})
	if err != nil {
		return err
	}
	// On a busy machine the list goes on in the background, and is asked for again as a reconcile would.
	for {
		_, err = client.Instances.Owned(ctx, owner.Claim{Mark: "prod/a/b"}, sm.Freshness{})
		if !fault.Is(err, fault.Waiting) {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func listKeys(ctx context.Context, clients *outbound.Clients, url string) error {
	_, err := security.Elastic{Client: security.NewCache(clients).Client(security.Endpoint{URL: url}, security.Login{})}.Keys(ctx, "a")
	return err
}

func listProfiles(ctx context.Context, clients *outbound.Clients, url string) error {
	client, err := aws.NewCache(clients).Client(ctx, aws.Access{Endpoint: url, Keys: &aws.Keys{AccessKeyID: "id", SecretAccessKey: "secret"}}, "eu-west-1")
	if err == nil {
		_, err = client.ListProfiles(ctx, "a")
	}
	return err
}
