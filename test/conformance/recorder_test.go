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
	"strings"
	"sync"
	"testing"

	changelogs "github.com/crossplane/crossplane-runtime/v2/apis/changelogs/proto/v1alpha1"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// A channel is one of the provider's kinds of output.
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

// A recorder keeps all the providers' output. It is also an OTLP collector and a change log sidecar.
type recorder struct {
	collector.UnimplementedTraceServiceServer
	changelogs.UnimplementedChangeLogServiceServer

	dir, collector, socket string

	mu       sync.Mutex
	recorded map[channel][]byte
	planted  map[string]bool
}

func startRecorder(t *testing.T) *recorder {
	t.Helper()
	dir, err := os.MkdirTemp("", "recorder") //nolint:usetesting // The test's own folder can be too long for a socket's path.
	if err != nil {
		t.Fatal(err)
	}
	rec := &recorder{dir: dir, socket: filepath.Join(dir, "changelogs.sock"), recorded: map[channel][]byte{}, planted: map[string]bool{}}
	server := grpc.NewServer()
	collector.RegisterTraceServiceServer(server, rec)
	changelogs.RegisterChangeLogServiceServer(server, rec)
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
	listen("unix", rec.socket)
	rec.collector = "http://" + listen("tcp", "127.0.0.1:0")
	return rec
}

// Export keeps the protobuf encoding, which holds every string unchanged.
func (rec *recorder) Export(_ context.Context, r *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	encoded, err := proto.Marshal(r)
	rec.record(traces, encoded)
	return &collector.ExportTraceServiceResponse{}, err
}

func (rec *recorder) SendChangeLog(_ context.Context, r *changelogs.SendChangeLogRequest) (*changelogs.SendChangeLogResponse, error) {
	encoded, err := proto.Marshal(r)
	rec.record(changeLogs, encoded)
	return &changelogs.SendChangeLogResponse{}, err
}

func (rec *recorder) record(c channel, output []byte) {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	rec.recorded[c] = append(rec.recorded[c], output...)
}

// plant registers secrets that must appear in no output, earlier or later.
func (rec *recorder) plant(secrets ...string) {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	for _, secret := range secrets {
		if secret != "" && !rec.covers(secret) {
			rec.planted[secret] = true
		}
	}
}

// covers reports whether a part of a secret is planted. Looking for the whole would find nothing more.
func (rec *recorder) covers(secret string) bool {
	for part := range rec.planted {
		if strings.Contains(secret, part) {
			return true
		}
	}
	return false
}

// emptyChannels returns the channels in which no leak could have been found.
func (rec *recorder) emptyChannels() []channel {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(channels), func(c channel) bool { return len(rec.recorded[c]) > 0 })
}

func (rec *recorder) leaks() []finding {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	var found []finding
	for _, c := range channels {
		for secret := range rec.planted {
			for _, encoded := range encodings(secret) {
				if at := bytes.Index(rec.recorded[c], []byte(encoded)); at >= 0 {
					found = append(found, finding{leak, fmt.Sprintf("%s: %q", c, rec.recorded[c][max(0, at-200):at+len(encoded)])})
					break
				}
			}
		}
	}
	return found
}

// encodings returns the forms in which a secret can be sent.
func encodings(secret string) []string {
	all := []string{secret, url.QueryEscape(secret), hex.EncodeToString([]byte(secret))}
	// Within a longer text, its base64 depends on where it starts.
	for skip := range 3 {
		whole := secret[skip:]
		all = append(all, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
	}
	return slices.Compact(all)
}
