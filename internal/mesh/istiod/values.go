package istiod

import (
	"sync"

	"github.com/providerappstack/provider-appstack/internal/lib/schema"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// Values checks the types of the values that istiod reads to inject pods. It skips all other values.
func (c Checker) Values(values tree.Map) []Problem {
	r := newReport(exits)
	for _, p := range ValuesShape().Check(values, "") {
		if !p.Unknown {
			c.addMisfit(r, p)
		}
	}
	return r.problems
}

// ValuesShape has the types that istiod decodes its values into. No library publishes them.
func ValuesShape() schema.Shape { return valuesShape() }

var valuesShape = sync.OnceValue(newValuesShape)

func newValuesShape() schema.Shape {
	texts := schema.ListOf(schema.String)
	maps := schema.ListOf(schema.AnyMap)
	injector := schema.Object().
		With(schema.Bool, "enableNamespacesByDefault rewriteAppHTTPProbe").
		With(schema.String, "reinvocationPolicy injectionURL").
		With(schema.AnyMap, "injectedAnnotations templates").
		With(maps, "neverInjectSelector alwaysInjectSelector").
		With(texts, "defaultTemplates")
	return schema.Object().
		With(globalShape(), "global").
		With(injector, "sidecarInjectorWebhook").
		With(schema.String, "revision pilot.cni.provider").
		With(schema.Bool, "pilot.cni.enabled pilot.cni.chained").
		With(schema.AnyMap, "pilot.env")
}

func globalShape() schema.Shape {
	resources := schema.Object().With(schema.MapOf(schema.String), "limits requests")
	proxy := schema.Object().
		With(schema.String, `autoInject clusterDomain componentLogLevel logLevel image outlierLogPath includeIPRanges excludeIPRanges
			includeInboundPorts excludeInboundPorts includeOutboundPorts excludeOutboundPorts`).
		With(schema.Bool, "enableCoreDump holdApplicationUntilProxyStarts privileged startupProbe.enabled").
		With(uint32Shape, "statusPort readinessFailureThreshold readinessInitialDelaySeconds readinessPeriodSeconds startupProbe.failureThreshold").
		With(schema.AnyMap, "lifecycle seccompProfile").
		With(enum("none", "zipkin", "datadog", "lightstep", "stackdriver", "openCensusAgent"), "tracer").
		With(resources, "resources")
	tracer := schema.Object().
		With(schema.String, "zipkin.address datadog.address lightstep.address lightstep.accessToken").
		With(schema.Bool, "stackdriver.debug").
		With(uint32Shape, "stackdriver.maxNumberOfAnnotations stackdriver.maxNumberOfAttributes stackdriver.maxNumberOfMessageEvents")

	return schema.Object().
		With(proxy, "proxy").
		With(tracer, "tracer").
		With(resources, "proxy_init.resources waypoint.resources").
		With(schema.String, `hub variant imagePullPolicy istioNamespace revision platform priorityClassName ipFamilyPolicy logging.level
			meshID network multiCluster.clusterName multiCluster.globalDomainSuffix remotePilotAddress
			caAddress caName jwtPolicy pilotCertProvider trustBundleName
			agentgateway.image proxy_init.image defaultResources.requests.cpu defaultResources.requests.memory`).
		With(schema.Bool, `configCluster configValidation enableReaderRBAC externalIstiod logAsJson mountMtlsCerts nativeNftables
			omitSidecarInjectorConfigMap operatorManageWebhooks defaultPodDisruptionBudget.enabled istiod.enableAnalysis
			multiCluster.enabled multiCluster.includeEnvoyFilter networkPolicy.enabled`).
		With(uint32Shape, "arch.amd64 arch.arm64 arch.ppc64le arch.s390x sts.servicePort").
		With(schema.ListOf(schema.String), "certSigners imagePullSecrets ipFamilies podDNSSearchNamespaces").
		With(schema.AnyMap, "defaultNodeSelector meshNetworks sds.token waypoint.affinity waypoint.nodeSelector").
		With(schema.ListOf(schema.AnyMap), "defaultTolerations waypoint.toleration waypoint.topologySpreadConstraints").
		With(enum("all", "cluster", "namespace", "undefined"), "resourceScope")
}
