package istiod_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiod"
)

var checker = istiod.Checker{Version: "1.30.3"}

// run checks each document, which is the inside of a YAML map. It wants the problems' paths, joined
// by spaces. An Invalid one has ? before it, and an Ignored one has ~.
func run(t *testing.T, check func(tree.Map) []istiod.Problem, cases map[string]string) {
	t.Helper()
	marks := map[istiod.Severity]string{istiod.Invalid: "?", istiod.Ignored: "~"}
	for source, want := range cases {
		var document tree.Map
		if err := yaml.Unmarshal([]byte("{"+source+"}"), &document); err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		var got []string
		for _, p := range check(document) {
			got = append(got, marks[p.Severity]+p.Path)
		}
		if diff := cmp.Diff(want, strings.Join(got, " ")); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", source, diff)
		}
	}
}

func TestMeshConfig(t *testing.T) {
	run(t, checker.MeshConfig, map[string]string{
		"": "",
		"connectTimeout: 1m30s, proxyListenPort: '80', accessLogEncoding: 1, trust_domain: A.b., trustDomain: null": "",
		"later: 1, defaultConfig: {later: 1}":                      "~defaultConfig.later ~later",
		"trust_domain: 1":                                          "trust_domain",
		"enableTracing: 'true'":                                    "enableTracing",
		"proxyHttpPort: 2147483648":                                "proxyHttpPort",
		"proxyListenPort: 0":                                       "proxyListenPort",
		"connectTimeout: 61m":                                      "connectTimeout",
		"connectTimeout: 0s":                                       "connectTimeout",
		"protocolDetectionTimeout: 1500us":                         "protocolDetectionTimeout",
		"dnsRefreshRate: 1d":                                       "dnsRefreshRate",
		"trustDomain: ''":                                          "trustDomain",
		"trustDomainAliases: [a, '*.b', null]":                     "trustDomainAliases[1] trustDomainAliases[2]",
		"meshMTLS: {ecdhCurves: [P-256]}":                          "meshMTLS.ecdhCurves",
		"tlsDefaults: {ecdhCurves: [P-256]}":                       "",
		"serviceSettings: [{hosts: ['*', '*.a', '*-a.b', 'a.*']}]": "serviceSettings[0].hosts[3]",
		"defaultConfig: {proxyMetadata: {A: true}}":                "defaultConfig.proxyMetadata.A",
		"defaultConfig: {statusPort: 0}":                           "defaultConfig.statusPort",
		"configSources: [{address: 'k8s://'}, {address: 'fs://'}, {address: '10.0.0.1:1'}, {address: x}]": "configSources[1].address configSources[2].address ?configSources[3].address",

		"discoverySelectors: [{matchLabels: {a: b}}, {matchExpressions: [{key: a, operator: Equals}]}, {matchLabels: {a: 'b c'}}]": "discoverySelectors[1] discoverySelectors[2]",
		"serviceScopeConfigs: [{servicesSelector: {matchExpressions: [{key: a, operator: In}]}}]":                                  "?serviceScopeConfigs[0].servicesSelector",
	})
}

func TestOlderReleaseLacksAWord(t *testing.T) {
	const dynamic = "outboundTrafficPolicy: {mode: ALLOW_ANY_DYNAMIC_DNS}"
	run(t, checker.MeshConfig, map[string]string{dynamic: ""})
	run(t, istiod.Checker{Version: "1.29.6"}.MeshConfig, map[string]string{dynamic: "outboundTrafficPolicy.mode"})
}

