// Package serviceinstance reconciles ServiceInstances.
package serviceinstance

import (
	"context"
	"slices"
	"sync"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp"
	"github.com/providerappstack/provider-appstack/internal/btp/instance"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
)

type resource = btpv1alpha1.ServiceInstance

// state is what a resource remembers between reconciles.
type state struct {
	serviceManager   sm.State
	brokerParameters brokerParameters
	// secrets are those of the latest parameters, newest last. A refused update may repeat earlier ones.
	secrets [][]string

	// createBackoff spaces out creates. If one is accepted and then fails, the wait comes
	// before its record is deleted, because that record holds the cause that the status shows.
	createBackoff scope.Backoff
	// cleanupBackoff spaces out the tries to delete that record.
	cleanupBackoff scope.Backoff
	updateBackoff  scope.Backoff
	deleteBackoff  scope.Backoff
}

// maxRememberedSecrets is how many versions of the parameters are redacted.
const maxRememberedSecrets = 8

func (s *state) rememberSecrets(secrets []string) {
	secrets = slices.Sorted(slices.Values(secrets))
	s.secrets = slices.DeleteFunc(s.secrets, func(known []string) bool { return slices.Equal(known, secrets) })
	s.secrets = append(s.secrets[max(0, len(s.secrets)+1-maxRememberedSecrets):], secrets)
}

// Kind registers ServiceInstance. It shares its clients with ServiceBinding.
func Kind(clients *sm.Cache) lifecycle.Kind[*resource, state] {
	return lifecycle.Kind[*resource, state]{
		Object:      &resource{},
		AddToScheme: btpv1alpha1.AddToScheme,
		Connector: func(env *lifecycle.Env) lifecycle.Connect[*resource, state] {
			adopting := &adopters{cache: env.Cache, claims: map[string]*scope.Resource{}}
			return func(ctx context.Context, req lifecycle.Request[*resource, state]) (lifecycle.External[*resource], error) {
				mg, cfg := req.Resource, req.Config
				client, err := btp.Client(ctx, cfg, clients)
				if err != nil {
					return nil, err
				}
				claim := cfg.Claim(mg)
				parameters := sync.OnceValue(func() payload.Parameters {
					p, _ := payload.ReadParameters(mg.Spec.ForProvider.BrokerInput, env.Secrets.In(ctx, mg.Namespace))
					return p
				})
				scope.From(ctx).Hide(func() []string { return append(slices.Concat(req.State.secrets...), parameters().Secrets...) })
				return &external{
					parameters: parameters,
					instances:  client.Instances.For(mg, claim, &req.State.serviceManager),
					state:      req.State,
					client:     client,
					mg:         mg,
					clock:      env.Clock,
					claim:      claim,
					clusterID:  btp.ClusterID(cfg),
					limits:     instance.NewLimits(cfg.String(), cfg.ServiceManager),
					adopters:   adopting,
					secrets:    env.Secrets,
					fresh:      sm.Freshness{Poll: env.MaxAge(mg)},
				}, nil
			}
		},
	}
}
