//go:build real

package istiod_test

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/providerappstack/provider-appstack/internal/sandbox/controlplane"
	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
)

// An istiod is the process of one pod.
type istiod struct {
	*process.Process

	labels map[string]string
	// These are the loopback addresses of its readiness probe and of its webhooks.
	httpAddress, webhookAddress string
	ready                       bool
}

// startIstiod runs a pod's container with its arguments, its plain variables and its ServiceAccount.
func (k *kubelet) startIstiod(ctx context.Context, pod *corev1.Pod) (*istiod, error) {
	dir, err := os.MkdirTemp(k.dir, pod.Name)
	if err != nil {
		return nil, err
	}
	kubeconfig := filepath.Join(dir, "kubeconfig")
	if err := k.writeKubeconfig(ctx, pod, kubeconfig); err != nil {
		return nil, err
	}
	addresses, err := process.FreeAddresses(ctx, 5)
	if err != nil {
		return nil, err
	}
	container := pod.Spec.Containers[0]
	// By default each listener is on every interface. A later flag overrides the chart's.
	args := slices.Concat(container.Args, []string{
		"--httpAddr=" + addresses[0],
		"--httpsAddr=" + addresses[1],
		"--grpcAddr=" + addresses[2],
		"--secureGRPCAddr=" + addresses[3],
		"--monitoringAddr=" + addresses[4],
		"--ctrlz_address=127.0.0.1",
		"--ctrlz_port=0",
		"--kubeconfig=" + kubeconfig,
		"--shutdownDuration=1s",
	})
	cmd := exec.Command(k.binary, args...) //nolint:noctx // The kubelet stops it.
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
		}
	}
	cmd.Env = append(cmd.Env,
		"HOME="+dir,
		"KUBECONFIG="+kubeconfig,
		"POD_NAME="+pod.Name,
		"POD_NAMESPACE="+pod.Namespace,
		"SERVICE_ACCOUNT="+pod.Spec.ServiceAccountName,
		// It must ask no metadata service for its platform, and no DNS server for a load balancer.
		"CLOUD_PLATFORM=none",
		"RESOLVE_HOSTNAME_GATEWAYS=false",
	)
	started, err := process.Start(cmd, dir)
	if err != nil {
		return nil, err
	}
	return &istiod{Process: started, labels: pod.Labels, httpAddress: addresses[0], webhookAddress: addresses[1]}, nil
}

func (k *kubelet) writeKubeconfig(ctx context.Context, pod *corev1.Pod, path string) error {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Spec.ServiceAccountName}}
	token := &authenticationv1.TokenRequest{}
	if err := k.env.Client.SubResource("token").Create(ctx, account, token); err != nil {
		return err
	}
	cfg := rest.CopyConfig(k.env.Admin)
	cfg.BearerToken = token.Status.Token
	return controlplane.WriteKubeconfig(cfg, path)
}

func (i *istiod) exited() bool {
	select {
	case <-i.Exited():
		return true
	default:
		return false
	}
}

// probe reports whether the readiness probe passes.
func (i *istiod) probe(ctx context.Context) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+i.httpAddress+"/ready", nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode == http.StatusOK
}
