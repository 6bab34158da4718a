package install

import (
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
)

func TestProblem(t *testing.T) {
	const (
		two      = `kind: Deployment, spec: {replicas: 2}, `
		injector = `kind: MutatingWebhookConfiguration, webhooks: [{clientConfig: {service: {name: istiod}}}]`
	)
	for name, tc := range map[string]struct {
		object, pods, says string
		remote             bool
	}{
		"Ready":          {object: two + `status: {replicas: 2, updatedReplicas: 2, readyReplicas: 2}`},
		"OldPodsRemain":  {object: two + `status: {replicas: 3, updatedReplicas: 2, readyReplicas: 3}`},
		"ScaledToZero":   {object: `kind: Deployment, spec: {replicas: 0}`},
		"OnlyOldPods":    {object: two + `status: {replicas: 4, updatedReplicas: 2, readyReplicas: 2}`, says: "has 0 of 2 up-to-date pods ready"},
		"Unobserved":     {object: `kind: Deployment, metadata: {generation: 2}, status: {observedGeneration: 1}`, says: "has a change that is yet to be rolled out"},
		"NoPods":         {object: two + `status: {conditions: [{type: ReplicaFailure, message: exceeded quota}]}`, says: "has 0 of 2 up-to-date pods ready: exceeded quota"},
		"NoNodes":        {object: `kind: DaemonSet`, says: "has no node to run on"},
		"DaemonSetRolls": {object: `kind: DaemonSet, status: {desiredNumberScheduled: 3, updatedNumberScheduled: 1, numberReady: 3}`, says: "has 1 of 3 up-to-date pods ready"},
		"OnDelete": {
			object: `kind: DaemonSet, spec: {updateStrategy: {type: OnDelete}}, status: {desiredNumberScheduled: 3, updatedNumberScheduled: 1, numberReady: 3}`,
			says:   "has 1 of 3 up-to-date pods ready; its strategy is OnDelete, so delete its old pods by hand",
		},
		"CRD":            {object: `kind: CustomResourceDefinition`, says: "is not established"},
		"NoBundle":       {object: injector, says: "has no caBundle from istiod"},
		"RemoteInjector": {object: injector, remote: true},
		"NewestStuckPod": {
			object: two + `status: {}`, says: "has 0 of 2 up-to-date pods ready: pod new is Unschedulable: no nodes", pods: `[
  {metadata: {name: old, creationTimestamp: "2026-01-01T00:00:00Z"}, status: {containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]}},
  {metadata: {name: new, creationTimestamp: "2026-01-02T00:00:00Z"}, status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no nodes}]}}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := &object{Object: parse("{" + tc.object + "}")}
			var pods []corev1.Pod
			check(t, "decoding", nil, yaml.Unmarshal([]byte(tc.pods), &pods))
			ref := RefOf(o)
			if tc.says != "" {
				tc.says = ref.String() + " " + tc.says
			}
			w := &LiveState{Objects: map[Ref]*object{ref: o}, Pods: map[Ref][]corev1.Pod{ref: pods}}
			check(t, "the problem", tc.says, w.problem(ref, !tc.remote))
		})
	}
}

func TestHealthWithTheNamespaceGone(t *testing.T) {
	c := newCluster()
	c.converge("a", small("a", older))
	maps.DeleteFunc(c.objects, func(ref Ref, _ *object) bool { return ref.Namespace != "" })
	check(t, "the state", v1alpha1.ComponentUnready, c.state("a").Health()[0].Status)
}

func TestDependents(t *testing.T) {
	c := newCluster()
	for name, component := range map[string]string{"istiod": componentPilot, "edge": "IngressGateways/edge", "ztunnel": componentZtunnel} {
		o := &object{Object: parse(`{kind: Deployment, metadata: {namespace: ns, name: ` + name + `, labels: {istio.io/rev: a}}, spec: {selector: {matchLabels: {app: ` + name + `}}}}`)}
		c.objects[RefOf(o)] = o
		c.do(Plan{Writes: []*Write{{Live: o, Record: Record{Object: RefOf(o).String(), Component: component, Holders: []Holder{{Mark: "id/platform/a"}}}}}})
	}
	for name, tc := range map[string]struct {
		pod  string
		want bool
	}{
		"Sidecar":             {`{annotations: {istio.io/rev: a}}`, true},
		"AnotherRevision":     {`{annotations: {istio.io/rev: b}}`, false},
		"Ambient":             {`{annotations: {ambient.istio.io/redirection: enabled}}`, true},
		"OwnGateway":          {`{namespace: ns, labels: {app: edge}, annotations: {istio.io/rev: a}}`, false},
		"SameLabelsElsewhere": {`{namespace: other, labels: {app: edge}, annotations: {istio.io/rev: a}}`, true},
		"Terminating":         {`{deletionTimestamp: "2026-01-01T00:00:00Z", annotations: {istio.io/rev: a}}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			pod := &metav1.ObjectMeta{}
			check(t, "decoding", nil, yaml.Unmarshal([]byte(tc.pod), pod))
			check(t, "attached", tc.want, c.state("a").Dependents()(pod))
		})
	}
	check(t, "whether one that holds nothing has dependents", false, c.state("b").Dependents() != nil)
}
