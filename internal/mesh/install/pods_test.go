package install

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestNewestPodProblem(t *testing.T) {
	const (
		crashLoop = `containerStatuses: [{name: discovery, state: {waiting: {reason: CrashLoopBackOff, message: back-off 40s}}, lastState: {terminated: {exitCode: 255, reason: Error}}}]`
		probing   = `containerStatuses: [{name: discovery, state: {running: {}}}]`
		creating  = `containerStatuses: [{name: discovery, state: {waiting: {reason: ContainerCreating}}}]`
		evicted   = `phase: Failed, reason: Evicted, message: low on memory, containerStatuses: [{state: {terminated: {exitCode: 137}}}]`
		ready     = `phase: Running, containerStatuses: [{ready: true, state: {running: {}}, lastState: {terminated: {exitCode: 1}}}]`
	)
	for name, tc := range map[string]struct{ newest, older, want string }{
		"Ready":     {newest: ready},
		"CrashLoop": {newest: crashLoop, want: "pod new is restarting or in CrashLoopBackOff: container discovery exited with code 255 (Error); see its log"},
		"JustCrashed": {
			newest: `containerStatuses: [{name: discovery, state: {terminated: {exitCode: 1, message: "bad\nflag"}}}]`,
			want:   "pod new is restarting or in CrashLoopBackOff: container discovery exited with code 1: bad flag",
		},
		"OutOfMemory": {
			newest: `containerStatuses: [{name: discovery, state: {running: {}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}]`,
			want:   "pod new is restarting or in CrashLoopBackOff: container discovery exited with code 137 (OOMKilled); see its log",
		},
		"ImagePull": {
			newest: `containerStatuses: [{state: {waiting: {reason: ErrImagePull, message: not found}}}]`,
			want:   "pod new is in ErrImagePull: not found",
		},
		"ReadinessProbe": {newest: probing, want: "pod new is running, but container discovery has not passed its readiness probe; see its log"},
		"Creating":       {newest: creating, want: "pod new is in ContainerCreating: see its events"},
		"InitContainer": {
			newest: `initContainerStatuses: [{name: done, ready: true, state: {terminated: {exitCode: 0}}}, {name: certs, state: {running: {}}}], ` +
				`containerStatuses: [{state: {waiting: {reason: PodInitializing}}}]`,
			want: "pod new waits for its init container certs",
		},
		"ReadinessGate": {
			newest: `conditions: [{type: Ready, status: "False", reason: ReadinessGatesNotReady}]`,
			want:   "pod new is not ready: ReadinessGatesNotReady",
		},
		"Pending":               {newest: `phase: Pending`, want: "pod new is Pending"},
		"Evicted":               {newest: evicted, want: "pod new is Evicted: low on memory"},
		"StuckBeforeStarting":   {newest: creating, older: crashLoop, want: "pod old is restarting or in CrashLoopBackOff: container discovery exited with code 255 (Error); see its log"},
		"StartingBeforeEvicted": {newest: creating, older: evicted, want: "pod new is in ContainerCreating: see its events"},
	} {
		t.Run(name, func(t *testing.T) {
			var pods []corev1.Pod
			check(t, "decoding", nil, yaml.Unmarshal([]byte(`[
  {metadata: {name: old, creationTimestamp: "2026-01-01T00:00:00Z"}, status: {`+tc.older+`}},
  {metadata: {name: new, creationTimestamp: "2026-01-02T00:00:00Z"}, status: {`+tc.newest+`}}]`), &pods))
			check(t, "the problem", tc.want, newestPodProblem(pods))
		})
	}
}
