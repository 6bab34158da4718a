package fargateprofile

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/eks/aws"
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
	"github.com/providerappstack/provider-appstack/internal/lib/memo"
)

const (
	maxRosters = 16384

	// listLasts is how long siblings share one list of their cluster's profiles, at least.
	listLasts = 5 * time.Second
	// markLasts is how long another owner's mark is believed without a new look.
	markLasts = 10 * time.Minute
	// deleteLags is how long EKS may go on calling a deleted profile ACTIVE.
	deleteLags = 10 * time.Second

	// unreadable stands for the mark of a profile that IAM hides from the client.
	unreadable owner.Mark = "\x00"
)

// rosters holds a roster for each client and cluster. Clients share none,
// because what one identity may not describe another may own.
type rosters struct {
	all *memo.Cache[rosterKey, *roster]
}

type rosterKey struct {
	client  *aws.Client
	cluster string
}

func newRosters() *rosters { return &rosters{all: memo.New[rosterKey, *roster](maxRosters)} }

func (r *rosters) of(client *aws.Client, cluster string) *roster {
	return r.all.Get(rosterKey{client, cluster}, func() *roster {
		return &roster{refreshing: make(chan struct{}, 1), entries: map[string]entry{}}
	})
}

// A roster remembers whose the profiles of a cluster are. EKS lists names only,
// so without it, finding a profile by its mark would describe every sibling on
// every pass. It only suggests names: what is acted on is always described anew.
type roster struct {
	// refreshing is a lock that a pass can give up on.
	refreshing chan struct{}

	mu            sync.Mutex
	first, listed time.Time
	entries       map[string]entry
}

type entry struct {
	mark owner.Mark
	seen time.Time
	// deleted is when we last asked EKS to delete the profile.
	deleted time.Time
}

// fresh reports whether the last list will do. A resource that has found its profile
// wants one only for a second of its own that earlier lists have missed, which grows
// less likely for as long as they have been made.
func (r *roster) fresh(now time.Time, found bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	lasts := listLasts
	if found {
		lasts = min(max(r.listed.Sub(r.first), listLasts), markLasts)
	}
	return now.Sub(r.listed) < lasts
}

// unknown returns those of a list's names that need describing, and drops the
// entries that have aged. A list can lag, so it removes none by itself.
func (r *roster) unknown(names []string, now time.Time) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, e := range r.entries {
		if now.Sub(e.seen) > markLasts {
			delete(r.entries, name)
		}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, known := r.entries[name]
		return known
	})
}

func (r *roster) refreshed(now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.first, r.listed = cmp.Or(r.first, now), now
}

// claimed returns the sorted names of the profiles that may be claim's. One that
// is unreadable may be, if it is named like a successor of base.
func (r *roster) claimed(claim owner.Claim, base string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var names []string
	for name, e := range r.entries {
		if claim.Owns(e.mark) || e.mark == unreadable && profile.InFamily(name, base) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// saw notes a profile's mark, and reports whether we have just deleted it.
func (r *roster) saw(name string, mark owner.Mark, now time.Time) (deleted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.entries[name]
	e.mark, e.seen = mark, now
	r.entries[name] = e
	return now.Sub(e.deleted) < deleteLags
}

func (r *roster) deleting(name string, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.entries[name]
	e.deleted = now
	r.entries[name] = e
}

func (r *roster) gone(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.entries, name)
}
