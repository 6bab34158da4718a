package main

import (
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
)

// outboundFlags are for the commands that call an external system with a config's credentials.
type outboundFlags struct {
	AllowLoopback bool `help:"Allow a ProviderConfig or a search cluster to point to a loopback address, such as a forwarded port."`
}

func (f *outboundFlags) clients() *outbound.Clients {
	return outbound.New(f.AllowLoopback, prometheus.NewRegistry(), noop.NewTracerProvider())
}
