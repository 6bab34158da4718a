package fargateprofile

import (
	"slices"
	"sync"
	"time"

	"github.com/providerappstack/provider-appstack/internal/core/scope"
)

// busyPoll is how often a change is polled while another resource waits for it.
const busyPoll = 700 * time.Millisecond

// A queue orders the changes to one cluster, because EKS makes one at a time and rejects the
// others. A resource must renew its entry in every reconcile, so one that is paused or gone
// delays no other.
type queue struct {
	mu      sync.Mutex
	entries []*queueEntry
	// busyWith is the profile that EKS last gave as its reason to reject a change.
	busyWith string
}

type queueEntry struct {
	resource *scope.Resource
	profile  string
	// inProgress says that EKS is changing the profile now.
	inProgress bool
	// since is when the change was first seen in progress.
	since time.Time
}

// join adds or renews the entry for a change to a profile. It returns the profile directly
// ahead, or "" at the head of the queue.
func (q *queue) join(s *scope.Scope, profile string) string {
	q.mu.Lock()
	defer q.mu.Unlock()
	s.Hold(q)
	i := q.index(s.Resource)
	if i >= 0 && q.entries[i].inProgress {
		// A second change goes to the back, or a delete that keeps failing would starve the rest.
		q.remove(i)
		i = -1
	}
	if i < 0 {
		i = len(q.entries)
		q.entries = append(q.entries, &queueEntry{resource: s.Resource})
		if i == 1 && q.entries[0].inProgress {
			// The head must now poll at busyPoll, and its next reconcile may be far off.
			q.entries[0].resource.Enqueue()
		}
	}
	q.entries[i].profile = profile
	if i == 0 {
		return ""
	}
	return q.entries[i-1].profile
}

// markInProgress moves the resource to the head of the queue, for a profile that EKS is changing.
func (q *queue) markInProgress(s *scope.Scope, profile string, now time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	s.Hold(q)
	since := now
	if i := q.index(s.Resource); i >= 0 && q.entries[i].inProgress {
		since = q.entries[i].since
	}
	q.entries = slices.DeleteFunc(q.entries, func(e *queueEntry) bool { return e.resource == s.Resource })
	q.entries = slices.Insert(q.entries, 0, &queueEntry{resource: s.Resource, profile: profile, inProgress: true, since: since})
	if len(q.entries) > 1 {
		// The polls count from the start, so that the time that each takes does not put off the next.
		s.RequeueAt(since.Add(now.Sub(since).Round(busyPoll) + busyPoll))
	}
}

// Release removes the resource's entry, and enqueues the resource behind it.
func (q *queue) Release(r *scope.Resource) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := q.index(r); i >= 0 {
		q.remove(i)
	}
	if len(q.entries) == 0 {
		q.busyWith = ""
	}
}

func (q *queue) setBlocker(profile string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.busyWith = profile
}

func (q *queue) blocker() string {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.busyWith
}

func (q *queue) index(r *scope.Resource) int {
	return slices.IndexFunc(q.entries, func(e *queueEntry) bool { return e.resource == r })
}

func (q *queue) remove(i int) {
	q.entries = slices.Delete(q.entries, i, i+1)
	if i < len(q.entries) {
		q.entries[i].resource.Enqueue()
	}
}
