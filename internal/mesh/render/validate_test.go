package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

func findings(t *testing.T, in input) render.Findings {
	t.Helper()
	mesh, err := in.render(t)
	var found render.Findings
	if mesh != nil || !fault.Is(err, fault.Invalid) || !errors.As(err, &found) {
		t.Fatalf("want an Invalid fault with findings, got %v", err)
	}
	return found
}

func gatewayPort(port string) string {
	return "components: {ingressGateways: [{name: g, k8s: {service: {ports: [" + port + "]}}}]}"
}

func withPatches(patches string) string {
	return pilotWith("{overlays: [{kind: Service, name: istiod, patches: [" + patches + "]}]}").spec
}

func TestForceTurnsErrorsIntoWarnings(t *testing.T) {
	cases := map[string]struct{ spec, want string }{
		"SpecField":      {"profle: demo", "profle: unknown field; did you mean profile?"},
		"Component":      {"components: {citadel: {enabled: true}}", "components.citadel: unknown field; the fields here are base, cni,"},
		"KubernetesCase": {"components: {pilot: {k8s: {hpaspec: {}}}}", "components.pilot.k8s.hpaspec: unknown field; did you mean hpaSpec?"},
		"EnvType":        {"components: {pilot: {k8s: {env: [{name: A, value: true}]}}}", "components.pilot.k8s.env[0].value: must be text"},
		"Quantity":       {"components: {pilot: {k8s: {resources: {limits: {memory: 1GB}}}}}", "components.pilot.k8s.resources.limits.memory: must be a quantity"},
		"Value":          {"values: {global: {proxy: {logLevl: info}}}", "values.global.proxy.logLevl: unknown field; did you mean logLevel?"},
		"ValueAtTheTop":  {"values: {autoscaleMin: 2}", "values.autoscaleMin: unknown field"},
		"GatewayValue":   {"values: {gateways: {istio-ingressgateway: {typ: NodePort}}}", "values.gateways.istio-ingressgateway.typ: unknown field; did you mean type?"},
		"QuotedBool":     {"values: {pilot: {autoscaleEnabled: 'false'}}", "values.pilot.autoscaleEnabled: must be true or false"},
		"Affinity":       {specIn(t, "refuse/values-aff"), "values.pilot.affinity.nodeAfinity: unknown field; did you mean nodeAffinity?"},
		"Toleration":     {"values: {gateways: {istio-ingressgateway: {tolerations: [{tolerationSeconds: 1m}]}}}", "values.gateways.istio-ingressgateway.tolerations[0].tolerationSeconds: must be"},
		"Policy":         {"values: {global: {proxy: {autoInject: enable}}}", "values.global.proxy.autoInject: must be one of enabled, disabled"},
		"Provider":       {"meshConfig: {extensionProviders: [{name: a, zipkin: {service: z}}]}", "meshConfig.extensionProviders[0].zipkin.port: must be a port"},
		"NoTemplate":     {"values: {sidecarInjectorWebhook: {defaultTemplates: [sidcar]}}", "values.sidecarInjectorWebhook.defaultTemplates[0]: names no template"},
		"Revision":       {"revision: 1.30.3", `revision: "1.30.3" is not a DNS label`},
		"Hub":            {"hub: https://docker.io/istio", "hub: must be a registry"},
		"Tag":            {"{tag: a/b, values: {global: {tag: good}}}", `tag: "a/b" is not an image tag`},
		"QuotedSwitch":   {"values: {gateways: {istio-egressgateway: {enabled: 'true'}}}", "values.gateways.istio-egressgateway.enabled: must be true or false"},
		"QuotedHold":     {"{profile: empty, values: {global: {proxy: {holdApplicationUntilProxyStarts: 'false'}}}}", "values.global.proxy.holdApplicationUntilProxyStarts: must be true or false"},
		"GatewayName":    {"components: {egressGateways: [{name: Out}]}", `components.egressGateways[0].name: "Out" is not a DNS label`},
		"CIDR":           {"values: {global: {proxy: {includeIPRanges: '10.0.0.0/8, 10.1.1.1'}}}", `values.global.proxy.includeIPRanges: "10.1.1.1" is not a CIDR range`},
		"Port":           {"values: {global: {proxy: {excludeInboundPorts: '80,65536'}}}", `values.global.proxy.excludeInboundPorts: "65536" is not a port`},
		"LowTargetPort":  {gatewayPort("{port: 8080, targetPort: 1023}"), "components.ingressGateways[0].k8s.service.ports[0]: only root"},
		"LowPort":        {gatewayPort("{port: 1024}"), "components.ingressGateways[0].k8s.service.ports[0]: only root"},
		"TwoInjectors":   {"values: {revisionTags: [default]}", "values.revisionTags: with no revision, the tag default makes a second injector"},
		"OverlayPath": {
			"components: {pilot: {k8s: {overlays: [{kind: Service, name: istiod, patches: [{path: 'spec.ports[0'}]}]}}}",
			"components.pilot.k8s.overlays[0].patches[0]: the path has a [ with no ]",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := findings(t, input{spec: tc.spec})
			checkFindings(t, []string{tc.want}, got)
			if !got[0].Forcible {
				t.Error("the error does not say that force overrides it")
			}
			checkFindings(t, []string{tc.want}, input{spec: tc.spec, force: true}.mustRender(t).Warnings)
		})
	}
}

