package render_test

import (
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// specIn returns the spec of an IstioOperator in testdata.
func specIn(t *testing.T, name string) string {
	t.Helper()
	operator, _ := parse(t, string(readFile(t, filepath.Join("testdata", name+".yaml")))).(tree.Map)
	spec, err := yaml.Marshal(operator["spec"])
	if err != nil {
		t.Fatal(err)
	}
	return string(spec)
}

func overlayOf(configMap, key, value string) string {
	return pilotWith("{overlays: [{kind: ConfigMap, name: " + configMap + ", patches: [{path: data." + key + ", value: '" + value + "'}]}]}").spec
}

func TestForceDoesNotPassWhatHarmsIstiod(t *testing.T) {
	const drain = "{defaultConfig: {drainDuration: 1500ms}}"
	cases := map[string]struct{ spec, want string }{
		"TLSVersion":   {specIn(t, "refuse/tls-version"), "meshConfig.meshMTLS.minProtocolVersion: must be one of TLS_AUTO, TLSV1_2, TLSV1_3; istiod would drop"},
		"Drain":        {specIn(t, "refuse/drain-ms"), "meshConfig.defaultConfig.drainDuration: must be whole seconds"},
		"ProviderPort": {specIn(t, "refuse/ext-bad-port"), "meshConfig.extensionProviders[0].opentelemetry.port: must be a whole number"},
		"Locality":     {specIn(t, "refuse/locality"), "meshConfig.localityLbSetting.distribute[0].to: the weights must add up to 100, not 110"},
		"TrustDomain":  {specIn(t, "refuse/trust-domain"), "meshConfig.trustDomain: must be DNS labels"},
		"CPU":          {specIn(t, "refuse/values-cpu-number"), "values.global.proxy.resources.limits.cpu: must be text; put it in quotes; istiod would exit"},
		"PullSecret":   {specIn(t, "refuse/values-pull"), "values.global.imagePullSecrets[0]: must be text"},
		"Tracer":       {specIn(t, "refuse/values-tracer"), "values.global.proxy.tracer: must be one of none, zipkin"},

		"Duration":   {"meshConfig: {defaultConfig: {drainDuration: 45}}", "meshConfig.defaultConfig.drainDuration: must be a duration"},
		"Enum":       {"values: {meshConfig: {outboundTrafficPolicy: {mode: DENY}}}", "values.meshConfig.outboundTrafficPolicy.mode: must be one of REGISTRY_ONLY"},
		"Percentage": {"meshConfig: {defaultConfig: {concurrency: 2%}}", "meshConfig.defaultConfig.concurrency: must be a whole number"},
		"Fraction":   {"values: {global: {proxy: {statusPort: 1.5}}}", "values.global.proxy.statusPort: must be a whole number"},

		"UnderPilot":     {"values: {pilot: {meshConfig: " + drain + "}}", "values.pilot.meshConfig.defaultConfig.drainDuration: must be whole seconds"},
		"Unvalidated":    {"unvalidatedValues: {meshConfig: " + drain + "}", "unvalidatedValues.meshConfig.defaultConfig.drainDuration: must be whole seconds"},
		"TheOneThatWins": {"{meshConfig: " + drain + ", values: {meshConfig: {defaultConfig: {drainDuration: 1s}}}}", "meshConfig.defaultConfig.drainDuration"},
		"TracerAddress":  {"values: {global: {proxy: {tracer: zipkin}, tracer: {zipkin: {address: 'http://z'}}}}", "values.global.tracer.zipkin.address: must be a host"},
		"Networks":       {"values: {global: {meshNetworks: {a: {gateways: [{address: 10.0.0.1}]}}}}", "values.global.meshNetworks.a.gateways[0].port: must be a port"},
		"Template":       {"values: {sidecarInjectorWebhook: {templates: {a: '{{ if }}'}}}", "values.sidecarInjectorWebhook.templates.a: is no Go template"},
		"Overlay":        {overlayOf("istio", "mesh", `{"trustDomain":"a_b"}`), "components.pilot: in mesh of ConfigMap istio, trustDomain must be"},
		"OverlayOfText":  {overlayOf("istio-sidecar-injector", "values", "text"), "components.pilot: values of ConfigMap istio-sidecar-injector is no YAML map"},
		"GatewayAnnotation": {
			"components: {ingressGateways: [{name: g, k8s: {podAnnotations: {proxy.istio.io/config: 'concurrency: many'}}}]}",
			"components.ingressGateways[0]: in the pods' annotation proxy.istio.io/config, concurrency: must be a whole number",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, force := range []bool{false, true} {
				got := findings(t, input{spec: tc.spec, force: force})
				checkFindings(t, []string{tc.want}, got)
				if !got[0].Harmful || got[0].Forcible {
					t.Errorf("want an error that is harmful and not forcible, got %+v", got[0])
				}
			}
		})
	}
}

func TestChartFillsTracerFields(t *testing.T) {
	spec := func(tracing, global string) input {
		return input{spec: "{meshConfig: {defaultConfig: {tracing: {" + tracing + "}}}, values: {global: {" + global + "}}}"}
	}
	const datadog = "proxy: {tracer: datadog}"
	spec("datadog: {}", datadog).mustRender(t)
	spec("lightstep: {address: 'a:1'}", "proxy: {tracer: lightstep}, tracer: {lightstep: {accessToken: t}}").mustRender(t)

	malformed := findings(t, spec("datadog: {address: 'http://d'}", datadog))
	checkFindings(t, []string{"meshConfig.defaultConfig.tracing.datadog.address: must be a host"}, malformed)
	neverFilled := findings(t, spec("lightstep: {address: 'a:1'}", ""))
	checkFindings(t, []string{"components.pilot: in mesh of ConfigMap istio, defaultConfig.tracing.lightstep.accessToken is required"}, neverFilled)
}

