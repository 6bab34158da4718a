package watch

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/providerappstack/provider-appstack/internal/pass"
)

// A registry knows which resources depend on what. The zero value is ready.
type registry[K comparable] struct {
	mu       sync.Mutex
	subjects map[K]sets.Set[*pass.Subject]
}

// add lasts until a pass of ctx's resource does not repeat it. When the key's last
// resource lets go, unused is called, if it is not nil.
func (r *registry[K]) add(ctx context.Context, key K, unused func()) {
	p := pass.From(ctx)
	subject := p.Subject
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.subjects == nil {
		r.subjects = map[K]sets.Set[*pass.Subject]{}
	}
	if r.subjects[key] == nil {
		r.subjects[key] = sets.New[*pass.Subject]()
	}
	r.subjects[key].Insert(subject)

	p.Hold(fmt.Sprintf("watch %p %v", r, key), func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.subjects[key].Delete(subject).Len() > 0 {
			return
		}
		if delete(r.subjects, key); unused != nil {
			unused()
		}
	})
}

func (r *registry[K]) wake(keys ...K) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range keys {
		for subject := range r.subjects[key] {
			subject.Wake()
		}
	}
}
