package conformance

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	changelogs "github.com/crossplane/crossplane-runtime/v2/apis/changelogs/proto/v1alpha1"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// A channel is one of the ways in which the provider speaks.
type channel string

const (
	logs       channel = "log"
	events     channel = "event"
	statuses   channel = "status"
	traces     channel = "trace"
	metrics    channel = "metric"
	changeLogs channel = "change log"
)

var channels = []channel{logs, events, statuses, traces, metrics, changeLogs}

// ears keep all that providers say. They are an OTLP collector and a change log sidecar too.
type ears struct {
	collector.UnimplementedTraceServiceServer
	changelogs.UnimplementedChangeLogServiceServer

	dir, collector, socket string

	mu      sync.Mutex
	heard   map[channel][]byte
	planted map[string]bool
}

func startEars(t *testing.T) *ears {
	t.Helper()
	dir, err := os.MkdirTemp("", "ears") //nolint:usetesting // The test's own folder can be too long for a socket's path.
	if err != nil {
		t.Fatal(err)
	}
	e := &ears{dir: dir, socket: filepath.Join(dir, "changelogs.sock"), heard: map[channel][]byte{}, planted: map[string]bool{}}
	server := grpc.NewServer()
	collector.RegisterTraceServiceServer(server, e)
	changelogs.RegisterChangeLogServiceServer(server, e)
	t.Cleanup(func() {
		server.Stop()
		_ = os.RemoveAll(dir)
	})
	listen := func(network, address string) string {
		listener, err := new(net.ListenConfig).Listen(t.Context(), network, address)
		if err != nil {
			t.Fatal(err)
		}
		go func() { _ = server.Serve(listener) }()
		return listener.Addr().String()
	}
	listen("unix", e.socket)
	e.collector = "http://" + listen("tcp", "127.0.0.1:0")
	return e
}

// Export keeps the wire format, in which every string of every field stands as it is.
func (e *ears) Export(_ context.Context, r *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	encoded, err := proto.Marshal(r)
	e.hear(traces, encoded)
	return &collector.ExportTraceServiceResponse{}, err
}

func (e *ears) SendChangeLog(_ context.Context, r *changelogs.SendChangeLogRequest) (*changelogs.SendChangeLogResponse, error) {
	encoded, err := proto.Marshal(r)
	e.hear(changeLogs, encoded)
	return &changelogs.SendChangeLogResponse{}, err
}

func (e *ears) hear(c channel, said []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.heard[c] = append(e.heard[c], said...)
}

// plant names values that may not be said, neither before nor after.
func (e *ears) plant(secrets ...string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, secret := range secrets {
		if secret != "" {
			e.planted[secret] = true
		}
	}
}

// silent returns the channels in which no leak could have been found.
func (e *ears) silent() []channel {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(channels), func(c channel) bool { return len(e.heard[c]) > 0 })
}

func (e *ears) leaks() []finding {
	e.mu.Lock()
	defer e.mu.Unlock()
	var found []finding
	for _, c := range channels {
		for secret := range e.planted {
			for _, spelling := range spellings(secret) {
				if at := bytes.Index(e.heard[c], []byte(spelling)); at >= 0 {
					found = append(found, finding{leak, fmt.Sprintf("%s: %q", c, e.heard[c][max(0, at-200):at+len(spelling)])})
					break
				}
			}
		}
	}
	return found
}

// spellings returns the forms in which a secret travels.
func spellings(secret string) []string {
	all := []string{secret, url.QueryEscape(secret), hex.EncodeToString([]byte(secret))}
	// Within a longer text, its base64 depends on where it starts.
	for skip := range 3 {
		whole := secret[skip:]
		all = append(all, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
	}
	return slices.Compact(all)
}
