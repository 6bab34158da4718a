package lifecycle

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// letGoIfUninstalled lets go of a resource that was deleted because its CRD was, and reports
// whether it has. With an error, nothing may be deleted.
func (r *Reconciler[T, S]) letGoIfUninstalled(ctx context.Context, rec *reconciliation) (bool, error) {
	if !meta.WasDeleted(rec.mg) {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	// The API server is asked once. The cache tells of an uninstall that begins later.
	if rec.state.deletedByItself && !r.env.Uninstaller.Uninstalled(ctx, r.gvk) {
		return false, nil
	}

	withCRD, err := r.env.Uninstaller.DeletedWithCRD(ctx, rec.mg)
	if err != nil {
		return false, err
	}
	if !withCRD {
		rec.state.deletedByItself = true
		return false, nil
	}
	return true, r.env.Uninstaller.LetGo(ctx, rec.mg)
}

// afterLettingGo tries again after a conflict, which is no failure: the Uninstaller's own controller is at work too.
func afterLettingGo(err error) (reconcile.Result, error) {
	if kerrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: firstRetryDelay}, nil
	}
	return reconcile.Result{}, err
}
