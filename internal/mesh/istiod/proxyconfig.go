package istiod

import (
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	meshv1alpha1 "istio.io/api/mesh/v1alpha1"
	networkingv1alpha3 "istio.io/api/networking/v1alpha3"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// ProxyConfig checks the value of a pod's annotation proxy.istio.io/config.
func (c Checker) ProxyConfig(document tree.Map) []Problem {
	r := newReport(proxyExits)
	proxy := defaultProxyConfig()
	c.decode(r, document, proxy)
	checkProxy(r, "", proxy)
	return r.problems
}

// defaultProxyConfig has only the defaults that the rules read.
func defaultProxyConfig() *meshv1alpha1.ProxyConfig {
	return &meshv1alpha1.ProxyConfig{
		ConfigPath:       "./etc/istio/proxy",
		BinaryPath:       "/usr/local/bin/envoy",
		DiscoveryAddress: "istiod.istio-system.svc:15012",
		DrainDuration:    durationpb.New(45 * time.Second),
		ProxyAdminPort:   15000,
		StatusPort:       15020,
	}
}

func checkProxy(r *report, root string, proxy *meshv1alpha1.ProxyConfig) {
	require := func(valid bool, field, message string) {
		if !valid {
			r.harmf(tree.Field(root, field), "%s", message)
		}
	}
	const notEmpty = "cannot be empty; remove it to get the default"
	require(proxy.GetConfigPath() != "", "configPath", notEmpty)
	require(proxy.GetBinaryPath() != "", "binaryPath", notEmpty)
	if cluster, named := proxy.GetClusterName().(*meshv1alpha1.ProxyConfig_ServiceCluster); named {
		require(cluster.ServiceCluster != "", "serviceCluster", notEmpty)
	}
	require(isPositiveMultiple(proxy.GetDrainDuration().AsDuration(), time.Second), "drainDuration", "must be whole seconds, from 1s")
	require(isPort(proxy.GetProxyAdminPort()), "proxyAdminPort", wantPort)
	require(isPort(proxy.GetStatusPort()), "statusPort", wantPort)
	policies := []meshv1alpha1.AuthenticationPolicy{meshv1alpha1.AuthenticationPolicy_NONE, meshv1alpha1.AuthenticationPolicy_MUTUAL_TLS}
	require(slices.Contains(policies, proxy.GetControlPlaneAuthPolicy()), "controlPlaneAuthPolicy", "must be MUTUAL_TLS or NONE")

	require(isAddress(proxy.GetDiscoveryAddress()), "discoveryAddress", wantAddress)
	optional := map[string]string{
		"statsdUdpAddress":              proxy.GetStatsdUdpAddress(),
		"envoyMetricsServiceAddress":    proxy.GetEnvoyMetricsServiceAddress(), //nolint:staticcheck // istiod still checks it.
		"envoyMetricsService.address":   proxy.GetEnvoyMetricsService().GetAddress(),
		"envoyAccessLogService.address": proxy.GetEnvoyAccessLogService().GetAddress(),
	}
	for _, field := range tree.Keys(optional) {
		require(optional[field] == "" || isAddress(optional[field]), field, wantAddress)
	}
	checkTracing(r, tree.Field(root, "tracing"), proxy.GetTracing())
	checkKeyProvider(r, tree.Field(root, "privateKeyProvider"), proxy.GetPrivateKeyProvider())
}

func checkTracing(r *report, path string, tracing *meshv1alpha1.Tracing) {
	// The proxy puts its node's address in the place of this variable.
	onNode := func(address string) string { return strings.Replace(address, "$(HOST_IP)", "192.0.2.1", 1) }
	if zipkin := tracing.GetZipkin(); zipkin != nil && !isAddress(onNode(zipkin.GetAddress())) {
		r.harmf(path+".zipkin.address", wantAddress)
	}
	if datadog := tracing.GetDatadog(); datadog != nil && !isAddress(onNode(datadog.GetAddress())) {
		r.harmf(path+".datadog.address", wantAddress)
	}
	if lightstep := tracing.GetLightstep(); lightstep != nil {
		if !isAddress(lightstep.GetAddress()) {
			r.harmf(path+".lightstep.address", wantAddress)
		}
		if lightstep.GetAccessToken() == "" {
			r.harmf(path+".lightstep.accessToken", "is required")
		}
	}
	checkTLS(r, path+".tlsSettings", tracing.GetTlsSettings())
}

func checkTLS(r *report, path string, tls *networkingv1alpha3.ClientTLSSettings) {
	simple := tls.GetMode() == networkingv1alpha3.ClientTLSSettings_SIMPLE
	mutual := tls.GetMode() == networkingv1alpha3.ClientTLSSettings_MUTUAL
	fromSecret := tls.GetCredentialName() != ""
	if strings.HasPrefix(tls.GetCredentialName(), "configmap://") {
		r.harmf(path+".credentialName", "cannot name a ConfigMap here; name a Secret")
	}
	if !simple && !mutual {
		return
	}

	// With MUTUAL, the Secret may hold only the client's certificate.
	secretVerifies := simple && fromSecret
	verifies := tls.GetCaCertificates() != "" || len(tls.GetSubjectAltNames()) > 0 || secretVerifies
	if tls.GetInsecureSkipVerify().GetValue() && verifies {
		r.harmf(path+".insecureSkipVerify", "cannot be true beside caCertificates, subjectAltNames or, with SIMPLE, credentialName")
	}
	files := tls.GetClientCertificate() + tls.GetPrivateKey() + tls.GetCaCertificates() + tls.GetCaCrl()
	if fromSecret && files != "" {
		r.harmf(path+".credentialName", "cannot be set beside clientCertificate, privateKey, caCertificates or caCrl")
	}
	hasKeyPair := tls.GetClientCertificate() != "" && tls.GetPrivateKey() != ""
	if mutual && !fromSecret && !hasKeyPair {
		r.harmf(path+".mode", "MUTUAL needs credentialName, or both clientCertificate and privateKey")
	}
}

func checkKeyProvider(r *report, path string, provider *meshv1alpha1.PrivateKeyProvider) {
	const wantDelay = "is required, and cannot be 0"
	switch {
	case provider == nil:
	case provider.GetCryptomb() != nil:
		if provider.GetCryptomb().GetPollDelay().AsDuration() == 0 {
			r.harmf(path+".cryptomb.pollDelay", wantDelay)
		}
	case provider.GetQat() != nil:
		if provider.GetQat().GetPollDelay().AsDuration() == 0 {
			r.harmf(path+".qat.pollDelay", wantDelay)
		}
	default:
		r.harmf(path, "needs cryptomb or qat")
	}
}
