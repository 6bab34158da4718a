// Package controlplane runs a real etcd and kube-apiserver on loopback.
package controlplane

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/pkg/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
	"github.com/providerappstack/provider-appstack/internal/sandbox/programs"
)

// The ServiceAccount that the provider runs as, which the files in cluster/ name.
const (
	ProviderNamespace = "crossplane-system"
	ProviderName      = "provider-appstack"
)

// attempts allows for another process taking a port between its choice and its use.
const attempts = 3

// A ControlPlane is a running API server.
type ControlPlane struct {
	// Admin may do anything. Provider has only the rights that it is granted.
	Admin, Provider *rest.Config
	// Dir holds the data and the logs, until Stop.
	Dir string
	// Kubeconfig is the path of Admin's kubeconfig.
	Kubeconfig string

	programs  programs.Kubernetes
	processes []*process.Process
	// serviceFlags tell the API server how to reach Services.
	serviceFlags []string

	apiServer      *process.Process
	startAPIServer func(context.Context) error
}

// An Option changes how a control plane starts.
type Option func(*ControlPlane)

// LoopbackServices takes cluster IPs from 127.<a>.<b>.0/24, and has the API server call webhooks
// at them. A program on this machine can then listen on a Service's address.
func LoopbackServices(a, b byte) Option {
	return func(c *ControlPlane) {
		c.serviceFlags = []string{fmt.Sprintf("--service-cluster-ip-range=127.%d.%d.0/24", a, b)}
	}
}

// Start starts a control plane. The caller must Stop it.
func Start(ctx context.Context, k programs.Kubernetes, options ...Option) (*ControlPlane, error) {
	for attempt := 1; ; attempt++ {
		dir, err := os.MkdirTemp("", "appstack-sandbox-")
		if err != nil {
			return nil, errors.Wrap(err, "cannot create a folder for the control plane")
		}
		c := &ControlPlane{Dir: dir, Kubeconfig: filepath.Join(dir, "kubeconfig"), programs: k}
		c.serviceFlags = []string{
			"--service-cluster-ip-range=10.0.0.0/24",
			// A webhook's Service then has no endpoints, where its cluster IP would be dialled.
			"--enable-aggregator-routing=true",
		}
		for _, option := range options {
			option(c)
		}
		if err = c.start(ctx); err == nil {
			return c, nil
		}
		c.Stop()
		if attempt == attempts || ctx.Err() != nil {
			return nil, err
		}
	}
}

// Stop ends the programs and removes their data. Nothing is kept, so they are killed.
func (c *ControlPlane) Stop() {
	for _, p := range slices.Backward(c.processes) {
		p.Stop(syscall.SIGKILL)
	}
	c.processes = nil
	_ = os.RemoveAll(c.Dir)
}

func (c *ControlPlane) start(ctx context.Context) error {
	addresses, err := process.FreeAddresses(ctx, 3)
	if err != nil {
		return err
	}
	etcd, peer, api := addresses[0], addresses[1], addresses[2]
	if err := c.writeCredentials(api); err != nil {
		return err
	}
	// Another control plane's etcd may have taken the port. Ours creates this folder only once it has its ports.
	etcdIsReady := func(ctx context.Context) bool {
		_, err := os.Stat(filepath.Join(c.Dir, "etcd", "member"))
		return err == nil && process.Listening(etcd)(ctx)
	}
	err = c.run(ctx, etcdIsReady, c.programs.Etcd,
		"--data-dir=etcd",
		"--listen-client-urls=http://"+etcd,
		"--advertise-client-urls=http://"+etcd,
		"--listen-peer-urls=http://"+peer,
	)
	if err != nil {
		return err
	}

	client, err := discovery.NewDiscoveryClientForConfig(c.Admin)
	if err != nil {
		return errors.Wrap(err, "cannot create a client")
	}
	ready := func(ctx context.Context) bool {
		return client.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() == nil
	}
	host, port, _ := net.SplitHostPort(api)
	args := []string{
		"--etcd-servers=http://" + etcd,
		"--bind-address=" + host,
		"--secure-port=" + port,
		// With no network, the API server finds no address of its own to advertise.
		"--advertise-address=" + host,
		"--endpoint-reconciler-type=none",
		"--cert-dir=.",
		"--tls-cert-file=tls.crt",
		"--tls-private-key-file=tls.key",
		"--token-auth-file=tokens.csv",
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://" + api,
		"--service-account-key-file=accounts.key",
		"--service-account-signing-key-file=accounts.key",
		"--disable-admission-plugins=ServiceAccount",
		// As on most clusters. The OpenSearch operator's pods have a privileged init container.
		"--allow-privileged=true",
	}
	args = append(args, c.serviceFlags...)
	c.startAPIServer = func(ctx context.Context) error {
		err := c.run(ctx, ready, c.programs.APIServer, args...)
		c.apiServer = c.processes[len(c.processes)-1]
		return err
	}
	return c.startAPIServer(ctx)
}

