package rollout

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

const (
	// Margin allows for the write of the Secret, its way to the kubelet, and clocks that differ a little.
	Margin = time.Second
	// volumeLag is how long the kubelet may take to update a volume that is mounted already.
	volumeLag = 2 * time.Minute
	// startLag is how long a container may take to start, once the kubelet has read its environment.
	startLag = 10 * time.Second
)

// A Pod is what matters of a pod that uses Secrets.
type Pod struct {
	name string
	// controller is nil for a bare pod.
	controller *metav1.OwnerReference
	created    time.Time
	// restartedAt is from the pod template that it was made from.
	restartedAt time.Time
	reads       []read
}

// A read is one container's use of a Secret.
type read struct {
	secret   string
	inVolume bool
	// started is zero if the container has not.
	started time.Time
}

// Summarize returns false for a pod that uses no Secret, has finished, or reads its Secrets again by itself.
func Summarize(pod *corev1.Pod) (Pod, bool) {
	if strings.EqualFold(strings.TrimSpace(pod.Annotations[v1alpha1.AnnotationReloadsSecrets]), "true") {
		return Pod{}, false
	}
	return summarizeAny(pod)
}

// summarizeAny returns false for a pod that uses no Secret, or has finished.
func summarizeAny(pod *corev1.Pod) (Pod, bool) {
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return Pod{}, false
	}
	p := Pod{name: pod.Name, controller: metav1.GetControllerOf(pod), created: pod.CreationTimestamp.Time}
	p.restartedAt, _ = time.Parse(time.RFC3339, pod.Annotations[v1alpha1.AnnotationRestartedAt])

	started := startTimes(pod.Status)
	containers := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	for _, c := range pod.Spec.EphemeralContainers {
		containers = append(containers, corev1.Container(c.EphemeralContainerCommon))
	}
	for _, c := range containers {
		for _, secret := range secretsInEnvironment(c) {
			p.reads = append(p.reads, read{secret: secret, started: started[c.Name]})
		}
	}
	for _, volume := range pod.Spec.Volumes {
		for _, secret := range secretsIn(volume) {
			p.reads = append(p.reads, read{secret: secret, inVolume: true, started: firstToMount(volume.Name, containers, started)})
		}
	}
	return p, len(p.reads) > 0
}

// startTimes returns when each container last started.
func startTimes(status corev1.PodStatus) map[string]time.Time {
	started := map[string]time.Time{}
	for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses, status.EphemeralContainerStatuses) {
		switch {
		case c.State.Running != nil:
			started[c.Name] = c.State.Running.StartedAt.Time
		case c.State.Terminated != nil:
			// An init container may have handed the credential on.
			started[c.Name] = c.State.Terminated.StartedAt.Time
		case c.LastTerminationState.Terminated != nil:
			started[c.Name] = c.LastTerminationState.Terminated.StartedAt.Time
		}
	}
	return started
}

func secretsInEnvironment(c corev1.Container) []string {
	var secrets []string
	for _, source := range c.EnvFrom {
		if source.SecretRef != nil {
			secrets = append(secrets, source.SecretRef.Name)
		}
	}
	for _, variable := range c.Env {
		if variable.ValueFrom != nil && variable.ValueFrom.SecretKeyRef != nil {
			secrets = append(secrets, variable.ValueFrom.SecretKeyRef.Name)
		}
	}
	return secrets
}

func secretsIn(volume corev1.Volume) []string {
	var secrets []string
	if volume.Secret != nil {
		secrets = append(secrets, volume.Secret.SecretName)
	}
	if volume.Projected != nil {
		for _, source := range volume.Projected.Sources {
			if source.Secret != nil {
				secrets = append(secrets, source.Secret.Name)
			}
		}
	}
	return secrets
}

// firstToMount returns the earliest start of the containers that mount a volume, or the zero time if none has started.
func firstToMount(volume string, containers []corev1.Container, started map[string]time.Time) time.Time {
	var first time.Time
	for _, c := range containers {
		mounts := slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume })
		if at := started[c.Name]; mounts && !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// A Switch is when a Secret got its present credential.
type Switch struct {
	Secret string
	At     time.Time
	// First says that the Secret did not exist just before, so that no pod can have been about to read another.
	First bool
}

// Settled returns the time from which a list of pods has all that are stale.
func (s Switch) Settled() time.Time { return s.At.Add(Margin) }

// Stale returns the pods that began before a switch.
func (s Snapshot) Stale(to Switch) []Pod {
	var stale []Pod
	for _, pod := range s.pods {
		if began, reads := pod.began(to); reads && !began.After(to.Settled()) && !pod.restartedAt.After(to.At) {
			stale = append(stale, pod)
		}
	}
	return stale
}

// began returns the earliest time at which the pod can have read the Secret. It
// returns false if the pod has not read the Secret, and cannot have got an older one to read.
func (p Pod) began(to Switch) (first time.Time, reads bool) {
	for _, r := range p.reads {
		at := r.started
		switch {
		case r.secret != to.Secret:
			continue
		case to.First && !at.Before(to.At.Truncate(time.Second)), to.First && at.IsZero():
			// It has waited for the Secret.
			continue
		case r.inVolume && !to.First:
			at = at.Add(-volumeLag)
		case p.created.Before(to.At.Truncate(time.Second)) && !to.First:
			at = at.Add(-startLag)
		}
		if at.Before(p.created) {
			at = p.created
		}
		if !reads || at.Before(first) {
			first = at
			reads = true
		}
	}
	return first, reads
}