func TestErrorsThatForceDoesNotOverride(t *testing.T) {
	const ca = "global.pilotCertProvider: kubernetes needs a signer"
	initContainer := func(image string) string {
		return "values: {pilot: {initContainers: [{name: i, image: '" + image + "'}]}}"
	}
	cases := map[string]struct{ spec, want string }{
		"CA":              {"values: {global: {pilotCertProvider: kubernetes}}", "values." + ca},
		"CAWithNoIstiod":  {"{profile: empty, unvalidatedValues: {global: {pilotCertProvider: kubernetes}}}", "unvalidatedValues." + ca},
		"Profile":         {"profile: ../charts/base/values", `profile: the release has no profile "../charts/base/values"; use one of ambient, default, demo`},
		"Platform":        {"values: {global: {platform: eks}}", `values.global.platform: the release does not know "eks"; remove it, or use one of gke, k3d`},
		"OwnMinor":        {"compatibilityVersion: 1.30", `compatibilityVersion: the release does not know "1.30"; remove it, or use one of 1.25`},
		"QuotedEnabled":   {"components: {cni: {enabled: 'true'}}", "components.cni.enabled: must be true or false"},
		"GatewaysAsMap":   {"components: {ingressGateways: {name: g}}", "components.ingressGateways: must be a list"},
		"Nameless":        {"components: {ingressGateways: [{enabled: true}]}", "components.ingressGateways[0]: a gateway needs a name"},
		"SameName":        {"components: {egressGateways: [{name: istio-ingressgateway}]}", "components.egressGateways[0].name: components.ingressGateways[0] has the same name"},
		"ChartsDefaults":  {"unvalidatedValues: {_internal_defaults_do_not_set: {}}", "unvalidatedValues._internal_defaults_do_not_set: is the charts' own"},
		"RemovedSetting":  {"values: {global: {tracer: {stackdriver: {debug: true}}}}", "global.tracer.stackdriver.debug is removed"},
		"ErasedDefault":   {"unvalidatedValues: {global: {proxy: ~}}", "remove the null"},
		"NameRemoved":     {withPatches("{path: metadata.name}"), "overlays: leave Service istiod with no metadata.name"},
		"NumericKind":     {withPatches("{path: kind, value: 3}"), "overlays: leave Service istiod with no kind"},
		"GatewayAsIstiod": {"components: {ingressGateways: [{name: istiod}]}", "components.ingressGateways[0]: makes Service istiod, which components.pilot already makes"},
		"AbsentParent":    {initContainer("{{ .Values.a.b }}"), "write .a.b as (.a).b"},
		"EnvWithNoName":   {"components: {pilot: {k8s: {env: [{value: a}]}}}", "components.pilot.k8s.env: cannot be merged into Deployment istiod"},
		"EnvOfMaps":       {"components: {pilot: {k8s: {env: [{name: {a: b}}, {name: {a: b}}]}}}", "components.pilot.k8s.env: cannot be merged"},
		"BrokenYAML":      {"unvalidatedValues: {pilot: {rollingMaxSurge: [{a: b}]}}", "writes no valid YAML in istiod/templates/deployment.yaml"},
		"EndlessLoop":     {initContainer("{{ range 9999999999 }}{{ end }}"), "the limit of 100,000 steps"},
		"HugeString":      {initContainer(`{{ repeat 9999999999 "a" }}`), "the limit of"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := findings(t, input{spec: tc.spec, force: true}); len(got) != 1 || got[0].Forcible || !strings.Contains(got.Error(), tc.want) {
				t.Errorf("want only %q, got %v", tc.want, got)
			}
		})
	}
}

