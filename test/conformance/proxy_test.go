package conformance

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// An endpoint is a server that the provider calls.
type endpoint struct {
	name string
	// upstream returns its URL, or "" while it does not exist.
	upstream func() string
	// tls is nil for plain HTTP.
	tls *tls.Config
	// refuse returns an error in the server's own format.
	refuse     func(status int, text string) http.HandlerFunc
	kubernetes bool
}

func fixed(url string) func() string { return func() string { return url } }

func replyJSON(status int, body string) http.HandlerFunc {
	return func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Content-Type", "application/json")
		out.WriteHeader(status)
		_, _ = io.WriteString(out, body)
	}
}

// A call is one request of the provider's.
type call struct {
	*http.Request

	to   *endpoint
	body []byte
	// kind is set if the call is for a resource of that kind.
	kind *kind
	// write says that it changes something, and external that this is in the external system.
	write, external bool
	// reply is the body of the server's reply, once there is one.
	reply []byte
}

// leavesCluster reports whether a call goes to another server than the provider's own API server.
func (c *call) leavesCluster() bool { return c.to.name != ownAPIServer }

func (c *call) isWatch() bool { return c.URL.Query().Get("watch") == "true" }

// A proxy carries all that one installation's provider sends, to the API server too.
type proxy struct {
	// judge sees the reply to each write, which is nil if there is none.
	judge func(c *call, reply *http.Response, body []byte)

	t *testing.T
	// inspect classifies each call as it arrives, and afterWrite runs once a write has taken effect.
	inspect, afterWrite func(c *call)

	transport *http.Transport
	// watchLag delays all that watches deliver.
	watchLag atomic.Int64
	// busy counts the faults that are under way, and injected all so far.
	busy, injected atomic.Int64

	mu         sync.Mutex
	injections map[*kind][]*injection
	// acting keeps the calls of a process that is about to be killed from using up more injections.
	acting bool
	storms map[*endpoint]*storm
	hangs  map[*endpoint]time.Time
	// droppedDeletes, unless it is nil, has the kinds whose external deletes have been dropped.
	droppedDeletes map[*kind]bool
}

func newProxy(t *testing.T) *proxy {
	t.Helper()
	p := &proxy{t: t, injections: map[*kind][]*injection{}, storms: map[*endpoint]*storm{}, hangs: map[*endpoint]time.Time{}}
	// Every upstream is a server of this test, on loopback.
	p.transport = &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, ForceAttemptHTTP2: true, DisableCompression: true, MaxIdleConnsPerHost: 16}
	t.Cleanup(p.transport.CloseIdleConnections)
	return p
}

// front returns the server that stands for an endpoint.
func (p *proxy) front(e endpoint) *httptest.Server {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			drop()
		}
		p.serve(out, &call{Request: r, to: &e, body: body}) //nolint:contextcheck // A write outlives its caller, as on a real server.
	}))
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.TLS = e.tls
	server.EnableHTTP2 = e.kubernetes
	if e.tls != nil {
		server.StartTLS()
	} else {
		server.Start()
	}
	p.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

// drop ends a call with no reply.
func drop() { panic(http.ErrAbortHandler) }

func (p *proxy) serve(out http.ResponseWriter, c *call) {
	p.inspect(c)
	p.failOrServe(out, c, func() {
		in := p.nextInjection(c)
		switch {
		case in != nil:
			p.inject(in, out, c)
		case c.isWatch():
			p.stream(out, c)
		default:
			p.forward(out, c)
		}
	})
}

func (p *proxy) send(ctx context.Context, c *call) (*http.Response, error) {
	to, err := url.Parse(c.to.upstream())
	if err != nil {
		return nil, err
	}
	// The Host stays, since AWS's signature covers it.
	r := c.Clone(ctx)
	r.RequestURI = ""
	r.URL.Scheme, r.URL.Host = to.Scheme, to.Host
	r.Body = http.NoBody
	if len(c.body) > 0 {
		r.Body = io.NopCloser(bytes.NewReader(c.body))
	}
	return p.transport.RoundTrip(r)
}

// deliver lets a call take effect, whatever becomes of its caller. It returns nil for no reply.
func (p *proxy) deliver(c *call) (*http.Response, []byte) {
	reply, err := p.send(context.WithoutCancel(c.Context()), c)
	if err != nil {
		return nil, nil
	}
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		return nil, nil
	}
	if c.write && *logWrites {
		p.t.Logf("%s %s %s: %s", now(), c.Method, c.URL.Path, reply.Status)
	}
	if c.write {
		// The checks run before the provider gets the reply, and can repair what they would find.
		p.afterWrite(c)
		p.judge(c, reply, body)
	}
	return reply, body
}

func (p *proxy) forward(out http.ResponseWriter, c *call) {
	reply, body := p.deliver(c) //nolint:bodyclose // It has been read and closed.
	if reply == nil {
		drop()
	}
	maps.Copy(out.Header(), reply.Header)
	c.reply = body
	if in := p.nextInjection(c); in != nil {
		defer p.busy.Add(-1)
		p.note(in, c)
		body, _ = withoutField(body, in.omit)
		out.Header().Del("Content-Length")
	}
	out.WriteHeader(reply.StatusCode)
	_, _ = out.Write(body)
}

func (p *proxy) stream(out http.ResponseWriter, c *call) {
	reply, err := p.send(c.Context(), c)
	if err != nil {
		drop()
	}
	defer func() { _ = reply.Body.Close() }()
	type chunk struct {
		due  time.Time
		data []byte
	}
	chunks := make(chan chunk, 4096)
	go func() {
		defer close(chunks)
		for buffer := make([]byte, 32<<10); ; {
			n, err := reply.Body.Read(buffer)
			chunks <- chunk{time.Now().Add(time.Duration(p.watchLag.Load())), bytes.Clone(buffer[:n])}
			if err != nil {
				return
			}
		}
	}()
	maps.Copy(out.Header(), reply.Header)
	out.WriteHeader(reply.StatusCode)
	flusher := http.NewResponseController(out)
	_ = flusher.Flush()
	for next := range chunks {
		time.Sleep(time.Until(next.due))
		_, _ = out.Write(next.data)
		_ = flusher.Flush()
	}
}

// echo is what a careless server or gateway puts in an error: the request, with its secrets.
func (c *call) echo() string {
	if !c.leavesCluster() {
		return "injected"
	}
	return strings.TrimSpace(c.Header.Get("X-Amz-Security-Token") + " " + c.Header.Get("Authorization") + " sent " + string(c.body))
}
