package provider

import (
	"context"

	"github.com/providerappstack/provider-appstack/internal/btp"
	"github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/providerconfig"
	"github.com/providerappstack/provider-appstack/internal/eks"
)

// configChecks returns how to log in with each section of a config.
func configChecks(env *lifecycle.Env, serviceManager *servicemanager.Cache) map[config.Section]providerconfig.Check {
	return map[config.Section]providerconfig.Check{
		config.AWS: func(ctx context.Context, c *config.Config) (config.Login, error) {
			return eks.Check(ctx, c, env.Cache, env.Outbound)
		},
		config.ServiceManager: func(ctx context.Context, c *config.Config) (config.Login, error) {
			return btp.Check(ctx, c, serviceManager)
		},
		config.Kubernetes: func(ctx context.Context, c *config.Config) (config.Login, error) {
			return c.CheckCluster(ctx, env.Clusters)
		},
	}
}
