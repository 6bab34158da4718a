// Package watch wakes a resource when an object that its last pass read changes.
package watch

import (
	"context"
	"reflect"
	"sync"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// A Hub starts an informer for a kind when a pass first depends on one, so kinds
// that are unused or not installed cost nothing.
type Hub struct {
	informers cache.Informers
	scheme    *runtime.Scheme

	starting sync.Mutex
	started  sets.Set[informerKey]

	watchers registry[target]
}

// One kind has an informer for each Go type that it is cached as.
type informerKey struct {
	kind schema.GroupVersionKind
	as   reflect.Type
}

// A target with no name stands for every object of the kind in its namespace.
type target struct {
	kind schema.GroupVersionKind
	key  client.ObjectKey
}

// NewHub returns a Hub that takes its events from informers.
func NewHub(informers cache.Informers, scheme *runtime.Scheme) *Hub {
	return &Hub{informers: informers, scheme: scheme, started: sets.New[informerKey]()}
}

// Metadata watches any change to an object, while caching only metadata. Call
// it before reading the object, so that no change falls between the two.
func (h *Hub) Metadata(ctx context.Context, kind schema.GroupVersionKind, key client.ObjectKey) error {
	obj := &metav1.PartialObjectMetadata{}
	obj.SetGroupVersionKind(kind)
	return h.Object(ctx, obj, key)
}

// Object watches any change to an object of obj's type.
func (h *Hub) Object(ctx context.Context, obj client.Object, key client.ObjectKey) error {
	return h.watch(ctx, obj, key, func(before, after client.Object) bool {
		return before.GetResourceVersion() != after.GetResourceVersion()
	})
}

// Spec watches the spec of an object of obj's type, and ignores its status.
func (h *Hub) Spec(ctx context.Context, obj client.Object, key client.ObjectKey) error {
	return h.watch(ctx, obj, key, func(before, after client.Object) bool {
		return before.GetGeneration() != after.GetGeneration() || before.GetUID() != after.GetUID()
	})
}

func (h *Hub) watch(ctx context.Context, obj client.Object, key client.ObjectKey, changed func(before, after client.Object) bool) error {
	kind, err := apiutil.GVKForObject(obj, h.scheme)
	if err != nil {
		return errors.Wrap(err, "cannot tell the kind to watch")
	}
	h.watchers.add(ctx, target{kind, key}, nil)
	return errors.Wrapf(h.start(ctx, obj, kind, changed), "cannot watch %s", kind.Kind)
}

func (h *Hub) start(ctx context.Context, obj client.Object, kind schema.GroupVersionKind, changed func(before, after client.Object) bool) error {
	h.starting.Lock()
	defer h.starting.Unlock()
	id := informerKey{kind, reflect.TypeOf(obj)}
	if h.started.Has(id) {
		return nil
	}
	informer, err := h.informers.GetInformer(ctx, obj, cache.BlockUntilSynced(false))
	if err != nil {
		return err
	}
	notify := func(obj any) {
		if name, err := toolscache.DeletionHandlingObjectToName(obj); err == nil {
			h.watchers.wake(target{kind, name.AsNamespacedName()}, target{kind, client.ObjectKey{Namespace: name.Namespace}})
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    notify,
		DeleteFunc: notify,
		UpdateFunc: func(before, after any) {
			b, okBefore := before.(client.Object)
			a, okAfter := after.(client.Object)
			if okBefore && okAfter && changed(b, a) {
				notify(after)
			}
		},
	})
	if err != nil {
		return err
	}
	h.started.Insert(id)
	return nil
}
