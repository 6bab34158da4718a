//go:build real

package searchoperators_test

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	syncInterval = 500 * time.Millisecond

	// unreleasedPatch ends each version whose image cannot be pulled.
	unreleasedPatch = ".99"
)

// startKubelet writes the status of pods and claims, as a kubelet and a volume driver would, until ctx ends.
// A read or a write that fails is tried again in the next round.
func startKubelet(ctx context.Context, cached client.Reader, c client.Client) error {
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		bindClaims(ctx, cached, c)
		startPods(ctx, cached, c)
	}, syncInterval)
	return c.Create(ctx, &storagev1.StorageClass{
		ObjectMeta:           metav1.ObjectMeta{Name: "standard", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner:          "example.test/none",
		AllowVolumeExpansion: new(true),
	})
}

func bindClaims(ctx context.Context, cached client.Reader, c client.Client) {
	claims := &corev1.PersistentVolumeClaimList{}
	_ = cached.List(ctx, claims)
	for _, claim := range claims.Items {
		if !equality.Semantic.DeepEqual(claim.Status.Capacity, claim.Spec.Resources.Requests) {
			claim.Status.Phase = corev1.ClaimBound
			claim.Status.Capacity = claim.Spec.Resources.Requests
			_ = c.Status().Update(ctx, &claim)
		}
	}
}

func startPods(ctx context.Context, cached client.Reader, c client.Client) {
	pods := &corev1.PodList{}
	_ = cached.List(ctx, pods)
	for _, pod := range pods.Items {
		if pod.Status.StartTime == nil {
			markStarted(&pod)
			_ = c.Status().Update(ctx, &pod)
		}
	}
}

func markStarted(pod *corev1.Pod) {
	now := metav1.Now()
	container := corev1.ContainerStatus{Name: pod.Spec.Containers[0].Name, Image: pod.Spec.Containers[0].Image}
	ready := corev1.ConditionFalse
	switch {
	case strings.HasSuffix(imageTag(pod), unreleasedPatch):
		container.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}
	case pod.Spec.RestartPolicy != corev1.RestartPolicyAlways:
		pod.Status.Phase = corev1.PodSucceeded
		container.State.Terminated = &corev1.ContainerStateTerminated{Reason: "Completed"}
	default:
		pod.Status.Phase = corev1.PodRunning
		container.State.Running = &corev1.ContainerStateRunning{StartedAt: now}
		container.Ready = true
		ready = corev1.ConditionTrue
	}
	pod.Status.StartTime = &now
	pod.Status.PodIP = loopback
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{container}
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.ContainersReady, Status: ready, LastTransitionTime: now},
		{Type: corev1.PodReady, Status: ready, LastTransitionTime: now},
	}
}

func imageTag(pod *corev1.Pod) string {
	_, tag, _ := strings.Cut(pod.Spec.Containers[0].Image, ":")
	return tag
}
