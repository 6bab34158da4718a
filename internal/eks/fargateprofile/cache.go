package fargateprofile

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
)

const (
	// listTTL is the least time for which resources share one list of their cluster's profiles.
	listTTL = 5 * time.Second
	// markTTL is how long a profile's owner mark is cached.
	markTTL = 10 * time.Minute
	// deleteLag is how long EKS may still report a deleted profile as ACTIVE.
	deleteLag = 10 * time.Second

	// unreadable is cached as the mark of a profile that IAM hides from the client.
	unreadable owner.Mark = "\x00"
)

// A profileCache holds the owner marks of a cluster's profiles. EKS lists only names, so
// without it every reconcile would describe every profile. It only suggests names: a
// profile is always described again before it is changed.
type profileCache struct {
	// listing is a lock whose waiters can time out.
	listing chan struct{}

	mu                      sync.Mutex
	firstListed, lastListed time.Time
	// listed has the names in the last list.
	listed  []string
	entries map[string]cacheEntry
}

type cacheEntry struct {
	mark owner.Mark
	seen time.Time
	// deleted is when we last asked EKS to delete the profile.
	deleted time.Time
}

func newProfileCache() *profileCache {
	return &profileCache{listing: make(chan struct{}, 1), entries: map[string]cacheEntry{}}
}

// fresh reports whether the last list is recent enough. A resource that has found its profile
// lists only to find a second one that earlier lists missed. That gets less likely with time,
// so its lists get rarer.
func (c *profileCache) fresh(now time.Time, found bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	ttl := listTTL
	if found {
		ttl = min(max(c.lastListed.Sub(c.firstListed), listTTL), markTTL)
	}
	return now.Sub(c.lastListed) < ttl
}

// unknown drops the expired entries, and returns the listed names that have no entry. It
// keeps entries that are not listed, because a list can lag.
func (c *profileCache) unknown(listed []string, now time.Time) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.entries, func(_ string, e cacheEntry) bool { return now.Sub(e.seen) > markTTL })
	return slices.DeleteFunc(slices.Clone(listed), func(name string) bool {
		_, known := c.entries[name]
		return known
	})
}

func (c *profileCache) recordList(names []string, began time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.firstListed = cmp.Or(c.firstListed, began)
	c.lastListed = began
	c.listed = names
}

// listedAt returns when the last list began.
func (c *profileCache) listedAt() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lastListed
}

// listsSeveral reports whether a list can save a call.
func (c *profileCache) listsSeveral() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.listed) > 1
}

// keepIfListed reports whether the last list has a profile, and when that list began. It keeps
// the mark from expiring, since the profile's own resource describes it in time.
func (c *profileCache) keepIfListed(name string, now time.Time) (time.Time, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, known := c.entries[name]
	if !known || !slices.Contains(c.listed, name) {
		return time.Time{}, false
	}
	e.seen = now
	c.entries[name] = e
	return c.lastListed, true
}

// lacks reports whether a recent list has no profile of a name, and nothing else has shown one.
func (c *profileCache) lacks(name string, now time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, known := c.entries[name]
	return !known && !slices.Contains(c.listed, name) && now.Sub(c.lastListed) < listTTL
}

// candidates returns the sorted names of the profiles that claim may own. They include
// unreadable profiles that are named like base or its successors.
func (c *profileCache) candidates(claim owner.Claim, base string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var names []string
	for name, e := range c.entries {
		mayBeOurs := e.mark == unreadable && profile.InFamily(name, base)
		if mayBeOurs || claim.Owns(e.mark) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// recordMark caches a profile's mark, and reports whether we have just deleted the profile.
func (c *profileCache) recordMark(name string, mark owner.Mark, now time.Time) (justDeleted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	deleted := c.entries[name].deleted
	c.entries[name] = cacheEntry{mark: mark, seen: now, deleted: deleted}
	return now.Sub(deleted) < deleteLag
}

func (c *profileCache) recordDelete(name string, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[name]
	e.deleted = now
	c.entries[name] = e
}

func (c *profileCache) remove(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, name)
}
