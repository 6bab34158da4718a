package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// newestPodProblem says why the newest stuck pod is not ready. If none is stuck, it describes
// the newest that is still starting.
func newestPodProblem(pods []corev1.Pod) string {
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	slices.SortFunc(pods, func(a, b corev1.Pod) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	// An evicted pod stays after it is replaced, so it comes last.
	for _, describe := range []func(*corev1.Pod) string{whyStuck, whyStarting, whyFailed} {
		for i := range pods {
			if why := describe(&pods[i]); why != "" {
				return "pod " + pods[i].Name + " " + why
			}
		}
	}
	return ""
}

// whyStuck describes what is unlikely to pass by itself.
func whyStuck(pod *corev1.Pod) string {
	if pod.Status.Phase == corev1.PodFailed {
		return ""
	}
	if slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Image == "auto" }) {
		return "was not injected, and is left on the image auto; delete it once istiod is ready"
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if why := containerFault(c); why != "" {
			return why
		}
	}
	if c := falseCondition(pod, corev1.PodScheduled); c != nil {
		return withDetail("is "+c.Reason, c.Message)
	}
	return ""
}

func containerFault(c corev1.ContainerStatus) string {
	waiting := cmp.Or(c.State.Waiting, &corev1.ContainerStateWaiting{})
	exit := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
	crashed := c.State.Terminated != nil && exit.ExitCode != 0
	backsOff := waiting.Reason == "CrashLoopBackOff" && exit != nil
	restarted := c.State.Waiting == nil && c.LastTerminationState.Terminated != nil && !c.Ready
	switch {
	case crashed, backsOff, restarted:
		// A crash loop cycles through these states, and each new text would be a status write.
		// The kubelet's own message names no cause, and changes with each delay.
		return "is restarting or in CrashLoopBackOff: " + describeExit(c.Name, exit)
	case waiting.Reason == "", waiting.Reason == "ContainerCreating", waiting.Reason == "PodInitializing":
		return ""
	default:
		return withDetail("is in "+waiting.Reason, waiting.Message)
	}
}

func describeExit(container string, exit *corev1.ContainerStateTerminated) string {
	summary := fmt.Sprintf("container %s exited with code %d", container, exit.ExitCode)
	if exit.Reason != "" {
		summary += " (" + exit.Reason + ")"
	}
	if exit.Message == "" {
		return summary + "; see its log"
	}
	return withDetail(summary, exit.Message)
}

// whyStarting describes the step of its start that a pod has not got past.
func whyStarting(pod *corev1.Pod) string {
	if pod.Status.Phase == corev1.PodFailed {
		return ""
	}
	for _, c := range pod.Status.InitContainerStatuses {
		if c.State.Running != nil && !c.Ready {
			return "waits for its init container " + c.Name
		}
	}
	for _, c := range pod.Status.ContainerStatuses {
		switch {
		case c.Ready:
		case c.State.Running != nil:
			return "is running, but container " + c.Name + " has not passed its readiness probe; see its log"
		case c.State.Waiting != nil && c.State.Waiting.Reason != "":
			return withDetail("is in "+c.State.Waiting.Reason, cmp.Or(c.State.Waiting.Message, "see its events"))
		}
	}
	// A readiness gate, or a node that has stopped reporting.
	if c := falseCondition(pod, corev1.PodReady); c != nil {
		return withDetail("is not ready", cmp.Or(c.Message, c.Reason))
	}
	if pod.Status.Phase == corev1.PodPending {
		return "is Pending"
	}
	return ""
}

func whyFailed(pod *corev1.Pod) string {
	if pod.Status.Phase != corev1.PodFailed {
		return ""
	}
	return withDetail("is "+cmp.Or(pod.Status.Reason, string(corev1.PodFailed)), pod.Status.Message)
}

func falseCondition(pod *corev1.Pod, conditionType corev1.PodConditionType) *corev1.PodCondition {
	for i, c := range pod.Status.Conditions {
		if c.Type == conditionType && c.Status == corev1.ConditionFalse {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}

// withDetail adds a detail, if there is one, on the same line.
func withDetail(summary, detail string) string {
	if detail == "" {
		return summary
	}
	return summary + ": " + strings.Join(strings.Fields(detail), " ")
}
