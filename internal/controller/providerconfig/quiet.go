package providerconfig

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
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
