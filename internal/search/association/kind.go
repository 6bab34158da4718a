// Package association reconciles Associations, as an issuer for package credential.
package association

import (
	"context"
	"sync"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/credential"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/core/secrettemplate"
	"github.com/providerappstack/provider-appstack/internal/search/grant"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
	"github.com/providerappstack/provider-appstack/internal/search/target"
)

type resource = v1alpha1.Association

// state is what a resource remembers between reconciles.
type state struct {
	credential credential.State
	target     target.State
	lastIssue  lastIssue
	// noLeftovers says that a list of every type of credential has found nothing.
	noLeftovers bool
	// unusedNumber is the number of the last user to be issued, if that is known not to have been created.
	unusedNumber int
	// gaps has the rights that each tested key lacks. They change only when the key is updated.
	gaps map[string]security.Gap
	// history is what the last reconcile read, and readFor changes with an edit or a request to reconcile.
	history security.History
	readFor string
}

// Kind registers Association.
func Kind() lifecycle.Kind[*resource, state] {
	return lifecycle.Kind[*resource, state]{
		Object:      &resource{},
		AddToScheme: v1alpha1.AddToScheme,
		References:  grant.References,
		Outline:     outline,
		Target:      target.Links,
		Reasons:     &lifecycle.Reasons{Ready: v1alpha1.ReasonEstablished, Pending: v1alpha1.ReasonPending, Failed: v1alpha1.ReasonFailed},
		Connector:   connector,
	}
}

// needsFreshReads reports whether a user has edited mg, has asked for a reconcile, or has it
// polled more often than the shared lists are read.
func needsFreshReads(ctx context.Context, env *lifecycle.Env, mg *resource, readFor string) bool {
	edited := scope.From(ctx).Urgent || lifecycle.Attempt(mg) != readFor
	return edited || env.PollOf(mg) < env.Poll
}

func connector(env *lifecycle.Env) lifecycle.Connect[*resource, state] {
	cache := security.NewCache(env.Outbound)
	limiters := credential.NewLimiters()
	return func(ctx context.Context, req lifecycle.Request[*resource, state]) (lifecycle.External[*resource], error) {
		mg := req.Resource
		if mg.Status.AtProvider.ID == "" {
			// Once there is a credential, setStatus sets these together with the target's.
			mg.Status.AtProvider.Warnings = appstack.NewWarnings(req.Config.CredentialWarnings(mg))
		}
		resolver, err := target.For(mg)
		if err != nil {
			return nil, err
		}
		clients, reads := cache.Begin(&req.State.history, env.Clock.Now(), env.Poll)
		if needsFreshReads(ctx, env, mg, req.State.readFor) {
			reads.Restart()
		}
		req.State.readFor = lifecycle.Attempt(mg)
		request := target.Request{Env: env, Clients: clients, Association: mg, Config: req.Config, Access: req.Access, State: &req.State.target}
		i := &issuer{
			mg:   mg,
			want: request.Credential(),
			template: sync.OnceValues(func() (*secrettemplate.Template, error) {
				return secrettemplate.Parse(mg.Spec.ForProvider.SecretTemplate)
			}),
			savedStatus: *mg.Status.AtProvider.DeepCopy(),
			claim:       req.Config.Claim(mg),
			state:       req.State,
			resolver:    resolver,
			request:     request,
			reads:       reads,
		}
		i.templateErr = sync.OnceValue(i.checkTemplate)
		scope.From(ctx).Hide(i.secrets)
		return credential.NewExternal(env, req, credential.Options{
			Issuer:      i,
			Limiter:     limiters.For(target.Key(mg).Namespace),
			State:       &req.State.credential,
			ShownOnce:   operator.IsShownOnce(operator.TypeOf(mg.Status.AtProvider.ID)),
			Static:      !operator.IsIssued(i.want.Type),
			SetStatus:   i.setStatus,
			BeforeIssue: func(rotation.Stamp) { i.reserveUser() },
		}), nil
	}
}
