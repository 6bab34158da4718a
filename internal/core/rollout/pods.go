// Package rollout finds the pods that began with an older credential than their Secret holds,
// and restarts their workloads. It reads a namespace's pods only when asked, and watches none.
package rollout

import (
	"context"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	rbac    = "cluster/rbac-consumers.yaml"
	podPage = 250
	// listTimeout bounds a list, which no single reconcile may cancel for the others that wait for it.
	listTimeout = 30 * time.Second
)

// A Client reads pods and their workloads from the API server, and restarts those.
type Client struct {
	reader client.Reader
	writer client.Writer
	// lists lets the resources of a namespace that rotate together share a list.
	lists singleflight.Group
}

// New returns a Client. The reader must not be a cache, which would hold every pod of the cluster.
func New(reader client.Reader, writer client.Writer) *Client {
	return &Client{reader: reader, writer: writer}
}

// A Snapshot has the pods of a namespace that use any Secret.
type Snapshot struct {
	// At is when the list began.
	At   time.Time
	pods []Pod
}

// Pods lists a namespace's pods. now is the time by the controllers' clock.
func (c *Client) Pods(ctx context.Context, namespace string, now time.Time) (Snapshot, error) {
	shared, err, _ := c.lists.Do(namespace, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), listTimeout)
		defer cancel()
		pods, err := c.list(ctx, namespace, Summarize)
		return Snapshot{At: now, pods: pods}, err
	})
	snapshot, _ := shared.(Snapshot)
	return snapshot, err
}

// PodsBySecret lists the pods that use each Secret of a namespace, with those that read it again by themselves.
func (c *Client) PodsBySecret(ctx context.Context, namespace string) (map[string][]Pod, error) {
	pods, err := c.list(ctx, namespace, summarizeAny)
	bySecret := map[string][]Pod{}
	for _, pod := range pods {
		counted := map[string]bool{}
		for _, r := range pod.reads {
			if !counted[r.secret] {
				bySecret[r.secret] = append(bySecret[r.secret], pod)
			}
			counted[r.secret] = true
		}
	}
	return bySecret, err
}

func (c *Client) list(ctx context.Context, namespace string, summarize func(*corev1.Pod) (Pod, bool)) ([]Pod, error) {
	var pods []Pod
	for next := ""; ; {
		page := &corev1.PodList{}
		if err := c.reader.List(ctx, page, client.InNamespace(namespace), client.Limit(podPage), client.Continue(next)); err != nil {
			return nil, explain(err, "list pods")
		}
		for i := range page.Items {
			if pod, usesSecrets := summarize(&page.Items[i]); usesSecrets {
				pods = append(pods, pod)
			}
		}
		next = page.Continue
		if next == "" {
			return pods, nil
		}
	}
}

func explain(err error, action string) error {
	if kerrors.IsForbidden(err) {
		return fault.Invalidf("the provider may not %s, which consumers needs; apply %s, and look for an admission policy that refuses it", action, rbac)
	}
	return errors.Wrap(err, "cannot "+action)
}
