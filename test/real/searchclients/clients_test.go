//go:build real

package searchclients_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/needs"
)

const (
	// lines fill more than the 1 KiB by which Filebeat knows a file.
	lines = 50
	// noMetrics keeps a collector from serving its own on a port that another test's needs.
	noMetrics = "--set=service::telemetry::metrics::level=none"
	// jaegerReload is the recipe's reload_interval.
	jaegerReload = 10 * time.Second
)

// filebeat returns its command. It looks its host's name up, and only localhost is sure to need no name server.
func filebeat(t *testing.T) []string {
	t.Helper()
	binary := needs.Path(t, "FILEBEAT", "the binary of Filebeat")
	return []string{"unshare", "--map-root-user", "--uts", "sh", "-c", `hostname localhost && exec "$0" --path.home . "$@"`, binary}
}

func TestFilebeat(t *testing.T) {
	command := filebeat(t)
	f := newFixture(t, "filebeat")
	p := f.newPod(command...)
	indices := f.observability + ".filebeat-*"
	p.writeLog()
	p.start()
	f.awaitDocuments(indices, lines)
	f.Check(harness.Diff("the probe passes", true, p.isLive()))

	f.rotate()
	p.syncVolumes()
	f.Check(harness.Diff("the probe passes after a rotation", false, p.isLive()))
	p.restart()
	f.Check(harness.Diff("the probe passes after a restart", true, p.isLive()))
	f.endOverlap()
	p.writeLog()
	f.awaitDocuments(indices, 2*lines)
	f.checkNothingWasRefused()
}

// This is the manual's variant of the recipe.
func TestFilebeatWithItsOwnDataStream(t *testing.T) {
	command := filebeat(t)
	ownIndices := regexp.MustCompile(`(?m)^ +(indexPrefix|index|setup\.\w+\.enabled): .*\n`)
	f := newFixture(t, "filebeat", func(example string) string {
		return strings.ReplaceAll(ownIndices.ReplaceAllString(example, ""), "presets: [", "presets: [Filebeat, ")
	})
	p := f.newPod(command...)
	adminKey, err := base64.StdEncoding.DecodeString(f.server.AdminAPIKey())
	f.Must(err)
	setup := p.commandFor(slices.Concat(command, []string{"setup", "--index-management"}, p.container.Args))
	setup.Env = []string{"PATH=" + os.Getenv("PATH"), "ES_URL=" + f.server.URL, "ES_API_KEY=" + string(adminKey)}
	if output, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("filebeat setup: %v\n%s", err, output)
	}
	// The setup has asked for what did not exist yet.
	f.takeRefusals()

	p.writeLog()
	p.start()
	f.awaitDocuments("filebeat-*", lines)
	f.checkNothingWasRefused()
}

func TestFluentBit(t *testing.T) {
	binary := needs.Path(t, "FLUENT_BIT", "the binary of Fluent Bit")
	f := newFixture(t, "fluent-bit")
	p := f.newPod(binary)
	indices := f.observability + ".fluent-bit-*"
	p.writeLog()
	p.start()
	f.awaitDocuments(indices, lines)

	f.rotate()
	p.restart()
	f.endOverlap()
	p.writeLog()
	f.awaitDocuments(indices, 2*lines)
	f.checkNothingWasRefused()
}

func TestOpenTelemetryCollector(t *testing.T) {
	binary := needs.Path(t, "OTEL_COLLECTOR", "the binary of an OpenTelemetry Collector")
	f := newFixture(t, "otel-collector")
	p := f.newPod(binary, noMetrics)
	deliver := func(round int) {
		signals := map[string]string{"logs": logRecord(), "metrics": gauge(), "traces": span()}
		for signal, body := range signals {
			p.call(http.MethodPost, "4318", "/v1/"+signal, body)
		}
		for signal := range signals {
			f.awaitDocuments(signal+"-generic.otel-default", round)
		}
	}
	p.start()
	deliver(1)

	f.rotate()
	p.syncVolumes()
	f.endOverlap()
	deliver(2)
	f.checkNothingWasRefused()
}

func TestJaeger(t *testing.T) {
	binary := needs.Path(t, "JAEGER", "the binary of Jaeger 2")
	f := newFixture(t, "jaeger")
	p := f.newPod(binary, noMetrics)
	storeAndQuery := func(round int) {
		p.call(http.MethodPost, "4318", "/v1/traces", span())
		f.awaitDocuments("jaeger-span-*", round)
		p.call(http.MethodGet, "16686", "/api/services", "")
		p.call(http.MethodGet, "16686", "/api/traces?service=shop", "")
		p.call(http.MethodGet, "16686", "/api/traces?traceID="+traceID, "")
		p.call(http.MethodGet, "16686", "/api/dependencies", "")
	}
	p.start()
	storeAndQuery(1)

	f.rotate()
	p.syncVolumes()
	time.Sleep(jaegerReload)
	f.endOverlap()
	storeAndQuery(2)
	f.checkNothingWasRefused()
}

// writeLog appends to the log of a container on the pod's node.
func (p *pod) writeLog() {
	p.Helper()
	folder := p.root + "/var/log/pods/team-a_shop_1/shop"
	p.Must(os.MkdirAll(folder, 0o700))
	file, err := os.OpenFile(filepath.Join(folder, "0.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	p.Must(err)
	for range lines {
		_, err := fmt.Fprintf(file, "%s stdout F order %s was placed\n", time.Now().UTC().Format(time.RFC3339Nano), rand.Text())
		p.Must(err)
	}
	p.Must(file.Close())
}

// call waits until the pod listens on a port, and sends it a request that must succeed.
func (p *pod) call(method, port, path, body string) {
	p.Helper()
	address := net.JoinHostPort(p.ip, port)
	p.Must(p.process.Await(p.Context(), process.Listening(address)))
	r, err := http.NewRequestWithContext(p.Context(), method, "http://"+address+path, strings.NewReader(body))
	p.Must(err)
	r.Header.Set("Content-Type", "application/json")
	reply, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(r)
	p.Must(err)
	defer func() { _ = reply.Body.Close() }()
	if answer, _ := io.ReadAll(reply.Body); reply.StatusCode != http.StatusOK {
		p.Errorf("%s %s: %s %s", method, path, reply.Status, answer)
	}
}

// These make OTLP's JSON.
const (
	resource = `"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}]}`
	traceID  = "0102030405060708090a0b0c0d0e0f10"
)

func logRecord() string {
	const format = `{"resourceLogs":[{%s,"scopeLogs":[{"logRecords":[{"timeUnixNano":"%d","body":{"stringValue":"an order"}}]}]}]}`
	return fmt.Sprintf(format, resource, time.Now().UnixNano())
}

func gauge() string {
	const format = `{"resourceMetrics":[{%s,"scopeMetrics":[{"metrics":[{"name":"orders","gauge":{"dataPoints":[{"timeUnixNano":"%d","asInt":"1"}]}}]}]}]}`
	return fmt.Sprintf(format, resource, time.Now().UnixNano())
}

func span() string {
	const format = `{"resourceSpans":[{%s,"scopeSpans":[{"spans":[
		{"traceId":%q,"spanId":"%016x","name":"order","startTimeUnixNano":"%[3]d","endTimeUnixNano":"%[3]d"}]}]}]}`
	return fmt.Sprintf(format, resource, traceID, time.Now().UnixNano())
}
