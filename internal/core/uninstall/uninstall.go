// Package uninstall lets go of what is deleted because its CRD is. External objects and
// connection Secrets stay, and no finalizer of ours holds up the CRD.
//
// It reads from the API server, because the cache may show a resource's deletion before its
// CRD's, and cannot start for a kind that is gone.
package uninstall

import (
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"github.com/pkg/errors"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
)

// An Uninstaller lets go of resources. Several may work on the same ones at once.
type Uninstaller struct {
	client  client.Client
	live    client.Reader
	secrets *secret.Writer
}

// New returns an Uninstaller that writes through c, and reads from the API server through live.
func New(c client.Client, live client.Reader, secrets *secret.Writer) *Uninstaller {
	return &Uninstaller{client: c, live: live, secrets: secrets}
}

// DeletedWithCRD reports whether a deleted resource is to be let go of.
func (u *Uninstaller) DeletedWithCRD(ctx context.Context, mg resource.Managed) (bool, error) {
	crd := &metav1.PartialObjectMetadata{}
	crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	err := u.live.Get(ctx, crdKey(mg.GetObjectKind().GroupVersionKind()), crd)
	if client.IgnoreNotFound(err) != nil {
		return false, errors.Wrap(err, "cannot tell whether the kind is being uninstalled")
	}
	// A CRD whose finalizer is removed by force leaves its resources in storage, for the next CRD to serve.
	deletedWithFormerCRD := mg.GetDeletionTimestamp().Before(&crd.CreationTimestamp)
	return kerrors.IsNotFound(err) || meta.WasDeleted(crd) || deletedWithFormerCRD, nil
}

// Uninstalled reports whether the CRD of one of our kinds is gone or going, as the cache has it.
func (u *Uninstaller) Uninstalled(ctx context.Context, kind schema.GroupVersionKind) bool {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	err := u.client.Get(ctx, crdKey(kind), crd, client.UnsafeDisableDeepCopy)
	return kerrors.IsNotFound(err) || meta.WasDeleted(crd)
}

// crdKey needs no discovery, which forgets a kind with its CRD. All of our plurals are regular.
func crdKey(kind schema.GroupVersionKind) client.ObjectKey {
	plural, _ := apimeta.UnsafeGuessKindToResource(kind)
	return client.ObjectKey{Name: plural.GroupResource().String()}
}

// LetGo removes a deleted resource's finalizer, once its Secret and its usage no longer depend on it.
func (u *Uninstaller) LetGo(ctx context.Context, mg resource.ModernManaged) error {
	if !meta.FinalizerExists(mg, managed.FinalizerName) {
		return nil
	}
	if err := u.secrets.Release(ctx, mg); err != nil {
		return err
	}
	if err := u.releaseUsage(ctx, mg); err != nil {
		return errors.Wrap(err, "cannot release the usage of the config")
	}
	if err := u.removeFinalizer(ctx, mg, managed.FinalizerName); err != nil {
		return errors.Wrap(err, "cannot remove the finalizer")
	}
	log.FromContext(ctx).Info("Left the external resource in place, since its kind is being uninstalled",
		"resource", client.ObjectKeyFromObject(mg).String(), "externalName", meta.GetExternalName(mg))
	return nil
}

func (u *Uninstaller) releaseUsage(ctx context.Context, mg resource.Managed) error {
	usage := &v1alpha1.ProviderConfigUsage{}
	err := u.live.Get(ctx, client.ObjectKey{Namespace: mg.GetNamespace(), Name: string(mg.GetUID())}, usage)
	if err != nil {
		return resource.IgnoreAny(err, kerrors.IsNotFound, apimeta.IsNoMatchError)
	}
	return u.removeFinalizer(ctx, usage, resource.ProviderConfigUsageFinalizer)
}

// removeFinalizer leaves others' finalizers alone, and does not change o.
func (u *Uninstaller) removeFinalizer(ctx context.Context, o client.Object, finalizer string) error {
	if !meta.FinalizerExists(o, finalizer) {
		return nil
	}
	kind, err := u.client.GroupVersionKindFor(o)
	if err != nil {
		return err
	}
	before := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Namespace: o.GetNamespace(), Name: o.GetName(), ResourceVersion: o.GetResourceVersion(), Finalizers: o.GetFinalizers(),
	}}
	before.SetGroupVersionKind(kind)
	after := before.DeepCopy()
	after.Finalizers = slices.DeleteFunc(after.Finalizers, func(f string) bool { return f == finalizer })
	return client.IgnoreNotFound(u.client.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}
