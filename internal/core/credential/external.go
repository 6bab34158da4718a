package credential

import (
	"context"
	"time"

	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
)

// Options are what a kind supplies for one reconcile.
type Options struct {
	Issuer Issuer
	// Limiter is shared by the resources of one external account.
	Limiter *Limiter
	// State is the credential's part of the kind's state.
	State *State

	// ShownOnce says that the published credential cannot be read back from the external
	// system. Deleting its Secret is then not undone, and replaces the credential.
	ShownOnce bool
	// Static says that the credential is not issued, so no schedule can replace it.
	Static bool
	// LimitsCalls says that the external system is known to limit the rate of calls. Many
	// revocations at once then go first, without waiting to be throttled.
	LimitsCalls bool
	// SetStatus puts the kind's own facts about the published credential in the status.
	// With an empty ID it takes them out.
	SetStatus func(id string)
	// BeforeIssue may annotate the resource. It is called from Observe, so the annotation is
	// saved before Issue is called. It is optional.
	BeforeIssue func(rotation.Stamp)
}

// State is what a resource remembers about its credentials between reconciles.
type State struct {
	secret                      secret.State
	issueBackoff, revokeBackoff scope.Backoff
	reservation                 reservation
	// lastSerial is that of the last credential that was issued.
	lastSerial int
	// withdrawn has what is left of the record of a Secret that a revocation has removed.
	withdrawn rotation.Record
	// revokedBefore is the revoke-before whose revocations have been sent, until a list follows them up.
	revokedBefore time.Time
	// targetGoneSince starts again after a restart, which only postpones the revocation.
	targetGoneSince time.Time
}

// An External serves one reconcile. Observe decides and writes the Secret. Create, Update
// and Delete carry out the steps that it chose.
type External[T Resource] struct {
	Options

	env           *lifecycle.Env
	mg            T
	claim         owner.Claim
	recordChange  func(lifecycle.Change)
	confirmAccess func(context.Context) error
	// These say why all credentials are being revoked, if not for a deletion.
	accessEnded, targetEnded bool

	// forOwner says that a revoke-before of the target or the config is being carried out, whatever the policies say.
	forOwner bool
	// hasTurn says that this reconcile need not wait for others' revocations.
	hasTurn bool

	config *config.Config

	// secret is the Secret, and record is the rotation record that goes with it.
	secret *secret.Handle
	record rotation.Record

	// delivered is the credential that every pod has, if any. deliveryErr is what kept them from being read or restarted.
	delivered   string
	deliveryErr error

	notReady error
	want     rotation.Want
	// attempt is the same for tries to issue that differ only in their serial.
	attempt string

	credentials []rotation.Credential
	plan        rotation.Plan
	steps       steps
}

// NewExternal returns the External for one reconcile.
func NewExternal[T Resource, S any](env *lifecycle.Env, req lifecycle.Request[T, S], o Options) *External[T] {
	return &External[T]{
		Options: o, env: env, mg: req.Resource, claim: req.Config.Claim(req.Resource), config: req.Config,
		recordChange: req.RecordChange, confirmAccess: req.ConfirmAccess, accessEnded: req.Access.GracePeriodExpired,
	}
}

// Account implements lifecycle.AccountReporter.
func (e *External[T]) Account(ctx context.Context) (string, error) { return e.Issuer.Account(ctx) }

// Recognizes implements lifecycle.Recognizer.
func (e *External[T]) Recognizes(ctx context.Context) (bool, error) { return e.Issuer.Recognizes(ctx) }

func (e *External[T]) now() time.Time { return e.env.Clock.Now() }
