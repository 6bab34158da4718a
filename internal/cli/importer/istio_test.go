package importer

import "testing"

const fullIstio = `apiVersion: install.istio.io/v1alpha1
kind: IstioOperator
metadata: {name: mesh, namespace: istio-system, annotations: {install.istio.io/ignoreReconcile: "true"}}
spec:
  revision: canary
  defaultRevision: true
  tag: 1.29.6-distroless
  meshConfig: {accessLogFile: /dev/stdout}
  values: {global: {istioNamespace: mesh}, pilot: {resources: null}}
`

func TestIstio(t *testing.T) {
	const name = "metadata.annotations[crossplane.io/external-name]"
	pinned := Options{IstioVersion: "1.30.3"}
	spec := func(fields string) string { return "kind: IstioOperator\nspec: {" + fields + "}" }
	checkAll(t, map[string]conversion{
		"Everything": {
			file: fullIstio, options: Options{Namespace: "platform"}, made: list("ControlPlane platform/mesh"),
			fields: fields{
				"metadata.annotations": `{crossplane.io/external-name: mesh/canary, crossplane.io/paused: "true"}`,
				"spec.forProvider": `{version: 1.29.6, defaultRevision: true, istioOperator: {revision: canary, tag: 1.29.6-distroless,
					meshConfig: {accessLogFile: /dev/stdout}, values: {global: {istioNamespace: mesh}, pilot: {resources: null}}}}`,
			},
			steps: list("rbac-mesh.yaml", "scale deployment istio-operator", "-n istio-system patch istiooperators.install.istio.io mesh", "delete istiooperators.install.istio.io mesh --cascade=orphan"),
		},
		"NoNameOrVersion": {
			file: "spec: {profile: demo}", made: list("ControlPlane default/my-mesh"), warnings: list("--istio-version"),
			fields: fields{name: "istio-system/default", "spec.forProvider.version": "1.30.3"},
		},
		"RevisionsOperator": {
			file: fullIstio, steps: list("pods are gone", "scale deployment istio-operator --replicas 0", "scale deployment istio-operator-canary --replicas 0",
				"patch istiooperators", "do NOT go on", "get istiooperators.install.istio.io mesh -o custom-columns=NAME:.metadata.name,FINALIZERS:", "delete istiooperators"),
		},
		"NoSpec":         {file: "kind: IstioOperator", options: pinned, fields: fields{"spec.forProvider": "{version: 1.30.3}"}},
		"InstalledState": {file: "kind: IstioOperator\nmetadata: {name: installed-state-1-20}", made: list(), notes: list("istioctl's record")},
		"OldTag":         {file: spec("tag: 1.20"), warnings: list("no tag of Istio 1.24", "keeps the images at 1.20 under"), fields: fields{"spec.forProvider.istioOperator.tag": `"1.20"`}},
		"ValuesWin":      {file: spec("revision: a, values: {revision: 2}"), options: pinned, fields: fields{name: "istio-system/2"}},
		"Namespace": {
			file: spec("namespace: mesh"), options: pinned, warnings: list("is repeated as values.global.istioNamespace"),
			fields: fields{name: "mesh/default", "spec.forProvider.istioOperator.values": "{global: {istioNamespace: mesh}}"},
		},
		"GatewaysNamespace":   {file: spec("namespace: edge, profile: empty"), options: pinned, warnings: list("give each component"), fields: fields{name: "istio-system/default"}},
		"OnlyACustomGateway":  {file: spec("components: {ingressGateways: [{name: edge}]}"), options: pinned, warnings: list("also ran istio-ingressgateway")},
		"DemosEgress":         {file: spec("profile: demo, components: {egressGateways: [{name: out}]}"), options: pinned, warnings: list("also ran istio-egressgateway")},
		"BothGateways":        {file: spec("components: {ingressGateways: [{name: edge}, {name: istio-ingressgateway}]}"), options: pinned},
		"ProfileHasNoGateway": {file: spec("profile: minimal, components: {ingressGateways: [{name: edge}]}"), options: pinned},
		"WasOff":              {file: spec("components: {egressGateways: [{name: istio-egressgateway}]}"), options: pinned, warnings: list("it is now on")},
		"Ports":               {file: spec("values: {gateways: {istio-ingressgateway: {ports: [{port: 1}]}}}"), options: pinned, warnings: list("list every port")},
		"DemosProviders":      {file: spec("profile: demo, meshConfig: {extensionProviders: [{name: x, prometheus: {}}]}"), options: pinned, warnings: list("extensionProviders")},
		"SpecIsAList":         {file: "kind: IstioOperator\nspec: [a]", err: list("yaml:2:", "spec: must be a map")},
	})
}
