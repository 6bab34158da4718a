// Package watch enqueues a resource when an object that its last reconcile read changes.
package watch

import (
	"context"
	"maps"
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

	"github.com/providerappstack/provider-appstack/internal/core/consumers"
)

// A Hub starts an informer for a kind when a reconcile first depends on one, so kinds
// that are unused or not installed cost nothing.
type Hub struct {
	informers cache.Informers
	scheme    *runtime.Scheme

	starting sync.Mutex
	started  sets.Set[informerKey]

	subscriptions registry[subscription]
}

// One kind has an informer for each Go type that it is cached as.
type informerKey struct {
	kind schema.GroupVersionKind
	as   reflect.Type
}

// A predicate selects the updates that enqueue a subscriber. Creations and deletions always do.
type predicate int

const (
	anyChange predicate = iota
	specChange
)

// A subscription whose key has no name matches every object of the kind in its namespace.
type subscription struct {
	kind schema.GroupVersionKind
	key  client.ObjectKey
	on   predicate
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
	return h.subscribe(ctx, obj, key, anyChange)
}

// Spec watches the spec and the annotations of an object of obj's type, and ignores its status.
func (h *Hub) Spec(ctx context.Context, obj client.Object, key client.ObjectKey) error {
	return h.subscribe(ctx, obj, key, specChange)
}

func (h *Hub) subscribe(ctx context.Context, obj client.Object, key client.ObjectKey, on predicate) error {
	// A command runs once, and so has no Hub.
	if h == nil {
		return nil
	}
	kind, err := apiutil.GVKForObject(obj, h.scheme)
	if err != nil {
		return errors.Wrap(err, "cannot tell the kind to watch")
	}
	h.subscriptions.add(ctx, subscription{kind, key, on}, nil)
	return errors.Wrapf(h.start(ctx, obj, kind), "cannot watch %s", kind.Kind)
}

func (h *Hub) start(ctx context.Context, obj client.Object, kind schema.GroupVersionKind) error {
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
	createdOrDeleted := func(obj any) {
		h.notify(kind, obj, anyChange)
		h.notify(kind, obj, specChange)
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    createdOrDeleted,
		DeleteFunc: createdOrDeleted,
		UpdateFunc: func(oldObj, newObj any) {
			before, okBefore := oldObj.(client.Object)
			after, okAfter := newObj.(client.Object)
			// A new consumer must not start a reconcile of all the others.
			if !okBefore || !okAfter || consumers.OnlyListChanged(before, after) {
				return
			}
			if before.GetResourceVersion() != after.GetResourceVersion() {
				h.notify(kind, after, anyChange)
			}
			annotated := !maps.Equal(before.GetAnnotations(), after.GetAnnotations())
			if before.GetGeneration() != after.GetGeneration() || before.GetUID() != after.GetUID() || annotated {
				h.notify(kind, after, specChange)
			}
		},
	})
	if err != nil {
		return err
	}
	h.started.Insert(id)
	return nil
}

func (h *Hub) notify(kind schema.GroupVersionKind, obj any, on predicate) {
	name, err := toolscache.DeletionHandlingObjectToName(obj)
	if err != nil {
		return
	}
	h.subscriptions.enqueue(subscription{kind, name.AsNamespacedName(), on})
	h.subscriptions.enqueue(subscription{kind, client.ObjectKey{Namespace: name.Namespace}, on})
}
