//go:build real

package istiod_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/test/harness"
)

const (
	syncInterval = 200 * time.Millisecond
	logLines     = 20
)

// A kubelet runs a process for each pod of istiod, and writes the pod's status. It does not
// restart a process that has exited: delete the pod for that.
type kubelet struct {
	env         *harness.Env
	binary, dir string
	proxy       *serviceProxy

	mu      sync.Mutex
	istiods map[types.UID]*istiod
	started int
}

func startKubelet(e *harness.Env, binary string) *kubelet {
	k := &kubelet{env: e, binary: binary, dir: e.TempDir(), istiods: map[types.UID]*istiod{}}
	k.proxy = newServiceProxy(k.endpoint)
	var running sync.WaitGroup
	var lastErr error
	running.Go(func() {
		wait.UntilWithContext(e.Context(), func(ctx context.Context) {
			err := errors.Join(k.syncPods(ctx), k.proxy.sync(ctx, e.Client))
			if ctx.Err() == nil {
				lastErr = err
			}
		}, syncInterval)
	})
	e.Cleanup(func() {
		running.Wait()
		k.proxy.stop()
		k.stop(lastErr)
	})
	return k
}

func (k *kubelet) stop(lastErr error) {
	if k.env.Failed() {
		k.env.Logf("the kubelet's last error: %v", lastErr)
	}
	for _, i := range k.istiods {
		i.Stop(syscall.SIGKILL)
		if k.env.Failed() {
			lines := slices.DeleteFunc(strings.Split(i.Output(), "\n"), func(line string) bool { return strings.Contains(line, "injection request") })
			k.env.Logf("the last words of istiod %s:\n%s", i.labels[labelRevision], strings.Join(lines[max(0, len(lines)-logLines):], "\n"))
		}
	}
}

func (k *kubelet) syncPods(ctx context.Context) error {
	pods := &corev1.PodList{}
	if err := k.env.Client.List(ctx, pods, client.MatchingLabels{"app": "istiod"}); err != nil {
		return err
	}
	for _, i := range k.takeDeleted(pods.Items) {
		i.Stop(syscall.SIGTERM)
	}
	var errs []error
	for i := range pods.Items {
		errs = append(errs, k.syncPod(ctx, &pods.Items[i]))
	}
	return errors.Join(errs...)
}

// takeDeleted forgets and returns the processes whose pods are gone.
func (k *kubelet) takeDeleted(pods []corev1.Pod) (deleted []*istiod) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for uid, i := range k.istiods {
		if !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.UID == uid }) {
			deleted = append(deleted, i)
			delete(k.istiods, uid)
		}
	}
	return deleted
}

func (k *kubelet) syncPod(ctx context.Context, pod *corev1.Pod) error {
	i := k.istiods[pod.UID]
	if i == nil {
		var err error
		i, err = k.startIstiod(ctx, pod)
		if err != nil {
			return err
		}
	}
	ready := i.probe(ctx)
	k.record(pod.UID, i, ready)

	container := corev1.ContainerStatus{Name: pod.Spec.Containers[0].Name, Image: pod.Spec.Containers[0].Image, Ready: ready}
	if i.exited() {
		// Stop only returns the exit code of a process that has ended.
		code := int32(i.Stop(syscall.SIGKILL))
		container.State.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
		container.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: code}
	} else {
		container.State.Running = &corev1.ContainerStateRunning{}
	}
	condition := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse}
	if ready {
		condition.Status = corev1.ConditionTrue
	}
	before := pod.Status.DeepCopy()
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = []corev1.PodCondition{condition}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{container}
	if equality.Semantic.DeepEqual(before, &pod.Status) {
		return nil
	}
	return k.env.Client.Status().Update(ctx, pod, client.FieldOwner("kubelet"))
}

func (k *kubelet) record(uid types.UID, i *istiod, ready bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.istiods[uid] == nil {
		k.started++
	}
	k.istiods[uid] = i
	i.ready = ready
}

// endpoint returns the webhook address of a ready istiod that has these labels, or "".
func (k *kubelet) endpoint(selector labels.Set) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, i := range k.istiods {
		if i.ready && selector.AsSelector().Matches(labels.Set(i.labels)) {
			return i.webhookAddress
		}
	}
	return ""
}

// starts returns how many istiods have been started.
func (k *kubelet) starts() int {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.started
}

// kill ends the istiods of a revision, whose pods then stay in CrashLoopBackOff.
func (k *kubelet) kill(revision string) {
	k.mu.Lock()
	all := maps.Clone(k.istiods)
	k.mu.Unlock()
	for _, i := range all {
		if i.labels[labelRevision] == revision {
			i.Stop(syscall.SIGKILL)
		}
	}
}
