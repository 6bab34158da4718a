package uninstall

import (
	"cmp"
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"github.com/pkg/errors"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
)

const (
	// pollInterval is the time between two looks at a CRD that is being deleted.
	pollInterval = 2 * time.Second
	// configFinalizer is what the runtime puts on a config. It does not export the name.
	configFinalizer = "in-use.crossplane.io"
)

// Setup starts the controller that empties the CRDs of these kinds while they are being deleted.
// It waits for no gate, which stays shut for such a CRD, and for no lease.
func (u *Uninstaller) Setup(mgr manager.Manager, kinds []schema.GroupVersionKind) error {
	r := &crdReconciler{Uninstaller: u, kindOf: map[string]schema.GroupVersionKind{}}
	for _, kind := range kinds {
		r.kindOf[crdKey(kind).Name] = kind
	}
	return builder.ControllerManagedBy(mgr).
		Named("uninstall").
		For(&apiextensionsv1.CustomResourceDefinition{}, builder.WithPredicates(predicate.NewPredicateFuncs(r.oursAndDeleted))).
		WithOptions(controller.Options{MaxConcurrentReconciles: len(kinds), NeedLeaderElection: new(false)}).
		Complete(reconcile.AsReconciler[*apiextensionsv1.CustomResourceDefinition](mgr.GetClient(), r))
}

type crdReconciler struct {
	*Uninstaller

	// kindOf has our kinds, by the names of their CRDs.
	kindOf map[string]schema.GroupVersionKind
}

func (r *crdReconciler) oursAndDeleted(crd client.Object) bool {
	_, ours := r.kindOf[crd.GetName()]
	return ours && meta.WasDeleted(crd)
}

func (r *crdReconciler) Reconcile(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) (reconcile.Result, error) {
	if !r.oursAndDeleted(crd) {
		return reconcile.Result{}, nil
	}
	// A failure is not returned, since the backoff would grow to many minutes.
	if err := r.empty(ctx, r.kindOf[crd.Name]); err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Info("Cannot let go of all resources of a kind that is being uninstalled", "cause", err.Error())
	}
	return reconcile.Result{RequeueAfter: pollInterval}, nil
}

// empty lets go of each object of a kind that the API server has marked for deletion. It returns the first failure.
func (u *Uninstaller) empty(ctx context.Context, kind schema.GroupVersionKind) error {
	objects, err := u.listDeleted(ctx, kind)
	if err != nil || len(objects) == 0 {
		return resource.IgnoreAny(err, kerrors.IsNotFound, apimeta.IsNoMatchError)
	}
	// The Secrets go first, since the provider may be stopped as soon as the CRDs are gone.
	if kind.Group == v1alpha1.Group {
		if err := u.releaseCredentials(ctx); err != nil {
			return err
		}
	}

	var firstErr error
	for _, o := range objects {
		switch o := o.(type) {
		case resource.ModernManaged:
			err = u.LetGo(ctx, o)
		case *v1alpha1.ProviderConfigUsage:
			err = u.removeFinalizer(ctx, o, resource.ProviderConfigUsageFinalizer)
		default:
			err = u.removeFinalizer(ctx, o, configFinalizer)
		}
		firstErr = cmp.Or(firstErr, resource.Ignore(kerrors.IsConflict, err))
	}
	return firstErr
}

func (u *Uninstaller) listDeleted(ctx context.Context, kind schema.GroupVersionKind) ([]client.Object, error) {
	empty, _ := u.client.Scheme().New(kind.GroupVersion().WithKind(kind.Kind + "List"))
	list, ok := empty.(client.ObjectList)
	if !ok {
		return nil, errors.Errorf("%s has no list type; run make generate", kind.Kind)
	}
	if err := u.live.List(ctx, list); err != nil {
		return nil, errors.Wrapf(err, "cannot list the kind %s", kind.Kind)
	}
	var deleted []client.Object
	err := apimeta.EachListItem(list, func(item runtime.Object) error {
		if o, ok := item.(client.Object); ok && meta.WasDeleted(o) {
			o.GetObjectKind().SetGroupVersionKind(kind)
			deleted = append(deleted, o)
		}
		return nil
	})
	return deleted, err
}

// releaseCredentials removes our finalizer from all credentials Secrets. A resource that still
// uses one puts it back. The cache will do for Secrets, whose kind stays.
func (u *Uninstaller) releaseCredentials(ctx context.Context) error {
	secrets := &metav1.PartialObjectMetadataList{}
	secrets.SetGroupVersionKind(kube.SecretKind())
	if err := u.client.List(ctx, secrets, client.UnsafeDisableDeepCopy); err != nil {
		return errors.Wrap(err, "cannot list Secrets")
	}
	for _, s := range secrets.Items {
		s.SetGroupVersionKind(kube.SecretKind())
		if err := u.removeFinalizer(ctx, &s, v1alpha1.FinalizerCredentials); err != nil {
			return errors.Wrapf(err, "cannot remove the finalizer of Secret %s", client.ObjectKeyFromObject(&s))
		}
	}
	return nil
}
