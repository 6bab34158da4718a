package outbound

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace/noop"
)

func TestClient(t *testing.T) {
	send := func(size int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, size)) }
	}
	cases := map[string]struct {
		tenant bool
		serve  http.HandlerFunc
		want   string
	}{
		"AtTheLimit":     {serve: send(MaxReply), want: "status 200"},
		"PastTheLimit":   {serve: send(MaxReply + 1), want: "larger than the limit of 16 MiB"},
		"Redirect":       {serve: http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect).ServeHTTP, want: "status 307"},
		"Dropped":        {serve: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, want: "closed before the reply"},
		"TenantLoopback": {tenant: true, serve: send(0), want: "--allow-loopback"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(tc.serve)
			defer server.Close()
			client := New(false, prometheus.NewRegistry(), noop.NewTracerProvider()).WithTLS("test", tc.tenant, nil, func(context.Context) string { return name })
			if got := fetch(t.Context(), client, server.URL); !strings.Contains(got, tc.want) {
				t.Errorf("want %q, got %q", tc.want, got)
			}
		})
	}
}

func fetch(ctx context.Context, client *http.Client, url string) string {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	reply, err := client.Do(request)
	if err != nil {
		return Explain(err).Error()
	}
	defer func() { _ = reply.Body.Close() }()
	if _, err := io.Copy(io.Discard, reply.Body); err != nil {
		return Explain(err).Error()
	}
	return fmt.Sprint("status ", reply.StatusCode)
}
