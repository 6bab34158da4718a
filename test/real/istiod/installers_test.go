//go:build real

package istiod_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
)

// runInstaller runs Helm or istioctl on the test's cluster, with none of the machine's settings.
func (f *fixture) runInstaller(binary, input string, args ...string) string {
	f.Helper()
	cmd := exec.CommandContext(f.Context(), binary, append(args, "--kubeconfig", f.Kubeconfig)...)
	cmd.Env = []string{"HOME=" + f.TempDir(), "KUBECONFIG=" + f.Kubeconfig}
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

// helmInstall installs one of the release's charts, and waits until its workloads are ready.
func (f *fixture) helmInstall(helm, chart, namespace, name, values string, flags ...string) {
	f.Helper()
	folder := filepath.Join(istiotest.Folder(f, newer), "manifests/charts", chart)
	f.runInstaller(helm, values, append([]string{"install", name, folder, "--namespace", namespace, "--create-namespace", "--values", "-"}, flags...)...)
	f.Eventually(func() string {
		all := &appsv1.DeploymentList{}
		f.Must(f.Client.List(f.Context(), all))
		for _, d := range all.Items {
			if d.Status.ReadyReplicas < *d.Spec.Replicas {
				return d.Name + " is not ready"
			}
		}
		return ""
	})
}

// istioctlInstall installs an IstioOperator from the release's charts.
func (f *fixture) istioctlInstall(istioctl, operator string) {
	f.Helper()
	ctx, stop := context.WithCancel(f.Context())
	var running sync.WaitGroup
	running.Go(func() { wait.UntilWithContext(ctx, f.mirrorReplicaSets, syncInterval) })
	defer running.Wait()
	defer stop()

	file := filepath.Join(f.TempDir(), "operator.yaml")
	f.Must(os.WriteFile(file, []byte(operator), 0o600))
	f.runInstaller(istioctl, "", "install", "--skip-confirmation", "--filename", file, "--manifests", filepath.Join(istiotest.Folder(f, newer), "manifests"))
}

// mirrorReplicaSets gives each Deployment a ReplicaSet with its counts, since istioctl waits for
// that. It ignores errors, because the next pass tries again.
func (f *fixture) mirrorReplicaSets(ctx context.Context) {
	all := &appsv1.DeploymentList{}
	_ = f.Client.List(ctx, all)
	for _, d := range all.Items {
		set := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: d.Namespace, Name: d.Name}}
		_, _ = controllerutil.CreateOrUpdate(ctx, f.Client, set, func() error {
			set.Labels = d.Spec.Template.Labels
			set.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(&d, appsv1.SchemeGroupVersion.WithKind("Deployment"))}
			set.Spec = appsv1.ReplicaSetSpec{Replicas: d.Spec.Replicas, Selector: d.Spec.Selector, Template: d.Spec.Template}
			return nil
		})
		if set.Status.ReadyReplicas != d.Status.ReadyReplicas {
			set.Status = appsv1.ReplicaSetStatus{Replicas: d.Status.Replicas, ReadyReplicas: d.Status.ReadyReplicas}
			_ = f.Client.Status().Update(ctx, set)
		}
	}
}