func TestLocalities(t *testing.T) {
	cases := map[string]string{}
	for setting, want := range map[string]string{
		"distribute: [{from: a/b, to: {a/b/c: 70, a/c/*: 20, d: 10}}, {from: a/*, to: {'*': 100}}]": "",
		"distribute: [{from: a/*, to: {a: 100}}, {from: a/b, to: {a: 100}}]":                        ".distribute[1].from",
		"distribute: [{from: a/b, to: {a: 100}}, {from: a, to: {a: 100}}]":                          ".distribute[1].from",
		"distribute: [{from: a, to: {a/*: 50, a/b: 50}}]":                                           ".distribute[0].to.a/b",
		"distribute: [{from: a, to: {a: 100, b: 0}}]":                                               ".distribute[0].to.b",
		"distribute: [{from: a, to: {a: 99}}]":                                                      ".distribute[0].to",
		"distribute: [{from: '*/a', to: {a: 100}}]":                                                 ".distribute[0].from",
		"distribute: [{from: a//b, to: {a: 100}}]":                                                  ".distribute[0].from",
		"failover: [{from: a, to: b}], failoverPriority: [topology.istio.io/network]":               "",
		"failover: [{from: a, to: b}], failoverPriority: [topology.kubernetes.io/zone]":             ".failoverPriority[0]",
		"failover: [{from: a, to: a}]":                                                              ".failover[0]",
		"failover: [{from: a/b, to: c}]":                                                            ".failover[0]",
	} {
		if want != "" {
			want = "localityLbSetting" + want
		}
		cases["localityLbSetting: {"+setting+"}"] = want
	}
	cases["localityLbSetting: {failover: [{from: a, to: b}], distribute: [{from: a, to: {a: 100}}]}"] = "localityLbSetting"
	run(t, checker.MeshConfig, cases)
}

func TestProviders(t *testing.T) {
	cases := map[string]string{}
	for provider, want := range map[string]string{
		"name: a, zipkin: {service: ns/z.example.org, port: 1}":      "",
		"name: a, envoyFileAccessLog: {logFormat: {labels: {a: 1}}}": "",
		"prometheus: {}":                                                          "?@.name",
		"name: a, later: {}":                                                      "~@.later ~@",
		"name: a, zipkin: {service: 'z:1'}":                                       "?@.zipkin.service ?@.zipkin.port",
		"name: a, zipkin: {service: ns/z, port: -1}":                              "@.zipkin.port ?@.zipkin.service",
		"name: a, lightstep: {service: l, port: 1}":                               "?@.lightstep.accessToken",
		"name: a, opentelemetry: {service: o, port: 1, http: {}, grpc: {}}":       "?@.opentelemetry",
		"name: a, envoyExtAuthzGrpc: {service: s, port: 1, statusOnError: '418'}": "?@.envoyExtAuthzGrpc.statusOnError",
		"name: a, envoyExtAuthzHttp: {service: s, port: 1, pathPrefix: check}":    "?@.envoyExtAuthzHttp.pathPrefix",
	} {
		cases["extensionProviders: [{"+provider+"}]"] = strings.ReplaceAll(want, "@", "extensionProviders[0]")
	}
	cases["extensionProviders: [{name: a, prometheus: {}}, {name: a, prometheus: {}}]"] = "?extensionProviders[1].name"
	run(t, checker.MeshConfig, cases)
}

