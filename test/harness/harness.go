// Package harness runs the provider against the sandbox for tests. The tests of a
// package share API servers. Each test has its own namespace and its own provider,
// which --selector limits to that test's resources.
package harness

import (
	"context"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/provider/telemetry"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/controlplane"
	"github.com/providerappstack/provider-appstack/internal/sandbox/programs"
)

// Label holds the test's namespace on the resources that its provider reconciles.
const Label = "test"

const gcPercent = 300

var (
	// Confined tests have a cluster to themselves. The other tests' providers watch all
	// namespaces, and would list their objects and write to their configs.
	shared, confined sharedCluster

	kubernetes programs.Kubernetes
	finder     *programs.Finder
	scratch    string
	serial     atomic.Int64
	notInName  = regexp.MustCompile(`[^a-z0-9]+`)
)

// A sharedCluster is started by the first test that needs it.
type sharedCluster struct {
	prepare func(context.Context, *sandbox.Cluster) error

	once    sync.Once
	cluster *sandbox.Cluster
	err     error
}

func (s *sharedCluster) get(tb testing.TB) *sandbox.Cluster {
	tb.Helper()
	s.once.Do(func() {
		ctx := context.WithoutCancel(tb.Context())
		s.cluster, s.err = sandbox.StartCluster(ctx, kubernetes)
		if s.err == nil && s.prepare != nil {
			s.err = s.prepare(ctx, s.cluster)
		}
	})
	if s.err != nil {
		tb.Fatal(s.err)
	}
	return s.cluster
}

func (s *sharedCluster) stop() {
	if s.cluster != nil {
		s.cluster.Stop()
	}
}

// Main runs a package's tests, and returns the exit code. prepare, which may be nil,
// adds to each shared cluster before its first test.
func Main(m *testing.M, prepare func(context.Context, *sandbox.Cluster) error) int {
	// The tests mostly wait, so more of them than cores can run at once.
	_ = flag.Set("test.parallel", "12")
	// No test may reach a metadata service, whatever the code under test tries.
	_ = os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	// By default, garbage collection takes a quarter of the CPU time, here and in the API servers.
	debug.SetGCPercent(gcPercent)
	_ = os.Setenv("GOGC", strconv.Itoa(gcPercent))
	telemetry.Capture(logr.Discard())

	if err := findPrograms(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	for _, s := range []*sharedCluster{&shared, &confined} {
		s.prepare = prepare
		defer s.stop()
	}
	return m.Run()
}

func findPrograms() error {
	var err error
	finder, err = programs.NewFinder(os.Stderr)
	if err != nil {
		return err
	}
	kubernetes, err = finder.Kubernetes(context.Background())
	if err != nil {
		return err
	}
	scratch, err = os.MkdirTemp("", "appstack-commands-")
	return err
}

// Kubernetes returns the programs for a cluster that is to outlive a test.
func Kubernetes() programs.Kubernetes { return kubernetes }

// Missing skips a test that needs a program that could not be installed. In CI it fails instead.
func Missing(tb testing.TB, reason string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatal(reason)
	}
	tb.Skip(reason)
}

// Program returns the path of an optional program, installed from conda-forge if need be.
func Program(tb testing.TB, name string, packages ...string) string {
	tb.Helper()
	path, err := finder.Program(tb.Context(), name, packages...)
	if err != nil {
		Missing(tb, err.Error())
	}
	return path
}

// An Env is one test's part of a cluster.
type Env struct {
	testing.TB
	*sandbox.Cluster

	Namespace string
	// Timeout limits each wait. A test of a slow program raises it.
	Timeout time.Duration

	// admin stays an administrator's client in a tenant's Env.
	admin    client.Client
	clock    *clock
	confined bool
	secrets  []string
}

// New returns an Env on a shared cluster, whose providers watch all namespaces.
func New(tb testing.TB) *Env {
	tb.Helper()
	return newEnv(tb, shared.get(tb))
}

// NewConfined is New for a test that needs only its own namespace, and the
// ClusterProviderConfig of the same name. Its providers list and watch no other test's
// objects, which saves most of their CPU time.
func NewConfined(tb testing.TB) *Env {
	tb.Helper()
	e := newEnv(tb, confined.get(tb))
	e.confined = true
	return e
}

