package meshsim

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// nodes is how many pods a DaemonSet has.
const nodes = 1

// podCounts has the numbers for a workload's status.
type podCounts struct {
	all, updated, ready int32
	// createErr is why a pod could not be created.
	createErr error
}

func (c *Cluster) runWorkloads(ctx context.Context, s *snapshot) error {
	var errs []error
	owners := sets.New[types.UID]()
	for i := range s.deployments.Items {
		d := &s.deployments.Items[i]
		owners.Insert(d.UID)
		t, err := c.roll(ctx, s, d, "Deployment", &d.Spec.Template, *d.Spec.Replicas)
		status := appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: t.all, UpdatedReplicas: t.updated, ReadyReplicas: t.ready, AvailableReplicas: t.ready}
		if t.createErr != nil {
			status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Reason: "FailedCreate", Message: t.createErr.Error()}}
		}
		errs = append(errs, err, t.createErr, setStatus(ctx, c, controllerManager, d, &d.Status, status))
	}
	for i := range s.daemonSets.Items {
		d := &s.daemonSets.Items[i]
		owners.Insert(d.UID)
		t, err := c.roll(ctx, s, d, "DaemonSet", &d.Spec.Template, nodes)
		errs = append(errs, err, t.createErr, setStatus(ctx, c, controllerManager, d, &d.Status, appsv1.DaemonSetStatus{
			ObservedGeneration: d.Generation, DesiredNumberScheduled: nodes, CurrentNumberScheduled: t.all,
			UpdatedNumberScheduled: t.updated, NumberReady: t.ready, NumberAvailable: t.ready,
		}))
	}
	// Not every sandbox has a garbage collector.
	for i := range s.pods.Items {
		if ref := metav1.GetControllerOf(&s.pods.Items[i]); ref != nil && !owners.Has(ref.UID) {
			errs = append(errs, client.IgnoreNotFound(c.client.Delete(ctx, &s.pods.Items[i])))
		}
	}
	return errors.Join(errs...)
}

func setStatus[S any](ctx context.Context, c *Cluster, manager string, o client.Object, field *S, status S) error {
	if equality.Semantic.DeepEqual(*field, status) {
		return nil
	}
	*field = status
	return c.client.Status().Update(ctx, o, client.FieldOwner(manager))
}

// roll replaces a workload's pods when its template changes. A Deployment keeps its old
// pods until the new are ready, and a DaemonSet does not.
func (c *Cluster) roll(ctx context.Context, s *snapshot, o client.Object, kind string, template *corev1.PodTemplateSpec, replicas int32) (podCounts, error) {
	encoded, err := json.Marshal(template)
	if err != nil {
		return podCounts{}, err
	}
	sum := sha256.Sum256(append(encoded, o.GetUID()...))
	missing := sets.New[string]()
	for i := range replicas {
		missing.Insert(fmt.Sprintf("%s-%x-%d", o.GetName(), sum[:4], i))
	}
	var t podCounts
	var surplus []*corev1.Pod
	for i := range s.pods.Items {
		switch pod := &s.pods.Items[i]; {
		case !metav1.IsControlledBy(pod, o):
		case missing.Has(pod.Name):
			missing.Delete(pod.Name)
			t.updated++
			t.add(pod)
		default:
			surplus = append(surplus, pod)
		}
	}
	rolled := t.ready == replicas || kind == "DaemonSet"
	for _, pod := range surplus {
		if rolled {
			err = errors.Join(err, client.IgnoreNotFound(c.client.Delete(ctx, pod)))
		} else {
			t.add(pod)
		}
	}
	for _, name := range sets.List(missing) {
		pod := &corev1.Pod{ObjectMeta: *template.ObjectMeta.DeepCopy(), Spec: *template.Spec.DeepCopy()}
		pod.Namespace, pod.Name = o.GetNamespace(), name
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(o, appsv1.SchemeGroupVersion.WithKind(kind))}
		t.createErr = client.IgnoreAlreadyExists(c.client.Create(ctx, pod))
		if t.createErr != nil {
			break
		}
	}
	return t, err
}

func (t *podCounts) add(pod *corev1.Pod) {
	t.all++
	if isReady(pod) {
		t.ready++
	}
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue })
}

// runPods does the kubelet's work.
func (c *Cluster) runPods(ctx context.Context, s *snapshot) error {
	var errs []error
	starting := map[client.ObjectKey]time.Time{}
	for i := range s.pods.Items {
		pod := &s.pods.Items[i]
		runByCaller := c.realIstiod && isIstiod(pod)
		if runByCaller || isReady(pod) || metav1.GetControllerOf(pod) == nil {
			continue
		}
		key := client.ObjectKeyFromObject(pod)
		main := pod.Spec.Containers[0]
		since, known := c.starting[key]
		if !known {
			since = time.Now()
		}
		status := *pod.Status.DeepCopy()
		container := corev1.ContainerStatus{Name: main.Name, Image: main.Image}
		switch revision := pod.Annotations[labelRevision]; {
		case !c.canPull(main.Image):
			container.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: fmt.Sprintf("Back-off pulling image %q", main.Image)}
		case time.Since(since) < c.startTime:
			starting[key] = since
			continue
		case main.Name == "istio-proxy" && revision != "" && s.istiod(revision) == nil:
			// A proxy is not ready until it has its config.
			container.State.Running = &corev1.ContainerStateRunning{}
		default:
			container.State.Running = &corev1.ContainerStateRunning{}
			container.Ready = true
			status.Phase = corev1.PodRunning
			status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		}
		status.ContainerStatuses = []corev1.ContainerStatus{container}
		errs = append(errs, setStatus(ctx, c, "kubelet", pod, &pod.Status, status))
	}
	c.starting = starting
	return errors.Join(errs...)
}

// autoscale keeps each Deployment within its HPA's bounds. There is no load.
func (c *Cluster) autoscale(ctx context.Context, s *snapshot) error {
	var errs []error
	for _, hpa := range s.autoscalers.Items {
		for i := range s.deployments.Items {
			d := &s.deployments.Items[i]
			want := min(max(*d.Spec.Replicas, *hpa.Spec.MinReplicas), hpa.Spec.MaxReplicas)
			isTarget := d.Namespace == hpa.Namespace && d.Name == hpa.Spec.ScaleTargetRef.Name
			if !isTarget || want == *d.Spec.Replicas || *d.Spec.Replicas == 0 {
				continue
			}
			scale := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{ResourceVersion: d.ResourceVersion}, Spec: autoscalingv1.ScaleSpec{Replicas: want}}
			errs = append(errs, c.client.SubResource("scale").Update(ctx, d.DeepCopy(), client.WithSubResourceBody(scale), client.FieldOwner(controllerManager)))
		}
	}
	return errors.Join(errs...)
}

// provisionLoadBalancers gives each load balancer a hostname, which changes if its Service is recreated.
func (c *Cluster) provisionLoadBalancers(ctx context.Context, s *snapshot) error {
	var errs []error
	for i := range s.services.Items {
		if service := &s.services.Items[i]; service.Spec.Type == corev1.ServiceTypeLoadBalancer {
			id, _, _ := strings.Cut(string(service.UID), "-")
			status := corev1.LoadBalancerStatus{Ingress: []corev1.LoadBalancerIngress{{Hostname: "lb-" + id + ".invalid"}}}
			errs = append(errs, setStatus(ctx, c, "cloud-controller-manager", service, &service.Status.LoadBalancer, status))
		}
	}
	return errors.Join(errs...)
}
