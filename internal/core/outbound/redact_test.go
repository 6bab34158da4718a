package outbound

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace/noop"
)

func TestErrorsDoNotRepeatCredentials(t *testing.T) {
	cases := map[string]struct {
		authorization string
		status        int
		sent, want    string
	}{
		"Basic":        {"Basic dXNlcjpzZWNyZXQ=", 502, "got Basic dXNlcjpzZWNyZXQ=", "got Basic [redacted]="},
		"Bearer":       {"Bearer a-long-token", 401, "a-long-token is bad", "[redacted] is bad"},
		"EscapedSlash": {"ApiKey abcd/efgh", 400, `"abcd\/efgh"`, `"[redacted]"`},
		"ShortToken":   {"Bearer test", 500, "the test failed", "the test failed"},
		"OnlyPadding":  {"Bearer ========", 500, "failed", "failed"},
		"Success":      {"Bearer a-long-token", 200, "a-long-token", "a-long-token"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(tc.status)
				_, _ = io.WriteString(w, tc.sent)
			}))
			defer server.Close()
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
			request.Header.Set("Authorization", tc.authorization)
			reply, err := New(false, prometheus.NewRegistry(), noop.NewTracerProvider()).WithTLS("test", false, nil, func(context.Context) string { return name }).Do(request)
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = reply.Body.Close() }()
			if got, _ := io.ReadAll(reply.Body); string(got) != tc.want || reply.StatusCode != tc.status {
				t.Errorf("want %d %q, got %d %q", tc.status, tc.want, reply.StatusCode, got)
			}
		})
	}
}
