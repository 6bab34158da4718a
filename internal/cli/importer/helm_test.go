package importer

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

const istioDefaults = `{_internal_defaults_do_not_set: {defaultRevision: default, global: {hub: example.com/istio, tag: 1.29.6}}}`

// A storedRelease is a revision of a release. Its chart has Istio's layout, unless defaults says otherwise.
type storedRelease struct {
	name, chart, values, manifest, defaults, status string
	revision                                        int
}

// secret returns the document in which Helm stores the release.
func (s storedRelease) secret() string {
	for field, fallback := range map[*string]string{&s.values: "{}", &s.defaults: istioDefaults, &s.status: "deployed", &s.name: s.chart} {
		if *field == "" {
			*field = fallback
		}
	}
	encoded, err := yaml.YAMLToJSON(fmt.Appendf(nil, `{chart: {metadata: {name: %s, version: 1.29.6}, values: %s}, config: %s, manifest: %q}`, s.chart, s.defaults, s.values, s.manifest))
	if err != nil {
		panic(err)
	}
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write(encoded)
	_ = w.Close()
	data := base64.StdEncoding.EncodeToString([]byte(base64.StdEncoding.EncodeToString(zipped.Bytes())))
	return fmt.Sprintf(`---
{apiVersion: v1, kind: Secret, type: helm.sh/release.v1, data: {release: %s},
 metadata: {namespace: istio-system, name: sh.helm.release.v1.%[2]s.v%[3]d, labels: {owner: helm, name: %[2]s, version: "%[3]d", status: %[4]s}}}
`, data, s.name, s.revision, s.status)
}

func stored(chart, values string) string { return storedRelease{chart: chart, values: values}.secret() }

func storedGateway(name, values string, more ...string) string {
	manifest := strings.ReplaceAll(strings.Join(append(more,
		`{kind: ServiceAccount, metadata: {name: NAME, annotations: {role: arn}}}`,
		`{kind: Service, metadata: {name: NAME, annotations: {internal: "true"}}, spec: {type: NodePort, selector: {app: NAME}, ports: [{port: 80, targetPort: 80}]}}`,
		`{kind: Deployment, metadata: {name: NAME, labels: {app: NAME, helm.sh/chart: gateway-1.29.6}}, spec: {selector: {matchLabels: {app: NAME}},
		  template: {metadata: {labels: {app: NAME}}, spec: {serviceAccountName: NAME, containers: [{name: istio-proxy, env: null}]}}}}`,
	), "\n---\n"), "NAME", name)
	return storedRelease{name: name, chart: "gateway", values: values, manifest: strings.ReplaceAll(manifest, "\t", " ")}.secret()
}

func tagOf(revision string) string {
	return `---
{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: istio-revision-tag-default, labels: {istio.io/tag: default, istio.io/rev: ` + revision + `}}}
`
}

