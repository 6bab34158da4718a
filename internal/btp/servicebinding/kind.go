// Package servicebinding reconciles ServiceBindings, as an issuer for package credential.
package servicebinding

import (
	"context"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/credential"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

type resource = btpv1alpha1.ServiceBinding

// state is what a resource remembers between reconciles.
type state struct {
	credential     credential.State
	serviceManager sm.State
}

// Kind registers ServiceBinding. It shares its clients with ServiceInstance.
func Kind(clients *sm.Cache) lifecycle.Kind[*resource, state] {
	return lifecycle.Kind[*resource, state]{
		Object:      &resource{},
		AddToScheme: btpv1alpha1.AddToScheme,
		References:  btp.BindingReferences,
		Outline:     outline,
		Target:      func(_ *lifecycle.Env, mg *resource) *access.Target { return btp.BindingTarget(mg) },
		Connector: func(env *lifecycle.Env) lifecycle.Connect[*resource, state] {
			// Each config has its own limiter, since rate limits apply to its credentials.
			limiters := credential.NewLimiters()
			return func(ctx context.Context, req lifecycle.Request[*resource, state]) (lifecycle.External[*resource], error) {
				req.Resource.Status.AtProvider.Warnings = v1alpha1.NewWarnings(req.Config.CredentialWarnings(req.Resource))
				manager, err := btp.Client(ctx, req.Config, clients)
				if err != nil {
					return nil, err
				}
				i := newIssuer(ctx, env, req, manager)
				return credential.NewExternal(env, req, credential.Options{
					Issuer:      i,
					Limiter:     limiters.For(req.Config.Namespace + "/" + req.Config.Name),
					State:       &req.State.credential,
					LimitsCalls: true,
					SetStatus:   i.setStatus,
					BeforeIssue: func(stamp rotation.Stamp) { i.bindings.AnnotateCreate(i.bindingName(stamp)) },
				}), nil
			}
		},
	}
}
