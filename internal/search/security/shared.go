package security

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/memo"
)

const (
	// fewResources is how many resources of one login each read for themselves. A list of
	// everything costs the server more than their reads do.
	fewResources = 50
	// maxCollections bounds a login's lists, since each service account that a tenant names has one.
	maxCollections = 16
)

// A digest stands for a name or an object in a shared list. So a list holds nothing that one
// tenant could learn of another, and its size does not depend on what a server puts in an object.
type digest [16]byte

func digestOf(data []byte) digest {
	sum := sha256.Sum256(data)
	return digest(sum[:len(digest{})])
}

// A collection is objects that can be read by name, or all in one call.
type collection[T any] struct {
	name string
	list func(context.Context) (map[string]T, error)
}

// A sharedList is the digests of a collection's objects, by the digests of their names.
type sharedList struct {
	// lock lets one reconcile list, while the others wait for it.
	lock  *semaphore.Weighted
	began time.Time
	// digests is nil if the list failed. A failure is kept as long as a list, so that not every resource tries.
	digests map[digest]digest
}

// A listKey includes the login, because another login may not be allowed to see the same.
type listKey struct {
	server *server
	login  Login
}

// sharedLists has the lists of each login that some resource's last reconcile used.
type sharedLists struct {
	mu      sync.Mutex
	byLogin map[listKey]*loginLists
}

// loginLists are the lists of one login on one server. The mutex of all guards them.
type loginLists struct {
	all          *sharedLists
	key          listKey
	resources    int
	byCollection *memo.Cache[string, *sharedList]
}

// hold counts the calling resource among those of a client's login, and returns a collection's
// list. It returns nil while those resources are few.
func (s *sharedLists) hold(ctx context.Context, c *Client, collectionName string) *sharedList {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := listKey{server: c.server, login: c.login}
	lists := s.byLogin[key]
	if lists == nil {
		lists = &loginLists{all: s, key: key, byCollection: memo.New[string, *sharedList](maxCollections)}
		s.byLogin[key] = lists
	}
	if scope.From(ctx).Hold(lists) {
		lists.resources++
	}
	if lists.resources <= fewResources {
		return nil
	}
	return lists.byCollection.Get(collectionName, func() *sharedList { return &sharedList{lock: semaphore.NewWeighted(1)} })
}

// Release implements scope.Holding.
func (l *loginLists) Release(*scope.Resource) {
	l.all.mu.Lock()
	defer l.all.mu.Unlock()
	l.resources--
	if l.resources == 0 {
		delete(l.all.byLogin, l.key)
	}
}

// shows reports whether a list that is at most maxAge old has an object in the given encoding.
// That of the zero value stands for an object that does not exist.
func (c collection[T]) shows(ctx context.Context, l *sharedList, name string, encoded []byte, now time.Time, maxAge time.Duration) bool {
	if l.lock.Acquire(ctx, 1) != nil {
		return false
	}
	defer l.lock.Release(1)
	if now.Sub(l.began) > maxAge {
		l.began = now
		l.digests = c.digests(ctx)
	}
	if l.digests == nil {
		return false
	}
	// A list serves for half a poll, and its age must not delay the next one.
	scope.From(ctx).PollAt(l.began.Add(2 * maxAge))
	listed, exists := l.digests[digestOf([]byte(name))]
	if !exists {
		var none T
		listed = digestOf(encode(none))
	}
	return listed == digestOf(encoded)
}

// digests returns nil if the collection cannot be listed, as when it is too large or the login may not.
func (c collection[T]) digests(ctx context.Context) map[digest]digest {
	all, err := c.list(ctx)
	if err != nil {
		log.FromContext(ctx).V(1).Info("Reading one by one, since a list failed", "cause", err.Error())
		return nil
	}
	digests := make(map[digest]digest, len(all))
	for name, object := range all {
		digests[digestOf([]byte(name))] = digestOf(encode(object))
	}
	return digests
}
