package watch

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/providerappstack/provider-appstack/internal/core/scope"
)

// A registry records which resources depend on each key. The zero value is ready.
type registry[K comparable] struct {
	mu      sync.Mutex
	entries map[K]*entry[K]
}

// An entry holds the resources that depend on one key. There is at least one.
type entry[K comparable] struct {
	registry  *registry[K]
	key       K
	resources sets.Set[*scope.Resource]
	unused    func()
}

// add registers ctx's resource under key, until one of its reconciles does not repeat
// the call. If unused is not nil, it is called when the key has no resources left.
func (r *registry[K]) add(ctx context.Context, key K, unused func()) {
	s := scope.From(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil {
		r.entries = map[K]*entry[K]{}
	}
	if r.entries[key] == nil {
		r.entries[key] = &entry[K]{registry: r, key: key, resources: sets.New[*scope.Resource](), unused: unused}
	}
	r.entries[key].resources.Insert(s.Resource)
	s.Hold(r.entries[key])
}

// Release implements scope.Holding.
func (e *entry[K]) Release(s *scope.Resource) {
	e.registry.mu.Lock()
	defer e.registry.mu.Unlock()
	if e.resources.Delete(s).Len() > 0 {
		return
	}
	delete(e.registry.entries, e.key)
	if e.unused != nil {
		e.unused()
	}
}

func (r *registry[K]) enqueue(keys ...K) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range keys {
		if e := r.entries[key]; e != nil {
			for resource := range e.resources {
				resource.Enqueue()
			}
		}
	}
}
