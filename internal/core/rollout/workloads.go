package rollout

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

var (
	replicaSet = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	inTemplate = []string{"spec", "template", "metadata", "annotations", v1alpha1.AnnotationRestartedAt}

	// restartFields has, for each kind that can roll, the field that takes the time of a restart.
	restartFields = map[schema.GroupKind][]string{
		{Group: "apps", Kind: "Deployment"}:     inTemplate,
		{Group: "apps", Kind: "StatefulSet"}:    inTemplate,
		{Group: "apps", Kind: "DaemonSet"}:      inTemplate,
		{Group: "argoproj.io", Kind: "Rollout"}: {"spec", "restartAt"},
	}
)

// A Workload is what controls some stale pods, or a bare pod itself.
type Workload struct {
	Kind, Name string
	// Pods counts those of the given pods that it controls.
	Pods int

	// object is nil unless it is of a kind that can roll, and exists.
	object *unstructured.Unstructured
}

func (w Workload) String() string { return w.Kind + " " + w.Name }

// Workloads returns those of some pods, sorted. With an error, it still names each pod's own controller.
func (c *Client) Workloads(ctx context.Context, namespace string, pods []Pod) ([]Workload, error) {
	byName := map[string]Workload{}
	followed := map[types.UID]Workload{}
	var firstErr error
	for _, pod := range pods {
		w := Workload{Kind: "Pod", Name: pod.name}
		if pod.controller != nil {
			if _, known := followed[pod.controller.UID]; !known {
				controller, err := c.follow(ctx, namespace, pod.controller)
				followed[pod.controller.UID] = controller
				firstErr = cmp.Or(firstErr, err)
			}
			w = followed[pod.controller.UID]
		}
		w.Pods = byName[w.String()].Pods + 1
		byName[w.String()] = w
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Workload) int { return strings.Compare(a.String(), b.String()) }), firstErr
}

// follow reads a pod's controller, or for a ReplicaSet, the controller of that.
func (c *Client) follow(ctx context.Context, namespace string, ref *metav1.OwnerReference) (Workload, error) {
	w := Workload{Kind: ref.Kind, Name: ref.Name}
	gvk := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	if restartFields[gvk.GroupKind()] == nil && gvk.GroupKind() != replicaSet {
		return w, nil
	}
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(gvk)
	err := c.reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, u)
	switch controller := metav1.GetControllerOf(u); {
	case client.IgnoreNotFound(err) != nil && !apimeta.IsNoMatchError(err):
		return w, explain(err, "read "+w.String())
	case u.GetUID() != ref.UID:
		// It is gone, and its pods are about to follow.
		return w, nil
	case gvk.GroupKind() != replicaSet:
		w.object = u
		return w, nil
	case controller != nil && controller.Kind != replicaSet.Kind:
		return c.follow(ctx, namespace, controller)
	default:
		return w, nil
	}
}

// Obstacle says why a restart does not replace all of the workload's pods, or returns "".
func (w Workload) Obstacle() string {
	if w.object == nil {
		return "cannot be restarted"
	}
	paused, _, _ := unstructured.NestedBool(w.object.Object, "spec", "paused")
	strategy, _, _ := unstructured.NestedString(w.object.Object, "spec", "updateStrategy", "type")
	partition, _, _ := unstructured.NestedInt64(w.object.Object, "spec", "updateStrategy", "rollingUpdate", "partition")
	switch {
	case paused && w.Kind == "Deployment":
		return "is paused"
	case strategy == "OnDelete":
		return "has the strategy OnDelete, so its pods must be deleted"
	case partition > 0:
		return "has a partition, below which its pods do not roll"
	default:
		return ""
	}
}

// NeedsRestart reports whether the workload can roll, and has not been restarted since a switch.
func (w Workload) NeedsRestart(to Switch) bool { return w.object != nil && !w.WasRestarted(to) }

// WasRestarted reports whether the workload has been restarted since a switch, for whichever Secret.
func (w Workload) WasRestarted(to Switch) bool {
	if w.object == nil {
		return false
	}
	value, _, _ := unstructured.NestedString(w.object.Object, restartFields[w.object.GroupVersionKind().GroupKind()]...)
	last, _ := time.Parse(time.RFC3339, value)
	return last.After(to.At)
}

// Restart rolls a workload that NeedsRestart. It fails with a conflict if that has changed since it was read,
// so two Secrets cannot both restart it. The field has a manager of its own, which server-side apply leaves alone.
func (c *Client) Restart(ctx context.Context, w Workload, now time.Time) error {
	restarted := w.object.DeepCopy()
	field := restartFields[restarted.GroupVersionKind().GroupKind()]
	err := unstructured.SetNestedField(restarted.Object, now.UTC().Format(time.RFC3339), field...)
	if err == nil {
		err = c.writer.Patch(ctx, restarted, client.MergeFromWithOptions(w.object, client.MergeFromWithOptimisticLock{}), client.FieldOwner(owner.FieldManager))
	}
	return explain(err, "restart "+w.String())
}