func TestWarnings(t *testing.T) {
	warns := func(spec string, warnings ...string) renderCase {
		return renderCase{input: input{spec: spec}, warnings: warnings}
	}
	runCases(t, map[string]renderCase{
		"RetiredValues": warns("values: {global: {jwtPolicy: first-party-jwt, multiCluster: {enabled: true}}, istio_cni: {enabled: true}}"),
		"FreeFormValues": warns(`values: {pilot: {env: {A: 1}, podLabels: {a: b}, resources: {limits: {cpu: 1}}, pdb: {maxUnavailable: 10%}}, ztunnel: {any: 1},
			global: {proxy: {lifecycle: {postStart: {}, preStop: {}}}, meshNetworks: {a: {}}}, gateways: {istio-ingressgateway: {replicaCount: 2}}}`),
		"Numbers":           warns("{meshConfig: {defaultConfig: {concurrency: '2'}}, values: {pilot: {autoscaleMax: '3', traceSampling: 0.5, pdb: {minAvailable: 50%}}}}"),
		"ImagesBelowTheTop": warns("{values: {global: {tag: a+b}}, components: {cni: {hub: '${HUB}'}}}", `values.global.tag: "a+b" is not`, "components.cni.hub: must be"),
		"Unvalidated": {
			input: input{spec: "unvalidatedValues: {global: {hub: '${HUB}', tag: a+b, proxy: {includeIPRanges: '${RANGES}'}}}"},
			want:  map[string]string{istiodImage: "${HUB}/pilot:a+b"},
		},
		"SafePorts":     warns(gatewayPort("{port: 80, targetPort: 1024}, {port: 81, targetPort: web}, {port: 1025}")),
		"RootMayListen": warns("{values: {gateways: {istio-ingressgateway: {runAsRoot: true}}}, " + gatewayPort("{port: 80}") + "}"),
		"PortInValues":  warns("values: {gateways: {istio-ingressgateway: {ports: [{port: 80}]}}}", "values.gateways.istio-ingressgateway.ports[0]: only root"),
		"Deprecated": warns("values: {global: {proxy: {holdApplicationUntilProxyStarts: true}}}",
			`values.global.proxy.holdApplicationUntilProxyStarts: "global.proxy.holdApplicationUntilProxyStarts" is deprecated`),
		"ReplicasUnderAutoscaler": warns("{values: {pilot: {autoscaleEnabled: true}}, components: {pilot: {k8s: {replicaCount: 2}}}}", "components.pilot.k8s.replicaCount: the autoscaler"),
		"MeshConfigField":         warns("meshConfig: {accesLogFile: f}", "meshConfig.accesLogFile: unknown field; did you mean accessLogFile?"),
		"Ignored":                 warns("{namespace: mesh, installPackagePath: /charts}", "namespace: is ignored", "installPackagePath: is ignored"),
		"IstiodMovedAlone":        warns("components: {pilot: {namespace: mesh}}", "components.pilot.namespace: istiod's webhook"),
		"LabelsInValues": {
			input:    input{spec: "values: {gateways: {istio-ingressgateway: {labels: {a: b}}}}"},
			want:     map[string]string{"Service/istio-ingressgateway spec selector a": ""},
			warnings: []string{"values.gateways.istio-ingressgateway.labels: is ignored"},
		},
		"OldKubernetes": {input: input{cluster: render.Cluster{Version: "v1.31.9-eks-1"}}, warnings: []string{"Istio 1.30.3 needs Kubernetes 1.32 or later"}},
	})
}

func TestRefusals(t *testing.T) {
	cases := map[string]struct {
		spec    string
		cluster render.Cluster
		want    string
	}{
		"NoProjectedTokens": {cluster: render.Cluster{NoProjectedTokens: true}, want: "--service-account-issuer"},
		"ClusterVersion":    {cluster: render.Cluster{Version: "new"}, want: `"new" is not of the form v1.34.0`},
		"NoMap":             {spec: "[]", want: "not a map"},
		"TooLarge":          {spec: fmt.Sprintf(`{"hub": %q}`, strings.Repeat("a", 1<<20)), want: "limit of 1 MiB"},
		"TooDeep":           {spec: strings.Repeat(`{"a":`, 101) + "1" + strings.Repeat("}", 101), want: "limit of 100"},
		"ManyErrors":        {spec: `{"meshConfig": {"trustDomainAliases": [` + strings.Repeat("1,", 5000) + "1]}}", want: "\nthere are more than these 50"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := render.Render(t.Context(), render.Spec{Operator: []byte(tc.spec)}, open(t, current), tc.cluster)
			if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("want an Invalid fault with %q, got %v", tc.want, err)
			}
		})
	}
}
