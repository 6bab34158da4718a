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

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
	"github.com/providerappstack/provider-appstack/internal/sandbox/fakeistio"
	"github.com/providerappstack/provider-appstack/test/needs"
)

const (
	// operationTime is how long the external systems take, so that faults find work in progress.
	operationTime = 300 * time.Millisecond
	shortOverlap  = "rotation: {overlap: 1s}"

	// firstOwner is the ownerID of the first installation.
	firstOwner = "first"
)

// A system is an external system with two accounts.
type system interface {
	// connect puts the system behind an installation's proxy.
	connect(inst *installation) login
	// lag makes its lists miss what is newer than d.
	lag(env *environment, d time.Duration)
}

// A login is how an installation reaches a system.
type login struct {
	// secret names the Secret that holds data.
	secret string
	data   func(in account) map[string]string
	// section is for a config's spec. $REF stands for the Secret's name and namespace.
	section string
}

// An environment is one scenario's external systems, and the checks on them.
type environment struct {
	t           *testing.T
	random      *rand.Rand
	clusterPair *clusterPair
	// namespace holds the targets, in every cluster. Consumers have a second namespace.
	namespace string
	kinds     []*kind
	features  []feature
	timeout   time.Duration

	aws    *aws
	btp    *btp
	hosted hosted
	// searches leads from a search cluster's address to its server.
	searches   sync.Map
	releaseURL string

	// owners leads from an object's ID to the owner that it was last seen with.
	owners sync.Map

	recorder   *recorder
	findingLog *findingLog
	// slowest is the resource that was last found not to be settled.
	slowest *resource

	mu        sync.Mutex
	resources []*resource
	// strippedIDs are those of all objects that have had their marks stripped.
	strippedIDs []string
}

var environments atomic.Int64

func newEnvironment(t *testing.T, of scenario) *environment {
	t.Helper()
	env := &environment{t: t, random: random(t), namespace: fmt.Sprint("stack-", environments.Add(1)), kinds: of.kinds, features: of.features, timeout: *timeout, findingLog: &findingLog{t: t}}
	env.releaseURL = env.startMirror(of.realCharts)
	env.clusterPair = clusterPairs.take(t, of.realCharts)
	env.recorder = startRecorder(t)
	env.aws = startAWS(env)
	env.btp = startBTP(env)
	env.hosted = startHosted(env)
	return env
}

func (env *environment) systems() []system {
	return []system{env.aws, env.btp, env.hosted, kubernetes{}}
}

// ctx outlasts the test, whose cleanups may still have calls under way.
func (env *environment) ctx() context.Context { return context.WithoutCancel(env.t.Context()) }

func (env *environment) must(err error) {
	env.t.Helper()
	if err != nil {
		env.t.Fatal(err)
	}
}

// workloads returns a client of the cluster that search clusters and the mesh belong in.
func (env *environment) workloads() client.Client { return env.clusterPair.clusters[own].Client }

// startMirror serves the stand-in for Istio, or Istio's real charts if they are wanted and available.
func (env *environment) startMirror(realCharts bool) string {
	_, hasData := needs.DataFolder()
	archives := map[string][]byte{}
	for _, version := range []string{olderIstio, newerIstio} {
		archive, err := fakeistio.Archive(version)
		env.must(err)
		if realCharts && hasData {
			archive = istiotest.Archive(env.t, version)
		}
		archives[version] = archive
	}
	mirror := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) { _, _ = out.Write(archives[path.Base(r.URL.Path)]) }))
	env.t.Cleanup(mirror.Close)
	return mirror.URL + "/{version}"
}

// of returns the resources of a kind, in every installation.
func (env *environment) of(k *kind) []*resource {
	env.mu.Lock()
	defer env.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(env.resources), func(r *resource) bool { return r.kind != k })
}

// eventually returns false if done stays false until the timeout. That starts again with each
// fault, since one can cost a loaded machine a minute.
func (env *environment) eventually(done func() bool) bool {
	deadline, faults := time.Now().Add(env.timeout), env.faultsSoFar()
	for pause := 50 * time.Millisecond; !done(); pause = min(pause*5/4, 500*time.Millisecond) {
		if latest := env.faultsSoFar(); latest != faults {
			deadline, faults = time.Now().Add(env.timeout), latest
		}
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// await is eventually for what a scenario needs in order to continue.
func (env *environment) await(what string, done func() bool) {
	env.t.Helper()
	if !env.eventually(done) {
		env.t.Fatalf("gave up waiting for %s", what)
	}
}

// now is the time for a line of the test's log.
func now() string { return time.Now().Format("15:04:05.000") }

// digest returns "" for no mark.
func digest(mark string) string {
	if mark == "" {
		return ""
	}
	return owner.Mark(mark).Digest()
}