// NewBare returns an Env on a cluster of its own, which has no CRDs yet.
func NewBare(tb testing.TB, options ...controlplane.Option) *Env {
	tb.Helper()
	c, err := sandbox.StartBareCluster(tb.Context(), kubernetes, options...)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(c.Stop)
	return newEnv(tb, c)
}

func newEnv(tb testing.TB, c *sandbox.Cluster) *Env {
	tb.Helper()
	name := notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(tb.Name(), "Test")), "")
	e := &Env{TB: tb, Cluster: c, admin: c.Client, clock: &clock{}, Timeout: timeout, Namespace: fmt.Sprintf("%.24s-%d", name, serial.Add(1))}
	e.AddNamespace(e.Namespace)
	return e
}

// NeedGarbageCollection skips the test without kube-controller-manager.
func (e *Env) NeedGarbageCollection() {
	e.Helper()
	if !e.Collects {
		Missing(e, "kube-controller-manager is not installed")
	}
}

// Must fails the test on an error.
func (e *Env) Must(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

// AddNamespace creates a namespace.
func (e *Env) AddNamespace(name string) {
	e.Helper()
	if e.confined {
		e.Fatal("a confined provider cannot see a second namespace; use harness.New")
	}
	e.Must(e.Client.Create(e.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
}

// Meta returns the metadata of a resource that this test's provider reconciles.
func (e *Env) Meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: e.Namespace, Name: name, Labels: map[string]string{Label: e.Namespace}}
}

// Create creates obj, and updates it from the reply. Like Delete and Apply, it waits until a change
// to RBAC or to an admission policy is in force.
func (e *Env) Create(obj client.Object) {
	e.Helper()
	e.Must(e.Client.Create(e.Context(), obj))
	e.awaitInForce(obj)
}

// Delete starts deleting obj.
func (e *Env) Delete(obj client.Object) {
	e.Helper()
	e.Must(e.Client.Delete(e.Context(), obj))
	e.awaitInForce(obj)
}

// Apply applies YAML, in which $NS stands for the test's namespace.
func (e *Env) Apply(manifest string) error {
	e.Helper()
	objects, err := sandbox.Decode([]byte(strings.ReplaceAll(manifest, "$NS", e.Namespace)))
	if err != nil {
		return err
	}
	if err := sandbox.Apply(e.Context(), e.Client, objects...); err != nil {
		return err
	}
	applied := make([]client.Object, len(objects))
	for i, u := range objects {
		applied[i] = u
	}
	e.awaitInForce(applied...)
	return nil
}

// Watch returns the changes to the objects of a list, until the test ends. It begins with those in the
// API server's cache, because a watch from any other version fails if that cache is ahead or behind.
func (e *Env) Watch(list client.ObjectList, options ...client.ListOption) <-chan watch.Event {
	e.Helper()
	fromCache := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	watcher, err := e.Client.Watch(e.Context(), list, append(options, fromCache)...)
	e.Must(err)
	e.Cleanup(watcher.Stop)
	return watcher.ResultChan()
}

// Secret creates a Secret in the test's namespace.
func (e *Env) Secret(name string, data map[string]string) *corev1.Secret {
	e.Helper()
	s := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: name}, StringData: data}
	e.Create(s)
	return s
}

// Plant registers a secret that must appear in no log, event, status, trace or metric.
// The harness searches those whenever a provider stops.
func (e *Env) Plant(secret string) { e.secrets = append(e.secrets, secret) }

// Planted returns the secrets that Plant was given.
func (e *Env) Planted() []string { return e.secrets }

// Events returns the events about objects of the test's namespace.
func (e *Env) Events() []corev1.Event {
	e.Helper()
	list := &corev1.EventList{}
	e.Must(e.Client.List(context.WithoutCancel(e.Context()), list, client.InNamespace(e.Namespace)))
	return list.Items
}

// Kubectl returns the path of kubectl.
func Kubectl(tb testing.TB) string {
	tb.Helper()
	if kubernetes.Kubectl != "" {
		return kubernetes.Kubectl
	}
	return Program(tb, "kubectl", "kubernetes-client")
}
