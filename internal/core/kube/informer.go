package kube

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/customresourcesgate"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
)

// The sizes of a page. One CRD's schema can have a megabyte.
const (
	metadataPage = 200
	crdPage      = 20
)

// Trim is the informers' transform. It drops what the provider never reads,
// including the annotation in which kubectl repeats a Secret's data.
func Trim(obj any) (any, error) {
	if o, ok := obj.(metav1.Object); ok {
		o.SetManagedFields(nil)
	}
	if m, ok := obj.(*metav1.PartialObjectMetadata); ok {
		m.Annotations = nil
		m.Labels = nil
		m.OwnerReferences = nil
	}
	return customresourcesgate.TransformStripCRDSchema(obj)
}

// NewInformer returns an informer that lists metadata and CRDs in pages, and trims each page.
// If the API server cannot stream a list, the default informer holds all of it before trimming.
func NewInformer(source toolscache.ListerWatcher, obj runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	switch obj.(type) {
	case *metav1.PartialObjectMetadata:
		source = Paged(source, metadataPage, Trim)
	case *apiextensionsv1.CustomResourceDefinition:
		source = Paged(source, crdPage, Trim)
	}
	return toolscache.NewSharedIndexInformer(source, obj, resync, indexers)
}

// Paged returns a source that lists in pages, and transforms each page before it reads the next.
func Paged(source toolscache.ListerWatcher, size int64, transform toolscache.TransformFunc) toolscache.ListerWatcher {
	whole := toolscache.ToListerWatcherWithContext(source)
	return &toolscache.ListWatch{
		WatchFuncWithContext: whole.WatchWithContext,
		ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			// With a resourceVersion, the API server's cache answers, and ignores the limit.
			o.ResourceVersion = ""
			o.ResourceVersionMatch = ""
			o.Limit = size
			page, err := whole.ListWithContext(ctx, o)
			if err != nil {
				return nil, err
			}
			return page, transformItems(page, transform)
		},
	}
}

func transformItems(list runtime.Object, transform toolscache.TransformFunc) error {
	items, err := meta.ExtractList(list)
	if err != nil {
		return err
	}
	for i, item := range items {
		transformed, err := transform(item)
		if err != nil {
			return err
		}
		items[i] = transformed.(runtime.Object) //nolint:forcetypeassert // A transform keeps an object's type.
	}
	return meta.SetList(list, items)
}
