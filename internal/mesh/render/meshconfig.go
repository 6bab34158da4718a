package render

import (
	"sync"

	"github.com/providerappstack/provider-appstack/internal/lib/schema"
)

// meshShape has the types of MeshConfig's fields, which no release archive describes. istiod
// cannot read a mesh config in which a field has the wrong type.
var meshShape = sync.OnceValue(func() schema.Shape {
	strings := schema.ListOf(schema.String)
	maps := schema.ListOf(schema.AnyMap)
	keepalive := schema.Object().With(schema.Integer, "probes").With(schema.Duration, "time interval")

	proxy := schema.Object().
		With(schema.String, `configPath binaryPath serviceCluster discoveryAddress zipkinAddress statsdUdpAddress envoyMetricsServiceAddress
			availabilityZone customConfigFile proxyBootstrapTemplatePath meshId image.imageType`).
		With(schema.Integer, "proxyAdminPort statNameLength concurrency statusPort gatewayTopology.numTrustedProxies fileFlushMinSizeKb").
		With(schema.Bool, "holdApplicationUntilProxyStarts statsCompression").
		With(schema.Duration, "drainDuration discoveryRefreshDelay terminationDrainDuration fileFlushInterval").
		With(strings, `extraStatTags caCertificatesPem
			proxyStatsMatcher.inclusionPrefixes proxyStatsMatcher.inclusionSuffixes proxyStatsMatcher.inclusionRegexps`).
		With(schema.MapOf(schema.String), "proxyMetadata runtimeValues").
		With(schema.AnyMap, `tracing sds envoyAccessLogService envoyMetricsService readinessProbe privateKeyProvider proxyHeaders
			gatewayTopology.proxyProtocol`).
		With(schema.Enum("NONE", "MUTUAL_TLS", "INHERIT"), "controlPlaneAuthPolicy").
		With(schema.Enum("REDIRECT", "TPROXY", "NONE"), "interceptionMode").
		With(schema.Enum("APP_LABEL_AND_NAMESPACE", "CANONICAL_NAME_ONLY", "CANONICAL_NAME_AND_NAMESPACE"), "tracingServiceName").
		With(schema.Enum("UNDEFINED", "SANITIZE", "FORWARD_ONLY", "APPEND_FORWARD", "SANITIZE_SET", "ALWAYS_FORWARD_ONLY"), "gatewayTopology.forwardClientCertDetails")

	return schema.Object().
		With(proxy, "defaultConfig").
		With(keepalive, "tcpKeepalive").
		With(schema.String, `ingressClass ingressService ingressSelector accessLogFile accessLogFormat trustDomain rootNamespace
			inboundClusterStatName outboundClusterStatName`).
		With(schema.Integer, "proxyListenPort proxyInboundListenPort proxyHttpPort").
		With(schema.Bool, `enableTracing enableEnvoyAccessLogService disableEnvoyListenerLog enableAutoMtls enablePrometheusMerge
			verifyCertificateAtClient`).
		With(schema.Duration, "connectTimeout protocolDetectionTimeout dnsRefreshRate hboneIdleTimeout").
		With(strings, `trustDomainAliases defaultServiceExportTo defaultVirtualServiceExportTo defaultDestinationRuleExportTo
			defaultProviders.tracing defaultProviders.metrics defaultProviders.accessLogging`).
		With(maps, "configSources caCertificates certificates serviceSettings extensionProviders discoverySelectors serviceScopeConfigs").
		With(schema.AnyMap, "localityLbSetting ca defaultHttpRetryPolicy meshMTLS tlsDefaults").
		With(schema.Enum("TEXT", "JSON"), "accessLogEncoding").
		With(schema.Enum("UNSPECIFIED", "OFF", "DEFAULT", "STRICT"), "ingressControllerMode").
		With(schema.Enum("DO_NOT_UPGRADE", "UPGRADE"), "h2UpgradePolicy").
		With(schema.Enum("REGISTRY_ONLY", "ALLOW_ANY", "ALLOW_ANY_DYNAMIC_DNS"), "outboundTrafficPolicy.mode").
		With(schema.Enum("PASSTHROUGH", "LOCALHOST"), "inboundTrafficPolicy.mode").
		With(schema.Enum("DEFAULT", "NONE", "BASE", "MERGE_SLASHES", "DECODE_AND_MERGE_SLASHES"), "pathNormalization.normalization")
})
