package lifecycle

import (
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/core/consumers"
)

// saveStatus completes the status, and writes the metadata and the status if they have changed.
func (r *Reconciler[T, S]) saveStatus(ctx context.Context, rec *reconciliation) error {
	// After a conflict the status would describe an old version. The next reconcile comes at once.
	if !rec.hasStatus || rec.state.conflicted {
		return nil
	}
	rec.wait = r.timeWait(ctx, rec)
	rec.completeStatus(ctx, r.kind.Reasons)
	consumers.Keep(rec.before, rec.mg)
	// Crossplane adds the finalizer only after Observe has succeeded, which a restored resource may long wait for.
	if rec.err != nil && !meta.WasDeleted(rec.mg) && mayHaveObject(rec.before, rec.err) {
		meta.AddFinalizer(rec.mg, managed.FinalizerName)
	}

	deferred := r.deferred.shouldDefer(ctx, rec)
	if deferred && Unbound(rec.mg) {
		rec.statusSaved = true
		return nil
	}

	err := rec.saveMetadata(ctx)
	switch {
	case isSuperseded(err):
		return nil
	case err != nil:
		// The status is still written, or a webhook that refuses the write would hide everything.
		err = errors.Wrap(err, "cannot save the resource's annotations and finalizer")
		rec.setCondition(xpv2.ReconcileError(err))
		rec.tidyConditions()
		rec.statusSaved = rec.updateStatus(ctx) == nil
		return err
	case deferred:
		rec.statusSaved = true
		return nil
	}

	err = rec.updateStatus(ctx)
	rec.statusSaved = err == nil
	if isSuperseded(err) {
		return nil
	}
	return errors.Wrap(err, "cannot update managed resource status")
}

// isSuperseded reports whether a write failed because the resource has changed or gone.
func isSuperseded(err error) bool { return kerrors.IsConflict(err) || kerrors.IsNotFound(err) }

func (rec *reconciliation) updateStatus(ctx context.Context) error {
	if !rec.hasChanged(fieldStatus) {
		return nil
	}
	reply := copyOf(rec.mg)
	err := rec.client.Status().Update(ctx, reply)
	rec.recordWrite(reply, err)
	return err
}

// saveInStatus makes one edit to the status, and saves it without the rest, which is not complete yet.
func (rec *reconciliation) saveInStatus(ctx context.Context, edit func(Managed)) error {
	stored := copyOf(rec.stored)
	edit(stored)
	edit(rec.mg)

	reply := copyOf(stored)
	err := rec.client.Status().Update(ctx, reply)
	rec.recordWrite(reply, err)
	if err != nil {
		return err
	}
	stored.SetResourceVersion(reply.GetResourceVersion())
	rec.mg.SetResourceVersion(reply.GetResourceVersion())
	rec.stored = stored
	return nil
}

// saveSpec saves the metadata and the spec.
func (rec *reconciliation) saveSpec(ctx context.Context) error {
	fields := []field{fieldMetadata}
	if rec.hasChanged(fieldSpec) {
		fields = append(fields, fieldSpec)
	}
	return rec.patch(ctx, fields, client.MergeFromWithOptimisticLock{})
}

func (rec *reconciliation) saveMetadata(ctx context.Context) error {
	return rec.patch(ctx, []field{fieldMetadata}, client.MergeFromWithOptimisticLock{})
}

func (rec *reconciliation) removeFinalizer(ctx context.Context) error {
	meta.RemoveFinalizer(rec.mg, managed.FinalizerName)
	return client.IgnoreNotFound(rec.saveMetadata(ctx))
}

// saveCreation saves the annotations that record a Create, even if the resource has been
// edited meanwhile. If it has not, what Create late-initialized is saved in the same write.
func (rec *reconciliation) saveCreation(ctx context.Context) error {
	if lateInitialized := rec.hasChanged(fieldSpec); lateInitialized {
		if err := rec.saveSpec(ctx); err == nil {
			return nil
		}
	}
	return rec.patch(ctx, []field{fieldMetadata})
}

// patch saves some top-level fields of the resource with a merge patch. An update would
// replace the status that this reconcile has gathered, and rewrite the user's spec as Go serializes it.
func (rec *reconciliation) patch(ctx context.Context, fields []field, lock ...client.MergeFromOption) error {
	if !slices.ContainsFunc(fields, rec.hasChanged) {
		return nil
	}
	patch, err := client.MergeFromWithOptions(only(rec.stored, fields), lock...).Data(only(rec.mg, fields))
	if err != nil {
		return errors.Wrap(err, "cannot compute a patch")
	}

	reply := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: rec.mg.GetNamespace(), Name: rec.mg.GetName()}}
	reply.SetGroupVersionKind(rec.before.GetObjectKind().GroupVersionKind())
	err = rec.client.Patch(ctx, reply, client.RawPatch(types.MergePatchType, patch))
	rec.recordWrite(reply, err)
	if err != nil {
		return err
	}

	rec.mg.SetResourceVersion(reply.ResourceVersion)
	// Without the lock, a new generation is someone else's edit, which we have not observed.
	if len(lock) > 0 {
		rec.mg.SetGeneration(reply.Generation)
	}
	rec.stored = replaced(rec.stored, copyOf(rec.mg), fields)
	return nil
}

// hasChanged reports whether saving a field would change what is stored.
func (rec *reconciliation) hasChanged(f field) bool { return !f.storedAlike(rec.stored, rec.mg) }

// recordWrite remembers the result of a write to the resource.
func (rec *reconciliation) recordWrite(reply metav1.Object, err error) {
	switch {
	case err == nil:
		rec.state.lastWritten = reply.GetResourceVersion()
		rec.state.ownWrites.record(reply.GetResourceVersion())
	case kerrors.IsConflict(err):
		rec.state.conflicted = true
	}
}
