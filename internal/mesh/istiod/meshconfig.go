package istiod

import (
	"net/url"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	meshv1alpha1 "istio.io/api/mesh/v1alpha1"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

const wantTrustDomain = "must be DNS labels joined by dots, such as example.org, with no spiffe:// before them"

// MeshConfig checks a mesh config. It may be partial, since istiod lays it over its defaults.
func (c Checker) MeshConfig(document tree.Map) []Problem {
	r := newReport(dropsMeshConfig)
	// Only the defaults that the rules read are set.
	config := &meshv1alpha1.MeshConfig{ProxyListenPort: 15001, ConnectTimeout: durationpb.New(10 * time.Second), TrustDomain: "cluster.local"}
	fitting := c.decode(r, document, config)
	c.checkOutboundMode(r, document)

	// Any other field replaces its default whole, but this one is merged with its own.
	proxy := defaultProxyConfig()
	if err := unmarshal(tree.Get[tree.Map](fitting, "defaultConfig"), proxy); err != nil {
		r.harmf("defaultConfig", "cannot be decoded")
	}
	checkProxy(r, "defaultConfig", proxy)

	if !isPort(config.GetProxyListenPort()) {
		r.harmf("proxyListenPort", wantPort)
	}
	checkTimeouts(r, config)
	checkDomains(r, config)
	checkLocalities(r, "localityLbSetting", config.GetLocalityLbSetting())
	if len(config.GetMeshMTLS().GetEcdhCurves()) > 0 {
		r.harmf("meshMTLS.ecdhCurves", "cannot be set for traffic within the mesh; use tlsDefaults.ecdhCurves")
	}
	checkConfigSources(r, config.GetConfigSources())
	checkSelectors(r, config)
	checkProviders(r, config.GetExtensionProviders())
	return r.problems
}

// checkOutboundMode checks the one word of an older field that our types have, and Istio 1.29 lacks.
func (c Checker) checkOutboundMode(r *report, document tree.Map) {
	const path = "outboundTrafficPolicy.mode"
	older := c.Version != "" && !release.AtLeast(c.Version, "1.30")
	if older && tree.Get[string](document, path) == "ALLOW_ANY_DYNAMIC_DNS" {
		r.harmf(path, "must be REGISTRY_ONLY or ALLOW_ANY in Istio %s", c.Version)
	}
}

func checkTimeouts(r *report, config *meshv1alpha1.MeshConfig) {
	connect := config.GetConnectTimeout().AsDuration()
	if !isPositiveMultiple(connect, time.Millisecond) || connect > time.Hour {
		r.harmf("connectTimeout", "must be whole milliseconds, from 1ms to 1h")
	}
	if config.GetProtocolDetectionTimeout().AsDuration()%time.Millisecond != 0 {
		r.harmf("protocolDetectionTimeout", "must be whole milliseconds")
	}
}

func isPositiveMultiple(d, unit time.Duration) bool { return d > 0 && d%unit == 0 }

func checkDomains(r *report, config *meshv1alpha1.MeshConfig) {
	if !isDottedLabels(config.GetTrustDomain()) {
		r.harmf("trustDomain", wantTrustDomain)
	}
	for i, alias := range config.GetTrustDomainAliases() {
		if !isDottedLabels(alias) {
			r.harmf(tree.Item("trustDomainAliases", i), wantTrustDomain)
		}
	}
	for i, settings := range config.GetServiceSettings() {
		for j, host := range settings.GetHosts() {
			if !isWildcardDomain(host) {
				r.harmf(tree.Item(tree.Item("serviceSettings", i)+".hosts", j), "must be a host name, with a * only at its start")
			}
		}
	}
}

func checkConfigSources(r *report, sources []*meshv1alpha1.ConfigSource) {
	const want = "must be k8s://, xds://<host>:<port> or fs://<absolute path>"
	for i, source := range sources {
		path := tree.Item("configSources", i) + ".address"
		address, err := url.Parse(source.GetAddress())
		switch {
		case err != nil, address.Scheme == "fs" && address.Path == "":
			r.add(Harmful, path, want+"; "+exits)
		case address.Scheme != "k8s" && address.Scheme != "xds" && address.Scheme != "fs":
			r.invalidf(path, want+"; istiod would read no config from it")
		}
	}
}
