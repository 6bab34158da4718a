// Command servicemanager runs the open-source Service Manager with one tenant for
// each subaccount, as SAP hosts it. It takes Service Manager's own flags. It has a
// module of its own, so that the server's dependencies stay out of the provider's.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/Peripli/service-manager/api/extensions/security"
	"github.com/Peripli/service-manager/config"
	"github.com/Peripli/service-manager/pkg/env"
	"github.com/Peripli/service-manager/pkg/sm"
	"github.com/Peripli/service-manager/pkg/web"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	flags, err := env.DefaultLogger(ctx, config.AddPFlags)
	if err != nil {
		return fmt.Errorf("cannot read the flags: %w", err)
	}
	settings, err := config.New(flags)
	if err != nil {
		return fmt.Errorf("cannot read the settings: %w", err)
	}
	builder, err := sm.New(ctx, cancel, flags, settings)
	if err != nil {
		return fmt.Errorf("cannot set up the server: %w", err)
	}
	// Multitenancy must come before security.
	if _, err := builder.EnableMultitenancy(settings.Multitenancy.LabelKey, subaccount); err != nil {
		return fmt.Errorf("cannot enable multitenancy: %w", err)
	}
	if err := security.Register(ctx, settings, builder); err != nil {
		return fmt.Errorf("cannot enable authentication: %w", err)
	}
	builder.Build().Run()
	return nil
}

// subaccount returns the caller's tenant. The administrator's token has none.
func subaccount(request *web.Request) (string, error) {
	user, authenticated := web.UserFromContext(request.Context())
	if !authenticated {
		return "", nil
	}
	var claims struct {
		Subaccount string `json:"zid"`
	}
	if err := user.Data(&claims); err != nil {
		return "", fmt.Errorf("cannot read the token's claims: %w", err)
	}
	return claims.Subaccount, nil
}