func TestHelm(t *testing.T) {
	const (
		name    = "metadata.annotations[crossplane.io/external-name]"
		spec    = "spec.forProvider.istioOperator"
		gateway = spec + ".components.ingressGateways[0]"
		budget  = `{kind: PodDisruptionBudget, metadata: {name: NAME}, spec: {maxUnavailable: 1}}`
		scaler  = `{kind: HorizontalPodAutoscaler, metadata: {name: NAME}, spec: {scaleTargetRef: {name: NAME}, minReplicas: 3}}`
	)
	istiod := stored("istiod", "")
	checkAll(t, map[string]conversion{
		"Values": {
			file: stored("base", "{base: {excludedCRDs: [a]}}") +
				stored("istiod", "{autoscaleMax: 9, env: {A: a}, pilot: {env: {B: b}}, meshConfig: {accessLogFile: /dev/stdout}, global: {network: east}}"),
			made: list("ControlPlane istio-system/istiod"),
			fields: fields{name: "istio-system/default", "spec.forProvider": `{version: 1.29.6, istioOperator: {
				profile: minimal, hub: example.com/istio, components: {base: {enabled: true}}, meshConfig: {accessLogFile: /dev/stdout},
				values: {base: {excludedCRDs: [a]}, global: {network: east}, pilot: {autoscaleMax: 9, env: {A: a, B: b}}}}}`},
			steps: list("rbac-mesh.yaml", "WARNINGS:", "Do NOT run helm upgrade or helm uninstall again on istio-system/istiod", "change the policy Observe"), notInSteps: "finalizers",
		},
		"Ambient": {
			file: stored("istiod", "{profile: ambient}") + stored("cni", "{profile: ambient, logging: {level: debug}, global: {platform: k3d, logAsJson: true}}") +
				stored("ztunnel", "{global: {hub: other.example}, logLevel: debug}"),
			fields: fields{
				spec + ".components": `{base: {enabled: false}, cni: {enabled: true, namespace: istio-system}, ztunnel: {enabled: true, namespace: istio-system, hub: other.example}}`,
				spec + ".values": `{profile: ambient, global: {platform: k3d}, pilot: {cni: {enabled: false}},
					cni: {logging: {level: debug}, global: {logAsJson: true}}, ztunnel: {logLevel: debug, profile: ""}}`,
			},
		},
		"ValuesDisagree": {file: stored("istiod", "{profile: ambient}") + stored("base", "{profile: demo}"), warnings: list("profile: is not imported, since release istiod has another value")},
		"PinnedTag":      {file: stored("istiod", "{global: {tag: 1.29.6-fips}}"), warnings: list("keeps the images at 1.29.6-fips"), fields: fields{spec + ".tag": "1.29.6-fips"}},
		"Upgrade":        {file: istiod, options: Options{IstioVersion: "1.30.3"}, warnings: list("moves the mesh to 1.30.3"), fields: fields{spec + ".tag": "null"}},
		"Gateway": {
			file: istiod + storedGateway("edge", "", scaler, budget),
			fields: fields{
				spec + ".values.gateways":                     `{istio-ingressgateway: {injectionTemplate: gateway, autoscaleMin: 2}}`,
				gateway + ".label":                            `{app: edge}`,
				gateway + ".k8s.service":                      `{type: NodePort}`,
				gateway + ".k8s.serviceAnnotations":           `{internal: "true"}`,
				gateway + ".k8s.hpaSpec":                      `{minReplicas: 3}`,
				gateway + ".k8s.overlays[0].patches[0].value": `{serviceAccountName: edge, containers: [{name: istio-proxy}]}`,
				gateway + ".k8s.overlays[1]":                  `{kind: Service, name: edge, patches: [{path: spec.ports, value: [{port: 80, targetPort: 80}]}, {path: spec.selector, value: {app: edge}}]}`,
				gateway + ".k8s.overlays[2].patches":          `[{path: metadata.name, value: edge}, {path: metadata.annotations, value: {role: arn}}]`,
				gateway + ".k8s.overlays[3]":                  `{kind: Role, name: edge-sds, patches: [{path: rules}]}`,
			},
		},
		"UnlikeGateways": {
			file:     istiod + storedGateway("a", "", scaler, budget) + storedGateway("b", "", `{kind: NetworkPolicy, metadata: {name: NAME}}`),
			warnings: list("does not render PodDisruptionBudget istio-system/a", "holds it at 1", "does not render NetworkPolicy istio-system/b"),
		},
		"DaemonSetGateway": {file: istiod + storedRelease{chart: "gateway", manifest: "kind: DaemonSet"}.secret(), warnings: list("stays with Helm")},
		"Canary": {
			file: stored("base", "{defaultRevision: old}") + storedGateway("edge", "{revision: new}") + storedGateway("lost", "{revision: gone}") +
				storedRelease{name: "old", chart: "istiod", values: "{revision: old, revisionTags: [default, prod]}"}.secret() +
				storedRelease{name: "new", chart: "istiod", values: "{revision: new}"}.secret(),
			made: list("ControlPlane istio-system/new", "ControlPlane istio-system/old"), warnings: list("no release of istiod that serves it"),
			fields: fields{
				name: "istio-system/old", "spec.forProvider.defaultRevision": "true", spec + ".values": "{revisionTags: [prod]}",
				"ControlPlane istio-system/new " + gateway + ".name": "edge", "ControlPlane istio-system/new spec.forProvider.defaultRevision": "null",
			},
		},
		"OnlyValidates": {
			file:   stored("base", "{defaultRevision: a}") + stored("istiod", "{revision: a}"),
			fields: fields{spec + ".values": "{defaultRevision: a}", "spec.forProvider.defaultRevision": "null"},
		},
		"ValidatorOfNoRevision": {file: stored("base", "") + stored("istiod", "{revision: a}"), warnings: list("istiod-default-validator, and it stays")},
		"IstioctlsTag":          {file: stored("istiod", "{revision: a}") + tagOf("a"), fields: fields{"spec.forProvider.defaultRevision": "true"}},
		"RevisionDefault":       {file: stored("istiod", "{revision: default}"), warnings: list("beside istiod-default")},
		"FailedUpgrade": {
			file: storedRelease{chart: "istiod", revision: 9, values: "{autoscaleMax: 9}"}.secret() +
				storedRelease{chart: "istiod", revision: 8, status: "superseded"}.secret() + storedRelease{chart: "istiod", revision: 10, status: "failed"}.secret(),
			warnings: list("is read at revision 9"), fields: fields{spec + ".values.pilot.autoscaleMax": "9"},
		},
		"NotDeployed":  {file: storedRelease{chart: "istiod", status: "pending-install"}.secret(), made: list(), warnings: list("no revision of it is deployed")},
		"AnothersBase": {file: storedRelease{chart: "base", defaults: "{}"}.secret(), made: list(), notes: list("its chart is not Istio's")},
		"Umbrella":     {file: storedRelease{chart: "platform", manifest: "operator.istio.io/component: Pilot"}.secret(), made: list(), warnings: list("only Istio's own charts")},
		"Damaged":      {file: strings.Replace(istiod, "release: ", "release: AAAA", 1), made: list(), warnings: list("not a release")},
	})
}

func TestIstioctlsDefaults(t *testing.T) {
	const isDefault = "spec.forProvider.defaultRevision"
	pinned := Options{IstioVersion: "1.30.3"}
	spec := func(fields string) string { return "kind: IstioOperator\nspec: {" + fields + "}\n" }
	checkAll(t, map[string]conversion{
		"HasTheTag":       {file: spec("revision: a") + tagOf("a"), options: pinned, fields: fields{isDefault: "true"}},
		"AnotherHasIt":    {file: spec("revision: a") + tagOf("b"), options: pinned, fields: fields{isDefault: "null"}},
		"HasLostIt":       {file: spec("") + tagOf("b"), options: pinned, fields: fields{isDefault: "false"}},
		"SpecSaysSo":      {file: spec("revision: a, defaultRevision: false") + tagOf("a"), options: pinned, fields: fields{isDefault: "false"}},
		"MayHaveIt":       {file: spec("revision: a"), options: pinned, notes: list("istioctl gives the tag default to the first revision")},
		"RevisionDefault": {file: spec("revision: default"), options: pinned, warnings: list("beside istiod-default")},
	})
}
