package main

import (
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
)

// outboundFlags are for the commands that call an external system with a config's credentials.
type outboundFlags struct {
	AllowLoopback bool `help:"Let a ProviderConfig or a search cluster lead to a loopback address, as the provider's flag does."`
}

func (f *outboundFlags) clients() *outbound.Clients {
	return outbound.New(f.AllowLoopback, prometheus.NewRegistry(), noop.NewTracerProvider())
}
