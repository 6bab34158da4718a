//go:build upgrade

package upgrade

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	toolswatch "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// healthTimeout is longer than the harness's, since a busy API server can take a minute over Istio's CRDs.
const healthTimeout = 3 * time.Minute

// A status has the fields that the checks read of any kind.
type status struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	AtProvider v1alpha1.CredentialObservation `json:"atProvider"`
}

func statusOf(resource *unstructured.Unstructured) (*status, error) {
	var decoded struct {
		Status status `json:"status"`
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(resource.Object, &decoded)
	return &decoded.Status, err
}

func (c *cluster) status(resource *unstructured.Unstructured) *status {
	c.Helper()
	s, err := statusOf(resource)
	c.Must(err)
	return s
}

// unhealthy says which of Ready, Synced and UpToDate is not True, or returns "".
func unhealthy(resource *unstructured.Unstructured) string {
	s, err := statusOf(resource)
	if err != nil {
		return err.Error()
	}
	for _, conditionType := range []xpv2.ConditionType{xpv2.TypeSynced, xpv2.TypeReady, xpv2.TypeUpToDate} {
		if condition := s.GetCondition(conditionType); condition.Status != corev1.ConditionTrue {
			return fmt.Sprintf("%s: %s is %s: %s: %s", id(resource), conditionType, condition.Status, condition.Reason, condition.Message)
		}
	}
	return ""
}

// awaitHealthy waits until each resource is healthy, and its latest spec and reconcile request
// have been reconciled with nothing left to wait for.
func (c *cluster) awaitHealthy(resources ...*unstructured.Unstructured) {
	c.Helper()
	for _, resource := range resources {
		err := wait.PollUntilContextTimeout(c.Context(), 100*time.Millisecond, healthTimeout, true, func(context.Context) (bool, error) {
			err := c.Reload(resource) //nolint:contextcheck // It uses the test's context, so the timeout cuts no read short.
			return c.unsettled(resource) == "", err
		})
		if err != nil {
			c.Fatalf("%s (%v)", c.unsettled(resource), err)
		}
	}
}

// unsettled says what awaitHealthy waits for, or returns "".
func (c *cluster) unsettled(resource *unstructured.Unstructured) string {
	c.Helper()
	s := c.status(resource)
	synced := s.GetCondition(xpv2.TypeSynced)
	request, _ := meta.GetReconcileRequest(resource)
	if synced.ObservedGeneration != resource.GetGeneration() || s.LastHandledReconcileAt != request {
		return id(resource) + " has not been reconciled"
	}
	if synced.Reason != xpv2.ReasonReconcileSuccess {
		return fmt.Sprintf("%s: Synced is %s: %s: %s", id(resource), synced.Status, synced.Reason, synced.Message)
	}
	return unhealthy(resource)
}

// reconcileAll proves that the running provider has reconciled each resource, and found it healthy.
func (c *cluster) reconcileAll() {
	c.Helper()
	resources := c.resources()
	for _, resource := range resources {
		c.patch(resource, fmt.Sprintf("metadata: {annotations: {%s: request-%s}}", meta.AnnotationKeyReconcileRequestedAt, rand.Text()))
	}
	c.awaitHealthy(resources...)
}

// checkHealthyDuring fails the test if a resource is unhealthy at any time while step runs.
func (c *cluster) checkHealthyDuring(step func()) {
	c.Helper()
	var (
		watching sync.WaitGroup
		watches  []watch.Interface
		mu       sync.Mutex
		seen     = sets.New[string]()
	)
	defer func() {
		for _, w := range watches {
			w.Stop()
		}
		watching.Wait()
		for _, complaint := range sets.List(seen.Delete("")) {
			isUpkeep := strings.Contains(complaint, renewalField) || strings.Contains(complaint, readVersion)
			if !isUpkeep || !strings.Contains(complaint, ": UpToDate is False") {
				c.Errorf("during the upgrade, %s", complaint)
			}
		}
	}()
	for _, gvk := range c.kinds {
		w := c.watch(gvk)
		watches = append(watches, w)
		watching.Go(func() {
			for event := range w.ResultChan() {
				if resource, ok := event.Object.(*unstructured.Unstructured); ok {
					mu.Lock()
					seen.Insert(unhealthy(resource))
					mu.Unlock()
				}
			}
		})
	}
	step()
}

// watch resumes when the API server ends it, as it does when a CRD changes.
func (c *cluster) watch(gvk schema.GroupVersionKind) watch.Interface {
	c.Helper()
	list := listOf(gvk)
	c.Must(c.Client.List(c.Context(), list))
	w, err := toolswatch.NewRetryWatcherWithContext(c.Context(), list.GetResourceVersion(), &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return c.Client.Watch(ctx, listOf(gvk), &client.ListOptions{Raw: &options})
		},
	})
	c.Must(err)
	return w
}