func TestProxyConfig(t *testing.T) {
	tls := func(settings string) string { return fmt.Sprintf("tracing: {tlsSettings: {%s}}", settings) }
	run(t, checker.ProxyConfig, map[string]string{
		"discoveryAddress: '[::1]:1', statsdUdpAddress: '', drainDuration: 2m": "",
		"discoveryAddress: istiod":                           "discoveryAddress",
		"statsdUdpAddress: 'a.1:1'":                          "statsdUdpAddress",
		"envoyAccessLogService: {address: 'a:0'}":            "envoyAccessLogService.address",
		"envoyMetricsService: {address: 'http://a:1'}":       "envoyMetricsService.address",
		"configPath: '', binaryPath: '', serviceCluster: ''": "configPath binaryPath serviceCluster",
		"drainDuration: 0s":                                  "drainDuration",
		"proxyAdminPort: 65536":                              "proxyAdminPort",
		"controlPlaneAuthPolicy: INHERIT":                    "controlPlaneAuthPolicy",
		"tracing: {datadog: {address: '$(HOST_IP):8126'}}":   "",
		"tracing: {zipkin: {}}":                              "tracing.zipkin.address",
		"tracing: {lightstep: {address: 'a:1'}}":             "tracing.lightstep.accessToken",
		"privateKeyProvider: {}":                             "privateKeyProvider",
		"privateKeyProvider: {qat: {pollDelay: 0s}}":         "privateKeyProvider.qat.pollDelay",
		"privateKeyProvider: {cryptomb: {pollDelay: 1ms}}":   "",

		tls("mode: MUTUAL, credentialName: a, insecureSkipVerify: true"): "",
		tls("mode: SIMPLE, credentialName: a, insecureSkipVerify: true"): "tracing.tlsSettings.insecureSkipVerify",
		tls("mode: SIMPLE, credentialName: a, caCrl: b"):                 "tracing.tlsSettings.credentialName",
		tls("credentialName: 'configmap://a/b'"):                         "tracing.tlsSettings.credentialName",
		tls("mode: MUTUAL, privateKey: a"):                               "tracing.tlsSettings.mode",
	})
}

func TestMeshNetworks(t *testing.T) {
	run(t, checker.MeshNetworks, map[string]string{
		"networks: {a: {endpoints: [{fromCidr: 10.0.0.1}, {fromRegistry: East}], gateways: [{address: gw.example.org, port: 1}]}}": "",
		"networks: {a: {endpoints: [{fromCidr: 10.0.0.0/33}, {fromRegistry: a.b}]}}":                                               "networks.a.endpoints[0].fromCidr networks.a.endpoints[1].fromRegistry",
		"networks: {a: {gateways: [{registryServiceName: a_b, port: 1}, {address: '', port: 1}]}}":                                 "networks.a.gateways[0].registryServiceName networks.a.gateways[1].address",
	})
}

func TestValues(t *testing.T) {
	run(t, checker.Values, map[string]string{
		"global: {later: 1, tag: 1.2, proxy: {statusPort: '1'}}, pilot: {resources: {limits: {cpu: 1}}}": "",
		"global: {proxy: {statusPort: -1, excludeInboundPorts: 80}}":                                     "global.proxy.excludeInboundPorts global.proxy.statusPort",
		"global: {network: 1, resourceScope: none}":                                                      "global.network global.resourceScope",
		"global: {defaultResources: {requests: {cpu: 1}}}":                                               "global.defaultResources.requests.cpu",
		"sidecarInjectorWebhook: {neverInjectSelector: [a]}, pilot: {cni: {enabled: 'true'}}":            "pilot.cni.enabled sidecarInjectorWebhook.neverInjectSelector[0]",
	})
}

func TestInjector(t *testing.T) {
	check := func(c istiod.Checker) func(tree.Map) []istiod.Problem {
		return func(config tree.Map) []istiod.Problem {
			return c.Injector(config, func(template string) bool { return template == "{{ own }}" })
		}
	}
	run(t, check(checker), map[string]string{
		"templates: {a: '{{ annotation . 1 2 | quote }}', b: '{{ own }}', c: 1}": "",
		"templates: {a: '{{ end }}', b: '{{ include 1 }}'}":                      "templates.a templates.b",
		"templates: {a: {spec: {}}}":                                             "templates",
		"templates: {a: '" + strings.Repeat("{{if 1}}", 10_001) + "'}":           "?templates.a",
		"neverInjectSelector: [{matchLabels: [a]}]":                              "neverInjectSelector",
		"alwaysInjectSelector: [{matchExpressions: [{key: a, operator: Is}]}]":   "?alwaysInjectSelector[0]",
	})
	run(t, check(istiod.Checker{Version: "1.31.0"}), map[string]string{"templates: {a: '{{ end }}', b: '{{ later }}'}": "templates.a ?templates.b"})
	run(t, istiod.DefaultTemplates, map[string]string{"defaultTemplates: [a, b], templates: {a: text}": "?defaultTemplates[1]"})
}