// RestartAPIServer kills the API server, and starts another on its address and data.
func (c *ControlPlane) RestartAPIServer(ctx context.Context) error {
	c.apiServer.Stop(syscall.SIGKILL)
	return c.startAPIServer(ctx)
}

// StartGarbageCollection runs the controllers that empty deleted namespaces, remove
// orphaned objects and fill in roles such as edit. It reports whether their program is installed.
// Call it after installing CRDs: they notice later ones only every 30 seconds.
func (c *ControlPlane) StartGarbageCollection(ctx context.Context) (bool, error) {
	if c.programs.ControllerManager == "" {
		return false, nil
	}
	return true, c.run(ctx, func(context.Context) bool { return true }, c.programs.ControllerManager,
		"--kubeconfig="+c.Kubeconfig,
		"--controllers=garbagecollector,namespace,clusterrole-aggregation",
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=500",
		"--kube-api-burst=500",
	)
}

func (c *ControlPlane) run(ctx context.Context, ready func(context.Context) bool, program string, args ...string) error {
	cmd := exec.Command(program, args...) //nolint:gosec,noctx // The user's own program, which Stop ends.
	// etcd 3.4 starts on Arm only when told so.
	cmd.Env = []string{"ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH, "PATH=" + os.Getenv("PATH"), "GOGC=" + os.Getenv("GOGC")}
	p, err := process.Start(cmd, c.Dir)
	if err != nil {
		return err
	}
	c.processes = append(c.processes, p)
	return p.Await(ctx, ready)
}

func (c *ControlPlane) writeCredentials(address string) error {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return errors.Wrap(err, "cannot make a certificate")
	}
	accounts, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return errors.Wrap(err, "cannot make a key")
	}
	user := func() *rest.Config {
		return &rest.Config{Host: "https://" + address, BearerToken: rand.Text(), TLSClientConfig: rest.TLSClientConfig{CAData: certificate}, QPS: -1}
	}
	c.Admin, c.Provider = user(), user()
	tokens := fmt.Appendf(nil, "%s,admin,admin,system:masters\n%s,system:serviceaccount:%s:%s,provider\n",
		c.Admin.BearerToken, c.Provider.BearerToken, ProviderNamespace, ProviderName)

	for name, content := range map[string][]byte{"tls.crt": certificate, "tls.key": key, "accounts.key": accounts, "tokens.csv": tokens} {
		if err := os.WriteFile(filepath.Join(c.Dir, name), content, 0o600); err != nil {
			return errors.Wrap(err, "cannot write the control plane's credentials")
		}
	}
	return WriteKubeconfig(c.Admin, c.Kubeconfig)
}

// WriteKubeconfig saves one of a ControlPlane's identities.
func WriteKubeconfig(cfg *rest.Config, path string) error {
	const name = "sandbox"
	return errors.Wrap(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: cfg.Host, CertificateAuthorityData: cfg.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: cfg.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path), "cannot write the kubeconfig")
}
