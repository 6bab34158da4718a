package telemetry

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/go-logr/logr"
	"github.com/pkg/errors"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/providerappstack/provider-appstack/internal/lib/version"
)

const (
	protocolGRPC = "grpc"
	protocolHTTP = "http/protobuf"
)

// NewTracing returns a provider that exports over OTLP if the standard OTEL_*
// variables ask for that, and a function that flushes the remaining spans.
func NewTracing(ctx context.Context, log logr.Logger) (trace.TracerProvider, func(context.Context) error, error) {
	protocol, err := otlpProtocol(os.Getenv)
	if err != nil || protocol == "" {
		return noop.NewTracerProvider(), func(context.Context) error { return nil }, err
	}

	var exporter sdktrace.SpanExporter
	if protocol == protocolGRPC {
		exporter, err = otlptracegrpc.New(ctx)
	} else {
		exporter, err = otlptracehttp.New(ctx)
	}
	if err != nil {
		return nil, nil, errors.Wrap(err, "cannot create the OTLP exporter")
	}
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "provider-appstack"), attribute.String("service.version", version.Version)),
		resource.WithTelemetrySDK(),
		resource.WithFromEnv(),
	)
	if err != nil {
		return nil, nil, errors.Wrap(err, "OTEL_RESOURCE_ATTRIBUTES must be key=value pairs joined by commas")
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Error(err, "Cannot export traces") }))
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	return provider, provider.Shutdown, nil
}

// otlpProtocol returns "" if no traces are asked for. The specification's default
// is to export to localhost, where most pods have no collector.
func otlpProtocol(getenv func(string) string) (string, error) {
	value := func(name string) string { return strings.ToLower(strings.TrimSpace(getenv(name))) }
	exporter := value("OTEL_TRACES_EXPORTER")
	endpoint := cmp.Or(value("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), value("OTEL_EXPORTER_OTLP_ENDPOINT"))
	unset := exporter == "" && endpoint == ""
	switch {
	case value("OTEL_SDK_DISABLED") == "true", exporter == "none", unset:
		return "", nil
	case exporter != "" && exporter != "otlp":
		return "", errors.Errorf("OTEL_TRACES_EXPORTER is %q; set it to otlp or none", exporter)
	}
	protocol := cmp.Or(value("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), value("OTEL_EXPORTER_OTLP_PROTOCOL"), protocolHTTP)
	if protocol != protocolGRPC && protocol != protocolHTTP {
		return "", errors.Errorf("the OTLP protocol is %q; set OTEL_EXPORTER_OTLP_PROTOCOL to %s or %s", protocol, protocolGRPC, protocolHTTP)
	}
	return protocol, nil
}
