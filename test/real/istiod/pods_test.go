//go:build real

package istiod_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/providerappstack/provider-appstack/test/harness"
)

// podInterval is the pause between two pods.
const podInterval = 10 * time.Millisecond

// A podCreator creates one pod after another, and counts what admission did to them. It deletes
// each at once, so that none holds up the deletion of a ControlPlane.
type podCreator struct {
	env  *harness.Env
	stop func()

	mu sync.Mutex
	// injected counts the pods that got one sidecar, by revision.
	injected map[string]int
	// missed counts the pods that got none, or several.
	missed  int
	refused []string
}

// createPods starts a podCreator in the namespace shop, which must be labelled for injection.
func (f *fixture) createPods() *podCreator {
	c := &podCreator{env: f.Env, injected: map[string]int{}}
	stopped := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() { wait.Until(func() { c.create(f.Context(), "shop") }, podInterval, stopped) })
	c.stop = sync.OnceFunc(func() {
		close(stopped)
		running.Wait()
	})
	f.Cleanup(c.stop)
	return c
}

func newPod(namespace string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "app-"},
		Spec:       corev1.PodSpec{ServiceAccountName: "default", Containers: []corev1.Container{{Name: "app", Image: "app"}}},
	}
}

// injectedBy returns the revision that gave a pod its one sidecar, or "".
func injectedBy(pod *corev1.Pod) string {
	containers := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	sidecars := slices.DeleteFunc(containers, func(c corev1.Container) bool { return c.Name != "istio-proxy" })
	if len(sidecars) != 1 {
		return ""
	}
	return pod.Annotations[labelRevision]
}

func (c *podCreator) create(ctx context.Context, namespace string) {
	pod := newPod(namespace)
	err := c.env.Client.Create(ctx, pod)
	revision := injectedBy(pod)
	if err == nil {
		err = c.env.Client.Delete(ctx, pod)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case err != nil:
		c.refused = append(c.refused, err.Error())
	case revision == "":
		c.missed++
	default:
		c.injected[revision]++
	}
}

func (c *podCreator) counts() map[string]int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.injected)
}

// await waits until a revision has injected some more pods.
func (c *podCreator) await(revision string) {
	c.env.Helper()
	goal := c.counts()[revision] + 10
	c.env.Eventually(func() string {
		if failure := c.failure(); failure != "" {
			c.env.Fatal(failure)
		}
		if counts := c.counts(); counts[revision] < goal {
			return fmt.Sprintf("want %d pods from revision %s, have %v", goal, revision, counts)
		}
		return ""
	})
}

// finish stops creating pods, logs the counts, and expects every pod to have been injected.
func (c *podCreator) finish() {
	c.env.Helper()
	c.stop()
	c.env.Logf("pods: injected by revision %v, missed %d, refused %d", c.injected, c.missed, len(c.refused))
	c.env.Check(c.failure())
}

// failure describes the pods that were not injected, if there are any.
func (c *podCreator) failure() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.missed == 0 && len(c.refused) == 0 {
		return ""
	}
	return fmt.Sprintf("%d pods got no sidecar, and %d were refused: %q", c.missed, len(c.refused), c.refused[:min(len(c.refused), 3)])
}
