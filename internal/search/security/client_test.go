package security

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// fixedReplyClient returns a client of a server that always gives one reply, and that server's calls.
func fixedReplyClient(t *testing.T, status int, body string) (*Client, *[]string) {
	t.Helper()
	var calls []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls = append(calls, r.Method+" "+r.RequestURI)
		w.Header().Set("Location", "/elsewhere")
		w.Header().Set(productHeader, "Elasticsearch")
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}))
	t.Cleanup(server.Close)
	cache := NewCache(outbound.New(true, prometheus.NewRegistry(), noop.NewTracerProvider()))
	return cache.Client(Endpoint{URL: server.URL}, Login{Username: "admin", Password: "hunter2"}), &calls
}

func TestAnEmptyNotFoundWithoutTheProductHeader(t *testing.T) {
	for name, sendsHeader := range map[string]bool{"OldServer": false, "Gateway": true} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != authenticatePath {
				http.Error(w, "{}", http.StatusNotFound)
				return
			}
			if sendsHeader {
				w.Header().Set(productHeader, "Elasticsearch")
			}
			_, _ = w.Write([]byte(`{"username":"admin"}`))
		}))
		t.Cleanup(server.Close)
		cache := NewCache(outbound.New(true, prometheus.NewRegistry(), noop.NewTracerProvider()))
		_, err := Elastic{cache.Client(Endpoint{URL: server.URL}, Login{})}.User(t.Context(), "x")
		if believed := err == nil; believed == sendsHeader {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
}

func TestReplies(t *testing.T) {
	for name, tc := range map[string]struct {
		status int
		body   string
		class  fault.Class
		want   string
	}{
		"Absent":           {404, `{}`, "", ""},
		"AbsentOpenSearch": {404, `{"status":"NOT_FOUND","message":"Resource 'x' not found."}`, "", ""},
		"ProxysNotFound":   {404, `<html>hunter2</html>`, "", "HTTP 404"},
		"CloudsNotFound":   {404, `{"ok":false,"message":"Unknown resource."}`, "", "HTTP 404"},
		"NoSecurity":       {400, `{"error":"no handler found for uri [/x] and method [GET]"}`, fault.Invalid, "security is not installed"},
		"WrongPassword":    {401, `Unauthorized`, fault.Invalid, "does not accept the administrator's login"},
		"Forbidden":        {403, `{"error":{"reason":"action is unauthorized"},"status":403}`, fault.Invalid, "may not read the user (HTTP 403: action is unauthorized)"},
		"Echo":             {400, `{"status":"error","reason":"bad hunter2"}`, fault.Invalid, "bad [redacted]"},
		"Redirect":         {307, ``, fault.Invalid, "never follow a redirect"},
		"Busy":             {429, ``, fault.Throttled, "fewer calls"},
		"Starting":         {503, `OpenSearch Security not initialized.`, "", "HTTP 503"},
		"Website":          {200, `<html>hunter2</html>`, "", "does not answer as Elasticsearch or OpenSearch"},
		"EmptyObject":      {200, `{}`, "", "does not answer as Elasticsearch or OpenSearch"},
		"GatewaysNotFound": {404, `{"status":404,"error":"Not Found"}`, "", "HTTP 404"},
	} {
		t.Run(name, func(t *testing.T) {
			client, calls := fixedReplyClient(t, tc.status, tc.body)
			user, err := Elastic{client}.User(t.Context(), "x")
			got := fmt.Sprint(err)
			if user != nil || (err == nil) != (tc.want == "") || fault.Of(err).Class != tc.class || !strings.Contains(got, tc.want) || strings.Contains(got, "hunter2") || len(*calls) != 1 {
				t.Errorf("want %q of class %q after one call, got %v of class %q after %v", tc.want, tc.class, err, fault.Of(err).Class, *calls)
			}
		})
	}
}

func TestKeyWithoutRightsIsNeverRequested(t *testing.T) {
	client, calls := fixedReplyClient(t, 200, `{"id":"a","encoded":"b"}`)
	if _, _, err := (Elastic{client}).CreateKey(t.Context(), "x", Rights{}, Marks{}); err == nil || len(*calls) > 0 {
		t.Errorf("want an error and no call, got %v and %v", err, *calls)
	}
}

func TestOnlyUsableKeysAreListed(t *testing.T) {
	client, calls := fixedReplyClient(t, 200, `{"api_keys":[{"id":"live","name":"a&b","metadata":{"appstack_owner":7}},{"id":"1","name":"a&b","invalidated":true},{"id":"2","name":"a&b","expiration":1},{"id":"3","name":"a&bc"}]}`)
	keys, err := Elastic{client}.Keys(t.Context(), "a&b")
	if err != nil || len(keys) != 1 || keys[0].ID != "live" || (*calls)[0] != "GET /_security/api_key?name=a%26b" {
		t.Errorf("got %v, %v after %v", keys, err, *calls)
	}
}
