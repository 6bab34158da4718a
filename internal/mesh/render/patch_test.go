package render_test

import "testing"

func pilotWith(k8s string) input { return input{spec: "components: {pilot: {k8s: " + k8s + "}}"} }

func TestKubernetesSettings(t *testing.T) {
	const (
		pod       = "Deployment/istiod pod "
		container = pod + "containers discovery "
		budget    = "PodDisruptionBudget/istiod spec "
		twoPods   = "components: {pilot: {k8s: {hpaSpec: {minReplicas: 2}, podDisruptionBudget: {maxUnavailable: 1}}}}"
	)
	runCases(t, map[string]renderCase{
		"Pod": {
			input: pilotWith(`{affinity: {podAffinity: {}}, nodeSelector: {a: b}, priorityClassName: p, securityContext: {fsGroup: 1},
				tolerations: [{key: k}], podAnnotations: {a.b/c: d}}`),
			want: map[string]string{
				pod + "affinity": "{podAffinity: {}}", pod + "nodeSelector": "{a: b}", pod + "priorityClassName": "p", pod + "securityContext": "{fsGroup: 1}",
				pod + "tolerations": "[{key: k}]", "Deployment/istiod spec template metadata annotations a.b/c": "d",
			},
		},
		"Container": {
			input: pilotWith("{env: [{name: REVISION, value: r}], imagePullPolicy: Never, readinessProbe: {periodSeconds: 9}, resources: {requests: {cpu: 2}}}"),
			want: map[string]string{
				container + "env REVISION value": "r", container + "env CLUSTER_ID value": "Kubernetes", container + "imagePullPolicy": "Never",
				container + "readinessProbe periodSeconds": "9", container + "resources": "{requests: {cpu: 2, memory: 2048Mi}}",
			},
		},
		"Volumes": {
			input: pilotWith("{volumes: [{name: v, emptyDir: {}}], volumeMounts: [{name: v, mountPath: /v}]}"),
			want:  map[string]string{pod + "volumes v": "{name: v, emptyDir: {}}", pod + "volumes cacerts name": "cacerts", container + "volumeMounts v mountPath": "/v"},
		},
		"OneSource": {
			input: pilotWith(`{volumes: [{name: cacerts, configMap: {name: x}}], readinessProbe: {tcpSocket: {port: 1}},
				env: [{name: POD_NAME, value: p}, {name: REVISION, valueFrom: {fieldRef: {fieldPath: f}}}]}`),
			want: map[string]string{
				pod + "volumes cacerts": "{name: cacerts, configMap: {name: x}}", container + "env POD_NAME": "{name: POD_NAME, value: p}",
				container + "env REVISION":           "{name: REVISION, valueFrom: {fieldRef: {fieldPath: f}}}",
				container + "readinessProbe httpGet": "", container + "readinessProbe tcpSocket": "{port: 1}",
			},
		},
		"Null":         {input: pilotWith("{env: ~, service: ~, resources: ~}"), want: map[string]string{container + "env CLUSTER_ID value": "Kubernetes", container + "resources": ""}},
		"ZeroReplicas": {input: pilotWith("{replicaCount: 0}"), want: map[string]string{"Deployment/istiod spec replicas": "0"}},
		"Recreate":     {input: pilotWith("{strategy: {type: Recreate}}"), want: map[string]string{"Deployment/istiod spec strategy": "{type: Recreate}"}},
		"IstiodsPortsMerge": {
			input: pilotWith("{service: {ports: [{port: 443, nodePort: 30443}]}, serviceAnnotations: {a: b}}"),
			want: map[string]string{
				"Service/istiod spec ports https-webhook nodePort": "30443", "Service/istiod spec ports grpc-xds port": "15010", "Service/istiod metadata annotations": "{a: b}",
			},
		},
		"TCPAndUDPShareAPort": {
			input: input{spec: "components: {ingressGateways: [{name: g, k8s: {service: {ports: [{name: t, port: 5353, protocol: TCP}, {name: u, port: 5353, protocol: UDP}]}}}]}"},
			want:  map[string]string{"Service/g spec ports": "[{name: t, port: 5353, targetPort: 0, protocol: TCP}, {name: u, port: 5353, targetPort: 0, protocol: UDP}]"},
		},
		"OneBoundOfABudget": {
			input: input{spec: "{values: {pilot: {autoscaleMin: 2}}, " + twoPods + "}"},
			want:  map[string]string{budget + "maxUnavailable": "1", budget + "minAvailable": ""},
		},
		"NoBudgetBefore131": {
			input: input{spec: twoPods}, want: map[string]string{budget: ""},
			warnings: []string{"components.pilot.k8s.podDisruptionBudget: has no effect, since there is no PodDisruptionBudget istiod; the chart makes one only when autoscaleMin"},
		},
		"BudgetFrom131": {input: input{spec: twoPods, version: "1.31.0-rc.0"}, want: map[string]string{budget + "maxUnavailable": "1"}},
		"NoSuchObject": {
			input:    input{spec: "components: {base: {k8s: {env: []}}, cni: {k8s: {replicaCount: 2}}}"},
			want:     map[string]string{"DaemonSet/istio-cni-node spec replicas": ""},
			warnings: []string{"components.cni.k8s.replicaCount: has no effect, since cni has no Deployment", "components.base.k8s.env: has no effect"},
		},
	})
}

