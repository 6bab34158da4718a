package providerconfig

import (
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"k8s.io/apimachinery/pkg/api/equality"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// A quietClient serves the runtime's config reconciler, which writes a config and
// its status on every pass. It sends only the writes that change something.
type quietClient struct{ client.Client }

// Update patches finalizers, which are all that the reconciler changes. A whole
// write would also put the user's spec in Go's spelling.
func (c quietClient) Update(ctx context.Context, obj client.Object, _ ...client.UpdateOption) error {
	stored, err := c.cached(ctx, obj)
	if err != nil {
		return err
	}
	if slices.Equal(stored.GetFinalizers(), obj.GetFinalizers()) {
		return nil
	}
	before := copyOf(obj)
	before.SetFinalizers(stored.GetFinalizers())
	return c.Patch(ctx, obj, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// Delete is asked for a usage that a restore or an orphaning has left without an
// owner. Crossplane grants no delete, so this restores the owner, whose UID is
// the usage's name, and leaves the rest to garbage collection.
func (c quietClient) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	usage, ok := obj.(*v1alpha1.ProviderConfigUsage)
	if !ok {
		return c.Client.Delete(ctx, obj, opts...)
	}
	before, user := usage.DeepCopy(), usage.ResourceReference
	user.UID = types.UID(usage.Name)
	meta.AddOwnerReference(usage, meta.AsController(&user))
	// A usage that names no valid owner must not stop the count of the others.
	return resource.Ignore(kerrors.IsInvalid, c.Patch(ctx, usage, client.MergeFrom(before)))
}

func (c quietClient) Status() client.SubResourceWriter {
	return quietStatus{SubResourceWriter: c.Client.Status(), kube: c}
}

func (c quietClient) cached(ctx context.Context, obj client.Object) (client.Object, error) {
	stored := copyOf(obj)
	return stored, c.Get(ctx, client.ObjectKeyFromObject(obj), stored)
}

type quietStatus struct {
	client.SubResourceWriter

	kube quietClient
}

func (w quietStatus) Update(ctx context.Context, obj client.Object, opts ...client.SubResourceUpdateOption) error {
	if stored, err := w.kube.cached(ctx, obj); err == nil && equality.Semantic.DeepEqual(stored, obj) {
		return nil
	}
	err := w.SubResourceWriter.Update(ctx, obj, opts...)
	if kerrors.IsConflict(err) {
		// The change that caused the conflict brings another pass.
		return nil
	}
	return client.IgnoreNotFound(err)
}

func copyOf(obj client.Object) client.Object {
	return obj.DeepCopyObject().(client.Object) //nolint:forcetypeassert // A copy has its original's type.
}
