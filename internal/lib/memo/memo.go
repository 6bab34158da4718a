// Package memo is a bounded cache of values that callers must share, such as clients.
package memo

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A Cache builds one value for each key, and drops the least recently used. It builds
// under its lock, so that concurrent callers get the same value.
type Cache[K comparable, V any] struct {
	mu     sync.Mutex
	values *simplelru.LRU[K, V]
}

// New returns an empty Cache. Its size must be at least 1.
func New[K comparable, V any](size int) *Cache[K, V] {
	values, _ := simplelru.NewLRU[K, V](size, nil) // It fails only for a size below 1.
	return &Cache[K, V]{values: values}
}

// Get returns a key's value, which it builds if there is none.
func (c *Cache[K, V]) Get(key K, build func() V) V {
	value, _ := c.Try(key, func() (V, error) { return build(), nil })
	return value
}

// Try is Get for a build that can fail. A failure is not kept.
func (c *Cache[K, V]) Try(key K, build func() (V, error)) (V, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if value, ok := c.values.Get(key); ok {
		return value, nil
	}
	value, err := build()
	if err == nil {
		c.values.Add(key, value)
	}
	return value, err
}