func TestOverlays(t *testing.T) {
	runCases(t, map[string]renderCase{
		"AfterSettingsAndInOrder": {
			input: pilotWith(`{env: [{name: A, value: a}], overlays: [
				{kind: Deployment, name: istiod, patches: [{path: "spec.template.spec.containers.[name:discovery].env.[name:A].name", value: B}]},
				{apiVersion: any/v9, kind: Deployment, name: istiod, patches: [{path: "spec.template.spec.containers[0].env[name:B].value", value: b}]}]}`),
			want: map[string]string{"Deployment/istiod pod containers discovery env B value": "b"},
		},
		"Base": {
			input: input{spec: `components: {base: {k8s: {overlays: [{kind: ServiceAccount, name: istio-reader-service-account, patches: [{path: 'metadata.labels.a\.b/c', value: d}]}]}}}`},
			want:  map[string]string{"ServiceAccount/istio-reader-service-account metadata labels a.b/c": "d"},
		},
		// https://github.com/istio/istio/issues/39835
		"NameWithoutTheRevision": {
			input: input{spec: `{revision: canary, components: {pilot: {k8s: {overlays: [
				{kind: Deployment, name: istiod, patches: [{path: "spec.template.spec.volumes[name:cacerts]", value: {name: cacerts, emptyDir: {}}}]},
				{kind: ClusterRole, name: istiod-clusterrole-istio-system, patches: [{path: rules}]}]}}}}`},
			want: map[string]string{
				"Deployment/istiod-canary pod volumes cacerts":             "{name: cacerts, emptyDir: {}}",
				"ClusterRole/istiod-clusterrole-canary-istio-system rules": "",
			},
		},
		"EveryMissIsReported": {
			input: pilotWith(`{overlays: [{kind: Deployment, name: pilot}, {kind: Job, name: istiod},
				{kind: Deployment, name: istiod, patches: [{path: "spec.template.spec.containers[name:proxy].image", value: x}, {path: spec.paused, value: true}]}]}`),
			want: map[string]string{"Deployment/istiod spec paused": "true"},
			warnings: []string{
				`components.pilot.k8s.overlays[0]: matches nothing, since there is no Deployment "pilot"; the component's are named istiod`,
				`components.pilot.k8s.overlays[1]: matches nothing, since there is no Job "istiod"; the component's kinds are ServiceAccount, ClusterRole,`,
				"components.pilot.k8s.overlays[2].patches[0]: changes nothing in Deployment istiod: [name:proxy] matches no item of the list, whose names are discovery",
			},
		},
	})
}
