package btp

import (
	"context"

	"github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/lib/expiry"
)

// Check logs in with a config's serviceManager section.
func Check(ctx context.Context, c *config.Config, cache *servicemanager.Cache) (config.Login, error) {
	access, err := readAccess(ctx, c)
	if err != nil {
		return config.Login{}, err
	}
	login := config.Login{
		Identity: outbound.Quote(ctx, access.ClientID, access.Secret),
		Expires:  expiry.OfCertificate([]byte(access.Certificate)),
	}
	client, err := cache.Client(access)
	if err != nil {
		return login, err
	}
	return login, client.CheckLogin(ctx)
}
