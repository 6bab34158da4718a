package conformance

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
)

const (
	// operationTime is how long the outside systems take, so that faults find work in progress.
	operationTime = 300 * time.Millisecond
	shortOverlap  = "rotation: {overlap: 1s}"

	// firstOwner is the ownerID of the control plane that comes first.
	firstOwner = "first"
)

// A system is an outside system with two accounts.
type system interface {
	// connect puts the system behind a control plane's wire.
	connect(p *plane) login
	// lag makes its lists miss what is newer than d.
	lag(w *world, d time.Duration)
}

// A login is how a control plane reaches a system.
type login struct {
	// secret names the Secret that holds data.
	secret string
	data   func(in account) map[string]string
	// section is for a config's spec. $REF stands for the Secret's name and namespace.
	section string
}

// A world is one episode's outside systems, and all that watches over them.
type world struct {
	t    *testing.T
	dice *rand.Rand
	site *site
	// namespace holds the targets, in every cluster. Guests have one beside it.
	namespace string
	kinds     []*kind
	patience  time.Duration

	aws    *aws
	btp    *btp
	hosted hosted
	// searches leads from a search cluster's address to its server.
	searches   sync.Map
	releaseURL string

	ears   *ears
	ledger *ledger

	mu        sync.Mutex
	resources []*resource
}

var worlds atomic.Int64

func newWorld(t *testing.T, kinds []*kind) *world {
	t.Helper()
	w := &world{t: t, dice: dice(t), namespace: fmt.Sprint("stack-", worlds.Add(1)), kinds: kinds, patience: *patience, ledger: &ledger{}}
	w.releaseURL = w.startMirror()
	w.site, w.ears = sites.take(t), startEars(t)
	w.aws, w.btp, w.hosted = startAWS(w), startBTP(w), startHosted(w)
	return w
}

func (w *world) systems() []system { return []system{w.aws, w.btp, w.hosted, kubernetes{}} }

// ctx outlasts the test, whose cleanups may still have calls under way.
func (w *world) ctx() context.Context { return context.WithoutCancel(w.t.Context()) }

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// startMirror serves Istio's releases, and has none for a world with no mesh.
func (w *world) startMirror() string {
	archives := map[string][]byte{}
	if slices.Contains(w.kinds, controlPlane) {
		archives[olderIstio], archives[newerIstio] = istiotest.Archive(w.t, olderIstio), istiotest.Archive(w.t, newerIstio)
	}
	mirror := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) { _, _ = out.Write(archives[path.Base(r.URL.Path)]) }))
	w.t.Cleanup(mirror.Close)
	return mirror.URL + "/{version}"
}

// of returns the resources of a kind, in every control plane.
func (w *world) of(k *kind) []*resource {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(w.resources), func(r *resource) bool { return r.kind != k })
}

// eventually returns false if done does not come to hold.
func (w *world) eventually(done func() bool) bool {
	deadline := time.Now().Add(w.patience)
	for pause := 50 * time.Millisecond; !done(); pause = min(pause*5/4, 500*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// await is eventually for what an episode needs in order to go on.
func (w *world) await(what string, done func() bool) {
	w.t.Helper()
	if !w.eventually(done) {
		w.t.Fatalf("gave up waiting for %s", what)
	}
}

func digest(mark string) string { return owner.Mark(mark).Digest() }
