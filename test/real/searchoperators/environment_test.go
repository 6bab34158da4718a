//go:build real

package searchoperators_test

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// An environment is the rest of a cluster: DNS, workload controllers, a kubelet, the search nodes and the operators.
type environment struct {
	nodes     *nodes
	operators map[*operator]*process.Process
	cleanups  []func()
}

func (e *environment) start(ctx context.Context, c *sandbox.Cluster) error {
	if !c.Collects {
		return errors.New("kube-controller-manager is not installed")
	}
	if err := harness.ApplyRBAC(ctx, c); err != nil {
		return err
	}
	if err := e.startWorkloads(ctx, c); err != nil {
		return err
	}
	return e.startOperators(ctx, c)
}

func (e *environment) stop() {
	for _, cleanup := range slices.Backward(e.cleanups) {
		cleanup()
	}
}

// startWorkloads starts all that it takes for a StatefulSet's pods to answer at their Service's name.
func (e *environment) startWorkloads(ctx context.Context, c *sandbox.Cluster) error {
	ctx, cancel := context.WithCancel(ctx)
	e.cleanups = append(e.cleanups, cancel)

	dns, err := new(net.ListenConfig).ListenPacket(ctx, "udp", net.JoinHostPort(loopback, "53"))
	if err != nil {
		return err
	}
	e.cleanups = append(e.cleanups, func() { _ = dns.Close() })
	go serveDNS(dns)

	cached, err := cache.New(c.Admin, cache.Options{})
	if err != nil {
		return err
	}
	go func() { _ = cached.Start(ctx) }()
	cached.WaitForCacheSync(ctx)

	if err := startKubelet(ctx, cached, c.Client); err != nil {
		return err
	}
	e.nodes, err = startNodes(ctx, cached)
	if err != nil {
		return err
	}
	e.cleanups = append(e.cleanups, e.nodes.stop)

	_, err = e.run(c, harness.Kubernetes().ControllerManager,
		"--kubeconfig="+c.Kubeconfig,
		"--controllers=statefulset,deployment,replicaset,job,pvc-protection",
		"--leader-elect=false",
		"--secure-port=0",
	)
	return err
}

// run starts a program that has none of this machine's settings, such as a proxy or a cloud's credentials.
func (e *environment) run(c *sandbox.Cluster, program string, args ...string) (*process.Process, error) {
	// A folder of its own keeps its log apart.
	dir, err := os.MkdirTemp(c.Dir, "program-")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program, args...) //nolint:noctx // stop ends it.
	// TMPDIR is where an operator looks for its webhooks' certificate.
	cmd.Env = []string{"KUBECONFIG=" + c.Kubeconfig, "TMPDIR=" + c.Dir, "GODEBUG=netdns=go"}
	started, err := process.Start(cmd, dir)
	if err != nil {
		return nil, err
	}
	e.cleanups = append(e.cleanups, func() { started.Stop(syscall.SIGKILL) })
	return started, nil
}
