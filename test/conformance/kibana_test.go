package conformance

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"strings"

	"github.com/alecthomas/kong"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/provider/telemetry"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

// kibanaAssociation puts a Kibana in front of the cluster logs, and returns an Association to it.
func kibanaAssociation(s *stack) *resource {
	s.createWorkload("{apiVersion: kibana.k8s.elastic.co/v1, kind: Kibana, metadata: {namespace: $NS, name: kb}, spec: {version: 9.1.0, count: 1, elasticsearchRef: {name: logs}}}")
	logs := s.searchFront("logs", func() *searchsim.Server { return s.operated("logs") })
	s.provider.route = s.eckService("logs") + ":9200=" + strings.TrimPrefix(logs, "https://")
	return &resource{
		name: "shop-kibana", inCluster: true, feature: kibana,
		spec:    "targetRef: {kind: Kibana, name: kb}, " + shortOverlap,
		changes: retyping("APIKey", "User"),
		// No Kibana runs, so the login is tried where Kibana would pass it on.
		works: func(env *environment, secret map[string]string) error {
			server := env.operated("logs")
			if server == nil || secret["url"] != "https://kb-kb-http."+env.namespace+".svc:5601" {
				return fmt.Errorf("no Kibana with a cluster is at %s", secret["url"])
			}
			login := maps.Clone(secret)
			login["url"], login["ca.crt"] = logs, server.CA()
			return env.search(login, http.StatusOK)
		},
	}
}

func (env *environment) eckService(cluster string) string {
	return cluster + "-es-http." + env.namespace + ".svc"
}

// routeVariable holds <address>=<address>, and makes the test binary run as the provider. The cluster
// behind a Kibana can be reached only by its Service's name, which the command cannot be told to resolve.
const routeVariable = "CONFORMANCE_ROUTE"

// runRoutedProvider does what cmd/provider does, but dials one address in place of another.
func runRoutedProvider(route string) error {
	var cli struct {
		provider.Options `embed:""`

		Debug bool
	}
	kong.Parse(&cli)
	from, to, _ := strings.Cut(route, "=")
	cli.Resolve = strings.NewReplacer(from, to).Replace
	log := telemetry.NewLogger(os.Stderr, cli.Debug)
	telemetry.Capture(log)

	ctx := signals.SetupSignalHandler()
	cfg, err := config.GetConfig()
	if err != nil {
		return err
	}
	tracing, flush, err := telemetry.NewTracing(ctx, log)
	if err != nil {
		return err
	}
	defer func() { _ = flush(context.WithoutCancel(ctx)) }()
	return provider.Run(ctx, cfg, cli.Options, provider.Telemetry{Log: log, Metrics: ctrlmetrics.Registry, Tracing: tracing})
}
