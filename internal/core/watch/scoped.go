package watch

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	toolscache "k8s.io/client-go/tools/cache"
)

// A Scope selects the objects of one resource in one namespace, or in all if Namespace is empty.
type Scope struct {
	Resource  schema.GroupVersionResource
	Namespace string
	// Selector narrows the scope by label. Optional.
	Selector string
}

// Anything, passed to Expect, matches every object of a scope.
const Anything = "*"

// A filter matches the objects of a scope by name, or by a label given as key=value.
type filter struct {
	Scope

	nameOrLabel string
}

// Scoped watches objects in any cluster. Unlike a Hub, it needs rights only in
// the namespaces in use, and stops a watch when no resource depends on it any more.
// A nil Scoped watches nothing.
type Scoped struct {
	client metadata.Interface
	done   <-chan struct{}

	users   registry[Scope]
	filters registry[filter]

	mu    sync.Mutex
	stops map[Scope]context.CancelFunc
}

// NewScoped returns a Scoped whose watches stop at the latest when done is closed.
func NewScoped(client metadata.Interface, done <-chan struct{}) *Scoped {
	return &Scoped{client: client, done: done, stops: map[Scope]context.CancelFunc{}}
}

// Expect enqueues ctx's resource when the object of a name, or one with a label given as
// key=value, changes. Call it before reading, so that no change falls between the two.
func (s *Scoped) Expect(ctx context.Context, scope Scope, nameOrLabel string) {
	if s != nil {
		s.filters.add(ctx, filter{scope, nameOrLabel}, nil)
	}
}

// Start makes sure that a scope is watched. Call it once a read has shown that the
// scope exists and may be read.
func (s *Scoped) Start(ctx context.Context, scope Scope) {
	if s == nil {
		return
	}
	s.users.add(ctx, scope, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.stops[scope]()
		delete(s.stops, scope)
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stops[scope] == nil {
		// The informer's log is discarded, because reconciles get the same errors and report them.
		running, stop := context.WithCancel(logr.NewContext(wait.ContextForChannel(s.done), logr.Discard())) //nolint:gosec // The last user's release calls stop.
		s.stops[scope] = stop
		go s.run(running, scope) //nolint:contextcheck // The watch outlives the reconcile.
	}
}

func (s *Scoped) run(ctx context.Context, scope Scope) {
	withSelector := func(o *metav1.ListOptions) { o.LabelSelector = scope.Selector }
	informer := metadatainformer.NewFilteredMetadataInformer(s.client, scope.Resource, scope.Namespace, 0, nil, withSelector).Informer()
	notify := func(obj any) {
		if gone, ok := obj.(toolscache.DeletedFinalStateUnknown); ok {
			obj = gone.Obj
		}
		if o, ok := obj.(metav1.Object); ok {
			s.filters.enqueue(filter{scope, o.GetName()}, filter{scope, Anything})
			for key, value := range o.GetLabels() {
				s.filters.enqueue(filter{scope, key + "=" + value})
			}
		}
	}
	// These fail only for an informer that has been started.
	_ = informer.SetTransform(func(obj any) (any, error) {
		if o, ok := obj.(*metav1.PartialObjectMetadata); ok {
			o.ManagedFields = nil
			o.Annotations = nil
			o.OwnerReferences = nil
		}
		return obj, nil
	})
	_, _ = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    notify,
		DeleteFunc: notify,
		UpdateFunc: func(before, after any) {
			notify(before)
			notify(after)
		},
	})
	go informer.RunWithContext(ctx)
	if toolscache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		// The first list has no event for an object that was deleted after a reconcile read it.
		s.users.enqueue(scope)
	}
}