func TestSpecThatAlreadyRuns(t *testing.T) {
	running := input{spec: specIn(t, "refuse/values-cpu-number"), running: true}.mustRender(t)
	checkFindings(t, []string{"values.global.proxy.resources.limits.cpu: must be text"}, running.Warnings)
	checkFindings(t, []string{"values.global.proxy.resources.limits.cpu"}, findings(t, input{spec: specIn(t, "refuse/values-cpu-number"), tolerated: running.Warnings}))

	const old = "pilot: {affinity: {nodeAfinity: {}}}"
	running = input{spec: "values: {" + old + "}", running: true}.mustRender(t)
	edited := input{spec: "values: {" + old + ", global: {meshID: a}}", tolerated: running.Warnings}.mustRender(t)
	checkFindings(t, []string{"values.pilot.affinity.nodeAfinity"}, edited.Warnings)
	worse := input{spec: "values: {" + old + ", global: {imagePullPolicy: always}}", tolerated: running.Warnings}
	checkFindings(t, []string{"values.global.imagePullPolicy"}, findings(t, worse))
}

func TestLaterReleaseMayKnowMoreWords(t *testing.T) {
	later := input{spec: "meshConfig: {accessLogEncoding: CBOR}", version: "1.40.0"}
	checkFindings(t, []string{"meshConfig.accessLogEncoding: must be one of TEXT, JSON, unless Istio 1.40.0"}, findings(t, later))
	later.force = true
	later.mustRender(t)
	later.spec = "meshConfig: {accessLogEncoding: CBOR, trustDomain: a_b}"
	checkFindings(t, []string{"meshConfig.trustDomain"}, findings(t, later))
}

func TestDocumentsAreSpeltAsByIstioctl(t *testing.T) {
	cases := map[string]struct{ spec, configMap, key, want string }{
		"Block":    {specIn(t, "same-as-istioctl/multiline-mesh"), "istio", "mesh", "accessLogFormat: |\n  {\"a\": \"%START_TIME%\"}\ndefaultConfig:"},
		"Template": {specIn(t, "same-as-istioctl/template-newline"), "istio-sidecar-injector", "config", "\n  mine: |\n    metadata:\n      labels: {a: b}"},
		"Quotes":   {"meshConfig: {defaultServiceExportTo: ['*']}", "istio", "mesh", "\n- '*'\n"},
		"Folded":   {"meshConfig: {accessLogFormat: '[a]" + strings.Repeat(" word", 17) + "'}", "istio", "mesh", " word\n  word"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, _ := lookUp(t, objects(t, input{spec: tc.spec}.mustRender(t)), "ConfigMap/"+tc.configMap+" data "+tc.key).(string)
			if !strings.Contains(text, tc.want) {
				t.Errorf("want %q in:\n%s", tc.want, text)
			}
		})
	}
}

// Objects' marks hold a digest of the canonical spelling, so a change to it would look like an edit.
func TestCanonicalSpellingStays(t *testing.T) {
	mesh := input{spec: specIn(t, "same-as-istioctl/multiline-mesh")}.mustRender(t)
	var documents []string
	for _, c := range mesh.Components {
		for _, o := range c.Objects {
			documents = append(documents, tree.Get[string](mesh.Canonical(o), "data.mesh"))
		}
	}
	text := strings.Join(documents, "")
	if want := `accessLogFormat: "{\"a\": \"%START_TIME%\"}\n"` + "\n"; !strings.HasPrefix(text, want) {
		t.Errorf("want %q at the start of:\n%s", want, text)
	}
}

func TestDaemonSetStrategy(t *testing.T) {
	const strategy = "DaemonSet/ztunnel spec updateStrategy"
	const charts = "{rollingUpdate: {maxSurge: 1, maxUnavailable: 0}, type: RollingUpdate}"
	ztunnel := func(given, want string, warnings ...string) renderCase {
		spec := "{profile: empty, components: {ztunnel: {enabled: true, k8s: {strategy: " + given + "}}}}"
		return renderCase{input: input{spec: spec}, want: map[string]string{strategy: want}, warnings: warnings}
	}
	runCases(t, map[string]renderCase{
		"Surge":       ztunnel("{rollingUpdate: {maxSurge: 2}}", "{type: RollingUpdate, rollingUpdate: {maxSurge: 2, maxUnavailable: 0}}"),
		"Unavailable": ztunnel("{rollingUpdate: {maxUnavailable: 10%}}", "{type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 10%}}"),
		"OnDelete":    ztunnel("{type: OnDelete}", "{type: OnDelete}"),
		"Both":        ztunnel("{rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}", charts, "components.ztunnel.k8s.strategy: has no effect"),
		"Recreate":    ztunnel("{type: Recreate}", charts, "components.ztunnel.k8s.strategy: has no effect"),
	})
}

func TestCheckNeedsNoRelease(t *testing.T) {
	errs, warnings, err := render.Check([]byte(`{"meshConfig": {"later": 1, "connectTimeout": "2h"}, "values": {"revision": 1}}`), current)
	if err != nil {
		t.Fatal(err)
	}
	checkFindings(t, []string{"meshConfig.connectTimeout"}, errs)
	checkFindings(t, []string{"meshConfig.later"}, warnings)
}
