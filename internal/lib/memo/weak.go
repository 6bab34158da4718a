package memo

import (
	"runtime"
	"sync"
	"weak"
)

// A Weak lets callers share equal values that nobody changes. It keeps a value only as long
// as some caller does. The zero Weak is empty.
type Weak[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]weak.Pointer[V]
}

// Get returns nil if the key has no value.
func (w *Weak[K, V]) Get(key K) *V {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.values[key].Value()
}

// Share returns the key's value. If it has none, it gets the given one.
func (w *Weak[K, V]) Share(key K, value *V) *V {
	w.mu.Lock()
	defer w.mu.Unlock()
	if shared := w.values[key].Value(); shared != nil {
		return shared
	}
	if w.values == nil {
		w.values = map[K]weak.Pointer[V]{}
	}
	w.values[key] = weak.Make(value)
	runtime.AddCleanup(value, w.forget, key)
	return value
}

func (w *Weak[K, V]) forget(key K) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// The key may have a new value by now.
	if w.values[key].Value() == nil {
		delete(w.values, key)
	}
}
