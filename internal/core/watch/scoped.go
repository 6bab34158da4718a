package watch

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	toolscache "k8s.io/client-go/tools/cache"
)

// A Scope is the objects of one resource in one namespace, or with none in all.
type Scope struct {
	Resource  schema.GroupVersionResource
	Namespace string
	// Selector narrows the scope by label. Optional.
	Selector string
}

// Anything is an interest in every object of a scope.
const Anything = "*"

// An interest is in a name or, with an equals sign, in the objects with a label.
type interest struct {
	Scope

	in string
}

// Scoped watches others' objects in any cluster. Unlike a Hub, it needs rights only in
// the namespaces in use, and ends a watch when no resource depends on it any more.
type Scoped struct {
	client metadata.Interface
	done   <-chan struct{}

	users     registry[Scope]
	interests registry[interest]

	mu    sync.Mutex
	stops map[Scope]context.CancelFunc
}

// NewScoped returns a Scoped whose watches end at the latest when done is closed.
func NewScoped(client metadata.Interface, done <-chan struct{}) *Scoped {
	return &Scoped{client: client, done: done, stops: map[Scope]context.CancelFunc{}}
}

// Expect wakes ctx's resource when the object of a name, or one with a label given as
// key=value, changes. Call it before reading, so that no change falls between the two.
func (s *Scoped) Expect(ctx context.Context, scope Scope, nameOrLabel string) {
	s.interests.add(ctx, interest{scope, nameOrLabel}, nil)
}

// Start makes sure that a scope is watched. Call it once a read has shown that the
// scope exists and may be read.
func (s *Scoped) Start(ctx context.Context, scope Scope) {
	s.users.add(ctx, scope, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.stops[scope]()
		delete(s.stops, scope)
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stops[scope] == nil {
		// Passes meet the same faults as the informer, and word them better.
		running, stop := context.WithCancel(logr.NewContext(context.Background(), logr.Discard()))
		s.stops[scope] = stop
		go s.run(running, stop, scope) //nolint:contextcheck // The watch outlives the pass.
	}
}

func (s *Scoped) run(ctx context.Context, stop func(), scope Scope) {
	narrow := func(o *metav1.ListOptions) { o.LabelSelector = scope.Selector }
	informer := metadatainformer.NewFilteredMetadataInformer(s.client, scope.Resource, scope.Namespace, 0, nil, narrow).Informer()
	notify := func(obj any) {
		if gone, ok := obj.(toolscache.DeletedFinalStateUnknown); ok {
			obj = gone.Obj
		}
		if o, ok := obj.(metav1.Object); ok {
			s.interests.wake(interest{scope, o.GetName()}, interest{scope, Anything})
			for key, value := range o.GetLabels() {
				s.interests.wake(interest{scope, key + "=" + value})
			}
		}
	}
	// These fail only for an informer that has been started.
	_ = informer.SetTransform(func(obj any) (any, error) {
		if o, ok := obj.(*metav1.PartialObjectMetadata); ok {
			o.ManagedFields, o.Annotations, o.OwnerReferences = nil, nil, nil
		}
		return obj, nil
	})
	_, _ = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    notify,
		DeleteFunc: notify,
		UpdateFunc: func(before, after any) { notify(before); notify(after) },
	})
	go informer.RunWithContext(ctx)
	go func() {
		if toolscache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			// The first list has no event for what was deleted since it was read.
			s.users.wake(scope)
		}
	}()
	select {
	case <-s.done:
		stop()
	case <-ctx.Done():
	}
}
