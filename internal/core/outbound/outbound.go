// Package outbound builds the HTTP clients for external systems. Every request is
// traced and counted, bounded in time and size, and never follows a redirect.
package outbound

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

const (
	// MaxReply is the size of the largest reply that is read.
	MaxReply = 16 << 20

	// requestTimeout lets three attempts fit in a reconcile's timeout of one minute.
	requestTimeout = 15 * time.Second
	dialTimeout    = 5 * time.Second
	idlePerHost    = 64
)

// Clients makes HTTP clients that share connections and metrics.
type Clients struct {
	// Resolve, if set before the first request, rewrites each address that is dialled.
	// It stands in for a cluster's DNS where there is none.
	Resolve func(address string) string

	admin, tenant http.RoundTripper
	allowLoopback bool

	tracing  trace.TracerProvider
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

// New returns Clients that report to metrics and tracing.
func New(allowLoopback bool, metrics prometheus.Registerer, tracing trace.TracerProvider) *Clients {
	c := &Clients{
		allowLoopback: allowLoopback,
		tracing:       tracing,
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "appstack_outside_requests_total",
			Help: "Replies from outside systems, by HTTP status.",
		}, []string{"system", "code"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "appstack_outside_request_seconds",
			Help: "Time until an outside system's reply began.",
		}, []string{"system"}),
	}
	c.admin = c.transport(&net.Dialer{}, proxyFor, nil)
	c.tenant = c.guard(nil)
	metrics.MustRegister(c.requests, c.seconds)
	return c
}

// WithTLS returns a client for a system, such as "aws". If a tenant supplied the address, it is
// checked as it is dialled. A client with TLS settings has its own connection pool, and one
// with nil shares a pool. operation names a request's span.
func (c *Clients) WithTLS(system string, tenant bool, settings *tls.Config, operation func(context.Context) string) *http.Client {
	transport := c.admin
	switch {
	case tenant && settings != nil:
		transport = c.guard(settings)
	case tenant:
		transport = c.tenant
	case settings != nil:
		transport = c.transport(&net.Dialer{}, proxyFor, settings)
	}
	labels := prometheus.Labels{"system": system}
	transport = redactingTransport{limitingTransport{transport}}
	transport = promhttp.InstrumentRoundTripperCounter(c.requests.MustCurryWith(labels), transport)
	transport = promhttp.InstrumentRoundTripperDuration(c.seconds.MustCurryWith(labels), transport)
	transport = otelhttp.NewTransport(transport,
		otelhttp.WithTracerProvider(c.tracing),
		otelhttp.WithMeterProvider(noop.NewMeterProvider()),
		// Trace headers are not sent to external systems.
		otelhttp.WithPropagators(propagation.NewCompositeTextMapPropagator()),
		otelhttp.WithSpanNameFormatter(func(_ string, r *http.Request) string { return operation(r.Context()) }),
	)
	return &http.Client{
		Transport:     transport,
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// proxyFor follows the environment, except for a Service, which no proxy outside
// the cluster can reach.
func proxyFor(r *http.Request) (*url.URL, error) {
	if strings.HasSuffix(r.URL.Hostname(), ".svc") {
		return nil, nil
	}
	return http.ProxyFromEnvironment(r)
}

func (c *Clients) transport(dialer *net.Dialer, proxy func(*http.Request) (*url.URL, error), settings *tls.Config) *http.Transport {
	dialer.Timeout = dialTimeout
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		if c.Resolve != nil {
			address = c.Resolve(address)
		}
		return dialer.DialContext(ctx, network, address)
	}
	return &http.Transport{
		Proxy:               proxy,
		TLSClientConfig:     settings.Clone(),
		DialContext:         dial,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: idlePerHost,
		IdleConnTimeout:     90 * time.Second,
		TLSHandshakeTimeout: dialTimeout,
	}
}
