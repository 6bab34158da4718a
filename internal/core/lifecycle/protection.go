package lifecycle

import (
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// protectSecret takes the owner reference off a protected resource's Secret. It does so even while the
// resource is paused, because a deletion in the foreground removes the Secret without asking the provider.
func (r *Reconciler[T, S]) protectSecret(ctx context.Context, mg Managed) {
	if !policy.Protected(mg) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	// A failure must not hold up a revocation. The finalizer stays until this has succeeded.
	if err := r.env.Writer.UpdateOwner(ctx, mg); err != nil {
		log.FromContext(ctx).Info("Cannot protect the connection Secret", "cause", err.Error())
		scope.From(ctx).RequeueAfter(revocationPoll)
	}
}

// protect returns what holds up the deletion of a protected resource, and nil for any other.
// A deleted resource whose policies lack Delete does not come here, and so goes. Nor is this
// called after a lasting denial, which revokes the credentials of a protected consumer too.
func (r *Reconciler[T, S]) protect(ctx context.Context, rec *reconciliation, state *S) error {
	mg := rec.mg
	if !policy.Protected(mg) || !meta.WasDeleted(mg) {
		return nil
	}

	letGo := "leave Delete out of managementPolicies"
	if rec.access.Reviewed {
		letGo = "have an administrator " + letGo
	}
	held := fault.Invalidf("the annotation %s holds up the deletion; to delete the external resource, remove the annotation; "+
		"to let go of this resource and keep the external one, %s", v1alpha1.AnnotationProtected, letGo)
	if _, issuesCredentials := mg.(withCredential); !issuesCredentials || Unbound(mg) {
		return held
	}

	switch err := r.revoke(ctx, rec, state, Revoker.RevokeRequested); {
	case err == nil:
	case fault.Is(err, fault.Waiting):
		scope.From(ctx).RequeueAfter(revocationPoll)
	case rec.access.Err != nil:
		rec.noteRevocation(ctx, err)
	default:
		return fmt.Errorf("%w (meanwhile no credential can be revoked: %s)", held, err.Error())
	}
	return held
}
