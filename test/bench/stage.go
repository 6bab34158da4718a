package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/controlplane"
	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
)

const (
	namespace = "bench"
	// waitTimeout ends a run that has stalled.
	waitTimeout = 30 * time.Minute

	// The two programs that can be measured.
	ours     = "provider"
	baseline = "baseline"
)

// A stage is a fresh control plane and one external system, for one run.
type stage struct {
	*sandbox.Cluster

	bench     *bench
	workload  workload
	api       *http.Client
	readiness *readiness
	closers   []func()
	// watchesHeap makes a provider serve heap profiles that are fine enough to compare.
	watchesHeap bool
	// env is added to a program's environment.
	env []string
}

// withStage runs f on a stage that holds none of w's resources yet.
func (b *bench) withStage(ctx context.Context, w workload, f func(*stage) error) error {
	return b.withCRDs(ctx, nil, w, f)
}

// withCRDs is withStage for other CRDs than today's, unless they are nil.
func (b *bench) withCRDs(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition, w workload, f func(*stage) error) error {
	// With no garbage collector, the provider is the API server's only busy client.
	c, err := sandbox.StartBareCluster(ctx, b.kubernetes)
	if err != nil {
		return err
	}
	s := &stage{Cluster: c, bench: b, workload: w, closers: []func(){c.Stop}}
	defer s.close()
	if crds == nil {
		crds = c.CRDs
	}
	if err := c.Install(crds...); err != nil {
		return err
	}
	s.api, err = rest.HTTPClientFor(c.Admin)
	if err != nil {
		return err
	}
	if err := c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}); err != nil {
		return err
	}
	if err := w.open(ctx, s); err != nil {
		return err
	}
	s.readiness = s.watchReadiness(ctx)
	return f(s)
}

func (s *stage) atClose(f func()) { s.closers = append(s.closers, f) }

func (s *stage) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}

// create creates the objects with the numbers from first up to end.
func (s *stage) create(ctx context.Context, first, end int, object func(i int) client.Object) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(8)
	for i := first; i < end; i++ {
		obj := object(i)
		g.Go(func() error { return errors.Wrapf(s.Client.Create(ctx, obj), "cannot create %s", obj.GetName()) })
	}
	return g.Wait()
}

// populate creates n of the workload's resources.
func (s *stage) populate(ctx context.Context, n int) error {
	if err := s.create(ctx, 0, n, s.workload.resource); err != nil {
		return err
	}
	return until(ctx, "the watch to catch up", func() bool { return s.readiness.known() == n })
}

// A program is a running provider or baseline.
type program struct {
	*process.Process

	pid     int
	started time.Time
	// pprof is where the provider serves profiles, if they are asked for.
	pprof string
}

// start runs a program at its default flags, but for the addresses and args.
func (s *stage) start(ctx context.Context, name string, args ...string) (*program, error) {
	dir, err := os.MkdirTemp(s.Dir, name)
	if err != nil {
		return nil, err
	}
	kubeconfig := filepath.Join(dir, "kubeconfig")
	if err := controlplane.WriteKubeconfig(s.Provider, kubeconfig); err != nil {
		return nil, err
	}
	p := &program{started: time.Now()}
	if s.bench.Profiles != "" || s.watchesHeap {
		addresses, err := process.FreeAddresses(ctx, 1)
		if err != nil {
			return nil, err
		}
		p.pprof = addresses[0]
	}
	cmd := exec.Command(filepath.Join(s.bench.bin, name), args...) //nolint:gosec,noctx // Our own program, which the stage ends.
	cmd.Env = []string{
		"KUBECONFIG=" + kubeconfig, "AWS_EC2_METADATA_DISABLED=true", "ALLOW_LOOPBACK=true",
		"METRICS_BIND_ADDRESS=127.0.0.1:0", "HEALTH_PROBE_BIND_ADDRESS=127.0.0.1:0", "PPROF_BIND_ADDRESS=" + p.pprof,
	}
	cmd.Env = append(cmd.Env, s.env...)
	if s.watchesHeap {
		cmd.Env = append(cmd.Env, "GODEBUG=memprofilerate=16384")
	}
	p.Process, err = process.Start(cmd, dir)
	if err != nil {
		return nil, err
	}
	p.pid = cmd.Process.Pid
	s.atClose(func() { p.Stop(syscall.SIGKILL) })
	return p, nil
}

// awaitReady waits until n resources have been Ready.
func (s *stage) awaitReady(ctx context.Context, n int) error {
	err := until(ctx, fmt.Sprint(n, " resources to be Ready"), func() bool { return s.readiness.count() >= n })
	return errors.WithMessagef(err, "%d are Ready", s.readiness.count())
}

func until(ctx context.Context, what string, done func() bool) error {
	err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, waitTimeout, true, func(context.Context) (bool, error) { return done(), nil })
	return errors.Wrap(err, "gave up waiting for "+what)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

func fetch(ctx context.Context, c *http.Client, url string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	resp, err := c.Do(req)
	if err == nil && resp.StatusCode != http.StatusOK {
		_ = resp.Body.Close()
		return nil, errors.Errorf("%s answered %s", url, resp.Status)
	}
	return resp, err
}
