package providerconfig

import (
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"k8s.io/apimachinery/pkg/api/equality"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// A minimalWriteClient sends only the writes that change something, because the
// runtime's config reconciler writes a config and its status on every reconcile.
type minimalWriteClient struct{ client.Client }

// List copies only the usages that the reconciler may change, which are the deleted and the ownerless.
// It lists all of a config's usages whenever one comes or goes.
func (c minimalWriteClient) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	usages, ok := list.(*v1alpha1.ProviderConfigUsageList)
	if !ok {
		return c.Client.List(ctx, list, opts...)
	}
	err := c.Client.List(ctx, usages, append(opts, client.UnsafeDisableDeepCopy)...)
	for i := range usages.Items {
		if usage := &usages.Items[i]; meta.WasDeleted(usage) || metav1.GetControllerOfNoCopy(usage) == nil {
			*usage = *usage.DeepCopy()
		}
	}
	return err
}

// Update patches finalizers, which are all that the reconciler changes. A full
// update would also rewrite the user's spec the way Go serializes it.
func (c minimalWriteClient) Update(ctx context.Context, obj client.Object, _ ...client.UpdateOption) error {
	stored, err := c.cached(ctx, obj)
	if err != nil {
		return err
	}
	if slices.Equal(stored.GetFinalizers(), obj.GetFinalizers()) {
		return nil
	}
	before := deepCopy(obj)
	before.SetFinalizers(stored.GetFinalizers())
	return c.Patch(ctx, obj, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// Delete restores a usage's owner reference and leaves the rest to garbage collection,
// because Crossplane grants no right to delete usages. The reconciler calls it for a
// usage that lost its owner in a restore or an orphaning. A usage is named after its owner's UID.
func (c minimalWriteClient) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	usage, ok := obj.(*v1alpha1.ProviderConfigUsage)
	if !ok {
		return c.Client.Delete(ctx, obj, opts...)
	}
	before := usage.DeepCopy()
	user := usage.ResourceReference
	user.UID = types.UID(usage.Name)
	meta.AddOwnerReference(usage, meta.AsController(&user))
	// A usage that names no valid owner must not stop the count of the others.
	return resource.Ignore(kerrors.IsInvalid, c.Patch(ctx, usage, client.MergeFrom(before)))
}

func (c minimalWriteClient) Status() client.SubResourceWriter {
	return minimalStatusWriter{SubResourceWriter: c.Client.Status(), kube: c}
}

func (c minimalWriteClient) cached(ctx context.Context, obj client.Object) (client.Object, error) {
	stored := deepCopy(obj)
	return stored, c.Get(ctx, client.ObjectKeyFromObject(obj), stored)
}

type minimalStatusWriter struct {
	client.SubResourceWriter

	kube minimalWriteClient
}

func (w minimalStatusWriter) Update(ctx context.Context, obj client.Object, opts ...client.SubResourceUpdateOption) error {
	if stored, err := w.kube.cached(ctx, obj); err == nil && equality.Semantic.DeepEqual(stored, obj) {
		return nil
	}
	err := w.SubResourceWriter.Update(ctx, obj, opts...)
	if kerrors.IsConflict(err) {
		// The change that caused the conflict starts another reconcile.
		return nil
	}
	return client.IgnoreNotFound(err)
}

func deepCopy[T client.Object](obj T) T {
	return obj.DeepCopyObject().(T) //nolint:forcetypeassert // A copy has its original's type.
}
