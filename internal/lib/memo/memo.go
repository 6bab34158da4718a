// Package memo is a bounded cache of values that callers must share, such as clients.
package memo

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A Cache builds one value for each key, and drops the least recently used. Concurrent callers
// get the same value, and a slow build holds up only the callers with its key.
type Cache[K comparable, V any] struct {
	mu      sync.Mutex
	entries *simplelru.LRU[K, *entry[V]]
}

type entry[V any] struct {
	mu    sync.Mutex
	built bool
	value V
}

// New returns an empty Cache. Its size must be at least 1.
func New[K comparable, V any](size int) *Cache[K, V] {
	entries, _ := simplelru.NewLRU[K, *entry[V]](size, nil) // It fails only for a size below 1.
	return &Cache[K, V]{entries: entries}
}

// Get returns a key's value, which it builds if there is none.
func (c *Cache[K, V]) Get(key K, build func() V) V {
	value, _ := c.Try(key, func() (V, error) { return build(), nil })
	return value
}

// Try is Get for a build that can fail. After a failure, the next caller builds again.
func (c *Cache[K, V]) Try(key K, build func() (V, error)) (V, error) {
	e := c.entry(key)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.built {
		return e.value, nil
	}
	value, err := build()
	if err == nil {
		e.value = value
		e.built = true
	}
	return value, err
}

func (c *Cache[K, V]) entry(key K) *entry[V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.entries.Get(key)
	if !ok {
		e = &entry[V]{}
		c.entries.Add(key, e)
	}
	return e
}
