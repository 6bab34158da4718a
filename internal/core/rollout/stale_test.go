package rollout

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func TestStale(t *testing.T) {
	const (
		envFrom   = "spec: {containers: [{name: c, envFrom: [{secretRef: {name: app}}]}]}"
		oneKey    = "spec: {containers: [{name: c, env: [{name: A, valueFrom: {secretKeyRef: {name: app, key: a}}}]}]}"
		inInit    = "spec: {initContainers: [{name: c, envFrom: [{secretRef: {name: app}}]}]}"
		mounted   = "spec: {containers: [{name: c, volumeMounts: [{name: v}]}], volumes: [{name: v, secret: {secretName: app}}]}"
		projected = "spec: {containers: [{name: c, volumeMounts: [{name: v}]}], volumes: [{name: v, projected: {sources: [{secret: {name: app}}]}}]}"
		never     = 1 << 20
	)
	switched := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, tc := range map[string]struct {
		manifest string
		// These count seconds from the switch.
		created, started int
		first, stale     bool
	}{
		"Environment":          {manifest: envFrom, created: -60, started: -50, stale: true},
		"OneKey":               {manifest: oneKey, created: -60, started: -50, stale: true},
		"InitContainer":        {manifest: inInit, created: -60, started: -50, stale: true},
		"Volume":               {manifest: mounted, created: -60, started: -50, stale: true},
		"ProjectedVolume":      {manifest: projected, created: -60, started: -50, stale: true},
		"AnotherSecret":        {manifest: "spec: {containers: [{name: c, envFrom: [{secretRef: {name: other}}]}]}", created: -60, started: -50},
		"Finished":             {manifest: envFrom + "\nstatus: {phase: Succeeded}", created: -60, started: -50},
		"Reloads":              {manifest: envFrom + "\nmetadata: {annotations: {appstack.crossplane.io/reloads-secrets: 'True'}}", created: -60, started: -50},
		"New":                  {manifest: envFrom, created: 2, started: 3},
		"StartingAtTheSwitch":  {manifest: envFrom, created: -3, started: 4, stale: true},
		"NotStartedYet":        {manifest: envFrom, created: -3, started: never, stale: true},
		"ContainerRestarted":   {manifest: envFrom, created: -600, started: 60},
		"VolumeMayLag":         {manifest: mounted, created: -600, started: 60, stale: true},
		"FromARestart":         {manifest: envFrom + "\nmetadata: {annotations: {appstack.crossplane.io/restarted-at: '2030-01-01T00:00:10Z'}}", created: -5, started: -5},
		"WaitsForTheFirst":     {manifest: envFrom, created: -60, started: never, first: true},
		"HasWaitedForTheFirst": {manifest: mounted, created: -60, started: 0, first: true},
		"RanBeforeTheFirst":    {manifest: envFrom, created: -60, started: -50, first: true, stale: true},
	} {
		pod := &corev1.Pod{}
		if err := yaml.UnmarshalStrict([]byte(tc.manifest), pod); err != nil {
			t.Fatal(err)
		}
		at := func(seconds int) metav1.Time {
			return metav1.NewTime(switched.Add(time.Duration(seconds) * time.Second))
		}
		pod.CreationTimestamp = at(tc.created)
		if tc.started != never {
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "c", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: at(tc.started)}}}}
		}
		summary, _ := Summarize(pod)
		if stale := (Snapshot{pods: []Pod{summary}}).Stale(Switch{Secret: "app", At: switched, First: tc.first}); (len(stale) > 0) != tc.stale {
			t.Errorf("%s: want stale to be %t, got %+v", name, tc.stale, stale)
		}
	}
}
