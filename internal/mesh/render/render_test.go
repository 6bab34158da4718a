package render_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

const (
	istiodImage  = "Deployment/istiod pod containers discovery image"
	ingressImage = "Deployment/istio-ingressgateway pod containers istio-proxy image"
	cniImage     = "DaemonSet/istio-cni-node pod containers install-cni image"
	ztunnelImage = "DaemonSet/ztunnel pod containers istio-proxy image"
	validator    = "ValidatingWebhookConfiguration/istiod-default-validator"
	validatorTo  = validator + " webhooks validation.istio.io clientConfig service name"
	defaultTag   = "MutatingWebhookConfiguration/istio-revision-tag-default"
	injectorCNI  = "ConfigMap/istio-sidecar-injector data values pilot cni enabled"
)

var gke = render.Cluster{Version: "v1.34.1-gke.100"}

func TestComponents(t *testing.T) {
	const core = "0 Base istio-system, 1 Pilot istio-system"
	const ingress = ", 2 IngressGateways istio-ingressgateway istio-system"
	cases := map[string]struct {
		input
		want string
	}{
		"Omitted":          {input{}, core + ingress},
		"Minimal":          {input{spec: "profile: minimal"}, core},
		"Empty":            {input{spec: "profile: empty"}, ""},
		"Remote":           {input{spec: "profile: remote"}, core},
		"Stable":           {input{spec: "profile: stable"}, core + ingress},
		"Preview":          {input{spec: "profile: preview"}, core + ingress},
		"Demo":             {input{spec: "profile: demo"}, core + ingress + ", 2 EgressGateways istio-egressgateway istio-system"},
		"Ambient":          {input{spec: "profile: ambient"}, core + ", 1 Cni istio-system, 2 Ztunnel istio-system"},
		"OpenShift":        {input{spec: "profile: openshift"}, core + ", 1 Cni kube-system" + ingress},
		"OpenShiftAmbient": {input{spec: "profile: openshift-ambient"}, core + ", 1 Cni kube-system, 2 Ztunnel kube-system"},
		"GKEMovesTheCNI":   {input{spec: "profile: ambient", cluster: gke}, core + ", 1 Cni kube-system, 2 Ztunnel istio-system"},
		"GKEAddsNoCNI":     {input{spec: "profile: minimal", cluster: gke}, core},
		"EntryIsEnabled":   {input{spec: "{profile: minimal, components: {cni: {namespace: net}, istiodRemote: {enabled: true}}}"}, core + ", 1 Cni net"},
		"EmptyHeadings":    {input{spec: "{hub: ~, meshConfig: ~, components: {pilot: ~}, values: {global: ~, pilot: ~}}"}, core + ingress},
		"IstioNamespace":   {input{spec: "{profile: minimal, values: {global: {istioNamespace: mesh}}}"}, "0 Base mesh, 1 Pilot mesh"},
		"ListReplaces": {
			input{spec: "components: {ingressGateways: [{name: a}, {name: a, namespace: edge}, {name: b, enabled: false}]}"},
			core + ", 2 IngressGateways a istio-system, 2 IngressGateways a edge",
		},
		"ValuesEnableEveryGateway": {
			input{spec: "{profile: empty, components: {egressGateways: [{name: a, enabled: false}]}, values: {gateways: {istio-egressgateway: {enabled: true}}}}"},
			"2 EgressGateways a istio-system",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var got []string
			for _, c := range tc.mustRender(t).Components {
				got = append(got, strings.Join(strings.Fields(fmt.Sprint(c.Stage, " ", c.Label, " ", c.Gateway, " ", c.Namespace)), " "))
				if len(c.Objects) == 0 {
					t.Errorf("%s has no objects", c.Label)
				}
			}
			if diff := cmp.Diff(tc.want, strings.Join(got, ", ")); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}

func TestValues(t *testing.T) {
	runCases(t, map[string]renderCase{
		"OurHubAndTheReleasesTag": {
			input: input{spec: "{profile: ambient, components: {ingressGateways: [{name: istio-ingressgateway}]}}"},
			want: map[string]string{
				istiodImage: "docker.io/istio/pilot:1.30.3-distroless", ingressImage: "docker.io/istio/proxyv2:1.30.3-distroless",
				cniImage: "docker.io/istio/install-cni:1.30.3-distroless", ztunnelImage: "docker.io/istio/ztunnel:1.30.3-distroless",
				injectorCNI: "true",
			},
		},
		"NumericTag":       {input: input{spec: "{hub: 'h.example:5000/a', tag: 20260101}"}, want: map[string]string{istiodImage: "h.example:5000/a/pilot:20260101"}},
		"ValuesBeatFields": {input: input{spec: "{hub: a, tag: b, values: {global: {hub: c, tag: 1.5}}}"}, want: map[string]string{istiodImage: "c/pilot:1.5"}},
		"ComponentImages": {
			input: input{spec: `{hub: h, tag: t, components: {pilot: {hub: p, tag: 1}, cni: {hub: c, tag: 2}, ztunnel: {hub: z, tag: 3},
				ingressGateways: [{name: istio-ingressgateway, hub: g, tag: 4}]}}`},
			want:     map[string]string{istiodImage: "p/pilot:1", cniImage: "c/install-cni:2", ztunnelImage: "z/ztunnel:3", ingressImage: "h/proxyv2:4", injectorCNI: "false"},
			warnings: []string{"components.ingressGateways[0].hub: is ignored"},
		},
		"MeshConfigBeatsValues": {
			input: input{spec: "{meshConfig: {trustDomain: a}, values: {meshConfig: {trustDomain: b, accessLogFile: f}}}"},
			want:  map[string]string{"ConfigMap/istio data mesh trustDomain": "a", "ConfigMap/istio data mesh accessLogFile": "f"},
		},
		"UnvalidatedComesLast": {
			input: input{spec: "{values: {pilot: {image: a}}, unvalidatedValues: {pilot: {image: b}, mine: 1}}"},
			want:  map[string]string{istiodImage: "docker.io/istio/b:1.30.3"},
		},
		"CNIInstalledElsewhere": {input: input{spec: "values: {pilot: {cni: {enabled: true}}}"}, want: map[string]string{injectorCNI: "true", cniImage: ""}},
		"NullClearsADefault": {
			input: input{spec: "values: {global: {proxy: {resources: {limits: null}}}}"},
			want:  map[string]string{"ConfigMap/istio-sidecar-injector data values global proxy resources": "{requests: {cpu: 100m, memory: 128Mi}, limits: null}"},
		},
		"LargeNumber": {
			input: input{spec: "values: {pilot: {env: {BIG: 10000000}}}"},
			want:  map[string]string{"Deployment/istiod pod containers discovery env BIG value": `"10000000"`},
		},
		"NumericCompatibilityVersion": {input: input{spec: "compatibilityVersion: 1.28"}, want: map[string]string{"ConfigMap/values data original-values compatibilityVersion": `"1.28"`}},
		"ZtunnelsOwnValues": {
			input: input{spec: "{profile: ambient, values: {ztunnel: {resourceName: zt, logLevel: debug}}, components: {ztunnel: {k8s: {priorityClassName: p}}}}"},
			want:  map[string]string{"DaemonSet/zt pod containers istio-proxy env RUST_LOG value": "debug", "DaemonSet/zt pod priorityClassName": "p"},
		},
		"GKE": {
			input: input{spec: "profile: ambient", cluster: gke},
			want: map[string]string{
				"DaemonSet/istio-cni-node pod volumes cni-bin-dir hostPath path": "/home/kubernetes/bin",
				"ResourceQuota/istio-cni-resource-quota":                         "", "ResourceQuota/ztunnel kind": "ResourceQuota",
			},
		},
		"GatewaysShareNoSettings": {
			input: input{spec: `{components: {ingressGateways: [{name: a, label: {app: a, team: web}, k8s: {service: {ports: [{name: x, port: 2000}]}}}, {name: b}]},
				values: {gateways: {istio-ingressgateway: {type: NodePort}}}}`},
			want: map[string]string{
				"Service/a spec":          "{type: NodePort, selector: {app: a, istio: ingressgateway, team: web}, ports: [{name: x, port: 2000, targetPort: 0}]}",
				"Service/b spec selector": "{app: istio-ingressgateway, istio: ingressgateway}", "Service/b spec ports https port": "443", "Service/b spec type": "NodePort",
			},
		},
		"MissingKeysInInitContainers": {
			input: input{spec: `values: {pilot: {initContainers: [{name: i, image: '{{ .Values.global.initImage | default "busybox" }}',
				workingDir: '/{{ if .Values.foo }}a{{ else }}b{{ end }}{{ .Values.bar }}'}]}}`},
			want: map[string]string{"Deployment/istiod pod initContainers i": "{name: i, image: busybox, workingDir: /b}"},
		},
		"QuotasAlias": {
			input: input{spec: "{profile: ambient, values: {cni: {resource_quotas: {enabled: true, pods: 1}, resourceQuotas: {pods: 7}}}}"},
			want:  map[string]string{"ResourceQuota/istio-cni-resource-quota spec hard pods": `"7"`},
		},
		"EmptyInnerHeadings": {
			input: input{spec: "{meshConfig: {defaultConfig: ~}, values: {global: {proxy: ~, logging: ~}, pilot: {cni: ~}}}"},
			want:  map[string]string{"ConfigMap/istio data mesh defaultConfig discoveryAddress": "istiod.istio-system.svc:15012"},
		},
		"TemplateInInitContainers": {
			input: input{spec: "values: {pilot: {initContainers: [{name: i, image: '{{ .Values.global.hub }}/init'}]}}"},
			want:  map[string]string{"Deployment/istiod pod initContainers i image": "docker.io/istio/init"},
		},
	})
}

func TestRevisions(t *testing.T) {
	runCases(t, map[string]renderCase{
		"None":          {want: map[string]string{validatorTo: "istiod", defaultTag: ""}},
		"DefaultIsNone": {input: input{spec: "revision: default"}, want: map[string]string{validatorTo: "istiod", "Deployment/istiod kind": "Deployment"}},
		"NotTheDefault": {input: input{defaultRevision: new(false)}, want: map[string]string{validator: ""}, warnings: []string{"with no revision and defaultRevision false"}},
		"Canary":        {input: input{spec: "revision: b"}, want: map[string]string{validator: "", defaultTag: "", "Deployment/istiod-b kind": "Deployment"}},
		"NamedDefault": {
			input: input{spec: "{revision: b, values: {revisionTags: [prod]}}", defaultRevision: new(true)},
			want: map[string]string{
				validatorTo: "istiod-b", defaultTag + " metadata labels istio.io/rev": "b", "Service/istiod-revision-tag-prod kind": "Service",
			},
		},
		"AllDigits": {
			input: input{spec: "{revision: 130, components: {pilot: {k8s: {priorityClassName: p}}}}", defaultRevision: new(true)},
			want:  map[string]string{"Deployment/istiod-130 metadata labels istio.io/rev": `"130"`, "Deployment/istiod-130 pod priorityClassName": "p", validatorTo: "istiod-130"},
		},
		"ValuesName": {input: input{spec: "{revision: a, values: {revision: b, defaultRevision: c}}"}, want: map[string]string{"Deployment/istiod-b kind": "Deployment", validatorTo: "istiod-c"}},
		"NoBase": {
			input: input{spec: "{revision: b, components: {base: {enabled: false}}}", defaultRevision: new(true)},
			want:  map[string]string{validator: "", defaultTag + " kind": "MutatingWebhookConfiguration"}, warnings: []string{"components.base: is off"},
		},
		"NoIstiod":          {input: input{spec: "components: {pilot: {enabled: false}}"}, want: map[string]string{validator: ""}},
		"RemoteIstiod":      {input: input{spec: "profile: remote"}, want: map[string]string{validator: ""}},
		"OthersOwnWebhooks": {input: input{spec: "values: {global: {operatorManageWebhooks: true}}"}, want: map[string]string{validator: ""}},
	})
}

func TestMeshHasNamespaceNetworkAndRevision(t *testing.T) {
	got := input{spec: "{profile: empty, revision: b, values: {global: {istioNamespace: mesh, network: east}}}"}.mustRender(t)
	if diff := cmp.Diff(&render.Mesh{Namespace: "mesh", Network: "east", Revision: "b"}, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestOrderOfObjects(t *testing.T) {
	var got []string
	for _, o := range (input{}).mustRender(t).Components[1].Objects {
		got = append(got, o.GetKind())
	}
	want := strings.Fields(`ServiceAccount ClusterRole ClusterRoleBinding Role RoleBinding ConfigMap Service Deployment
		HorizontalPodAutoscaler MutatingWebhookConfiguration ValidatingWebhookConfiguration`)
	if diff := cmp.Diff(want, slices.Compact(got)); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestRendersShareNoState(t *testing.T) {
	in := input{spec: "profile: demo"}
	want := in.mustRender(t)
	input{spec: "{profile: demo, revision: b, values: {global: {istioNamespace: other, hub: h}, gateways: {istio-ingressgateway: {type: NodePort}}}}"}.mustRender(t)
	if diff := cmp.Diff(want, in.mustRender(t)); diff != "" {
		t.Errorf("-first, +second:\n%s", diff)
	}
}

func TestCancelledRender(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if mesh, err := render.Render(ctx, render.Spec{}, open(t, current), render.Cluster{}); mesh != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("want no mesh and a cancellation, got %v", err)
	}
}
