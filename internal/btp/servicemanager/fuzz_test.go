package servicemanager

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
)

// FuzzParseAccess puts a secret anywhere in a service key, or in the fields of one.
func FuzzParseAccess(f *testing.F) {
	f.Add(`{"credentials": {"clientid": "a", "clientsecret": "`, `", "sm_url": "https://a.test/", "url": "http://b.test"}}`, "", "")
	f.Add("", "\n", "https://a.test/x", "https://b.test:1/token")
	f.Add("'", "'", "'https://a.test'", "https://b.test")
	f.Add("", "", "https://a.test?", "https://b.test#")
	f.Fuzz(func(t *testing.T, before, after, address, tokenAddress string) {
		data := fields{"key": before + "hunter2" + after}
		if address != "" {
			data = fields{"clientid": "a", "clientsecret": data["key"], "sm_url": address, "url": tokenAddress}
		}
		a, err := parse(data)
		if err != nil {
			if strings.Contains(err.Error(), "hunter") {
				t.Fatalf("the error quotes a value: %v", err)
			}
			return
		}
		u, err := url.Parse(a.URL + "/v1/service_plans")
		if err != nil || !strings.HasSuffix(u.Path, "/v1/service_plans") || u.User != nil || u.Hostname() == "" {
			t.Fatalf("accepted the address %q, which leads to %v, %v", a.URL, u, err)
		}
		if a.ClientID == "" || (a.Secret == "") == (a.Certificate == "") {
			t.Fatalf("accepted %+v", a)
		}
	})
}

// FuzzQuery looks a name up in the simulator, beside names that a wrong escape would match.
func FuzzQuery(f *testing.F) {
	for _, seed := range []string{"o'brien", "a''b", "'a'", `a\`, `a\'b`, "a','b", "a' and id ne 'b", "a\nb", "größe 日本語", `"a", b&c=d+%41#`} {
		f.Add(seed)
	}
	server := smsim.StartTLS()
	f.Cleanup(server.Close)
	cache := NewCache(outbound.New(false, prometheus.NewRegistry(), noop.NewTracerProvider()), time.Minute)
	f.Fuzz(func(t *testing.T, name string) {
		name = strings.ToValidUTF8(name[:min(len(name), 100)], "ä")
		if name == "" || name == "a" || name == "b" {
			t.Skip()
		}
		f := &fixture{T: t, account: server.AddSubaccount(smsim.Conditions{})}
		credentials, err := f.account.AddCertificateClient()
		f.must(err)
		access, err := parse(credentials.Data())
		f.must(err)
		f.Client, err = cache.Client(access)
		f.must(err)
		defer f.http.CloseIdleConnections()
		f.account.Seed(smsim.Instances, smsim.Object{Name: "a"})
		f.account.Seed(smsim.Instances, smsim.Object{Name: "b"})
		want := f.account.Seed(smsim.Instances, smsim.Object{Name: name}).ID

		if got, err := f.Instances.named(t.Context(), name, ""); got == nil || got.ID != want {
			t.Fatalf("%q finds %+v, %v", name, got, err)
		}
		if !queryable(name) {
			return
		}
		if got, _, err := f.Instances.list(t.Context(), "fieldQuery", oneOf("name", name, "a")); len(got) != 2 || got[0].Name == "b" || got[1].Name == "b" {
			t.Fatalf("%q and a find %d instances, %v", name, len(got), err)
		}
	})
}

// FuzzExplain has a broker echo a secret in each way that it might spell one.
func FuzzExplain(f *testing.F) {
	f.Add("bad ", `a"b&`, " in field", "hunt")
	f.Add("", "\"", "", "[red")
	f.Add("0", "\xdc", "\xa8", "0")
	f.Add("xx", "é\n", "", "xxhun")
	f.Fuzz(func(t *testing.T, before, ending, after, other string) {
		if strings.ContainsAny(before+after, "§¶") {
			t.Skip()
		}
		secret := "hun§ter2" + ending + "¶"
		asJSON, _ := json.Marshal(secret)
		for _, echo := range []string{secret, string(asJSON), fmt.Sprintf("%q", secret)} {
			body, _ := json.Marshal(map[string]string{"description": before + echo + after})
			got := explain(t.Context(), request{}, reply{status: http.StatusBadRequest, body: body}, other, secret).Error()
			if strings.ContainsAny(got, "§¶\n") || utf8.RuneCountInString(got) > outbound.MaxQuoted+1 {
				t.Fatalf("the error is %q", got)
			}
		}
	})
}

func TestTextIsNeverAPath(t *testing.T) {
	f := newFixture(t, smsim.Conditions{})
	id := f.account.Seed(smsim.Instances, smsim.Object{}).ID
	for _, text := range []string{id + "?a=b", id + "#", id + "/parameters", "a/../" + id, "..", "../service_bindings", "a/operations/b", id + "\n", "größe"} {
		if got, err := f.Instances.Get(t.Context(), text, now); got != nil || err != nil {
			t.Errorf("%q finds %+v, %v", text, got, err)
		}
	}
	f.calls(0, sim.Call{})
}
