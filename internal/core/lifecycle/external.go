package lifecycle

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// absentMessage describes an external resource that Observe did not find.
const absentMessage = "the external resource does not exist"

// An externalClient is the ExternalClient that Crossplane calls. It calls the kind's
// External, applies the rules that hold for every kind, and records the results.
type externalClient[T Managed] struct {
	kind    External[T]
	account string
	claim   owner.Claim
	rec     *reconciliation
}

func (e *externalClient[T]) Observe(ctx context.Context, mg T) (managed.ExternalObservation, error) {
	rec, deleted := e.rec, meta.WasDeleted(mg)
	if !rec.configDenied {
		recordAccountDigest(mg, e.account)
	}
	var o Observation
	var readErr error
	err := rec.run(ctx, stepObserve, func(ctx context.Context) error {
		o, readErr = e.observe(ctx, mg)
		return rec.state.repeatedWrites.afterObserve(scope.From(ctx), mg, o, cmp.Or(readErr, o.Blocked), rec.now())
	})
	switch {
	case readErr != nil && NothingToDelete(mg, readErr):
		rec.err = nil
		return managed.ExternalObservation{}, nil
	case readErr != nil && deleted:
		rec.err = suggestOrphaning(mg, err)
		return managed.ExternalObservation{}, rec.err
	case readErr != nil, err != nil && deleted:
		return managed.ExternalObservation{}, err
	}

	rec.observation = &o
	if err != nil && !o.ResourceExists {
		mg.SetConditions(xpv2.Unavailable())
		return managed.ExternalObservation{}, err
	}
	rec.details = o.ConnectionDetails

	willCreate := policy.Allows(mg, policy.Create) && !deleted
	if !policy.ReadOnly(mg) && (o.ResourceExists || willCreate) {
		owner.RecordAccount(mg, e.account)
		e.claim.RecordOwnerID(mg)
	}
	if !o.ResourceExists {
		message := absentMessage
		if !policy.Allows(mg, policy.Create) {
			message += ", and managementPolicies or --observe-only forbid creating it"
		}
		mg.SetConditions(xpv2.Unavailable().WithMessage(message))
	}

	// While an update is blocked, Crossplane is to publish the connection details and do no
	// more. finish reports the difference and the cause.
	result := o.ForCrossplane()
	result.ResourceUpToDate = o.ResourceUpToDate || err != nil
	return result, nil
}

// observe calls the kind, and blocks a deletion for as long as it must wait.
func (e *externalClient[T]) observe(ctx context.Context, mg T) (Observation, error) {
	if !meta.WasDeleted(mg) {
		return e.kind.Observe(ctx, mg)
	}
	if err := awaitOtherFinalizers(mg); err != nil {
		return Observation{Blocked: err}, nil
	}
	o, err := e.kind.Observe(ctx, mg)
	if err == nil && o.Blocked == nil && !o.ResourceExists {
		o.Blocked = e.rec.state.writeInFlight.await(mg, e.rec.now())
	}
	return o, err
}

// awaitOtherFinalizers names the finalizers that hold up a deletion. Crossplane waits for
// them too, but does not say so.
func awaitOtherFinalizers(mg Managed) error {
	all := meta.NonGCFinalizers(mg)
	if len(all) <= 1 {
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(all), func(f string) bool { return f == managed.FinalizerName })
	return fault.Queuedf("waiting for these finalizers to be removed first: %s", strings.Join(others, ", "))
}

func (e *externalClient[T]) Create(ctx context.Context, mg T) (creation managed.ExternalCreation, err error) {
	rec := e.rec
	err = rec.run(ctx, stepCreate, func(ctx context.Context) error {
		creation, err = e.kind.Create(ctx, mg)
		return err
	})
	rec.details = creation.ConnectionDetails
	rec.publishedInCreate = err == nil && hasCredential(mg) && IsReady(mg)
	rec.state.writeInFlight.afterWrite(err, rec.now())
	rec.state.repeatedWrites.afterWrite(creation.AdditionalDetails, err)

	// A fault with a class is an answer, so this create cannot take effect later.
	if fault.Of(err).Class != "" && !createInFlight(rec.before, rec.now()) {
		meta.RemoveAnnotations(mg, meta.AnnotationKeyExternalCreatePending)
	}
	// A first create that is rejected binds no account, since the fix may be another account.
	if fault.Is(err, fault.Invalid) && rec.before.GetAnnotations()[v1alpha1.AnnotationAccount] == "" {
		meta.RemoveAnnotations(mg, v1alpha1.AnnotationAccount, v1alpha1.AnnotationOwnerID)
	}
	return creation, err
}

func (e *externalClient[T]) Update(ctx context.Context, mg T) (update managed.ExternalUpdate, err error) {
	rec := e.rec
	err = rec.run(ctx, stepUpdate, func(ctx context.Context) error {
		if err := rec.saveMetadata(ctx); err != nil {
			return err
		}
		update, err = e.kind.Update(ctx, mg)
		rec.state.writeInFlight.afterWrite(err, rec.now())
		return err
	})
	rec.details = update.ConnectionDetails
	rec.actions = update.AdditionalDetails
	rec.state.repeatedWrites.afterWrite(update.AdditionalDetails, err)
	return update, err
}

func (e *externalClient[T]) Delete(ctx context.Context, mg T) (deletion managed.ExternalDelete, err error) {
	rec := e.rec
	err = rec.run(ctx, stepDelete, func(ctx context.Context) error {
		if err := rec.saveMetadata(ctx); err != nil {
			return err
		}
		deletion, err = e.kind.Delete(ctx, mg)
		return err
	})
	rec.state.repeatedWrites.afterWrite(deletion.AdditionalDetails, err)
	return deletion, err
}

func (e *externalClient[T]) Disconnect(ctx context.Context) error {
	if d, ok := e.kind.(Disconnector); ok {
		d.Disconnect(ctx)
	}
	return nil
}
