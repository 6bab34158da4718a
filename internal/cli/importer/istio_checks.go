package importer

import (
	"strings"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// removedValues were known to the old operator, and no chart since Istio 1.24 reads them. They
// are listed because the import has no release, whose charts would tell every unknown value.
const removedValues = `clusterResources grafana kiali mixer prometheus tracing cni.taint
	global.autoscalingv2API global.configRootNamespace global.controlPlaneSecurityEnabled global.defaultConfigVisibilitySettings
	global.meshExpansion global.mtls global.oneNamespace global.trustDomain global.useMCP
	pilot.configNamespace pilot.configSource pilot.enableProtocolSniffingForInbound pilot.enableProtocolSniffingForOutbound pilot.useMCP
	telemetry.v1 telemetry.v2.accessLogPolicy telemetry.v2.metadataExchange
	telemetry.v2.prometheus.configOverride telemetry.v2.prometheus.wasmEnabled
	gateways.istio-ingressgateway.meshExpansionPorts gateways.istio-ingressgateway.zvpn gateways.istio-egressgateway.zvpn
	sidecarInjectorWebhook.objectSelector sidecarInjectorWebhook.useLegacySelectors`

const refusedUntil = "the ControlPlane is refused until you correct that, or set force"

// checkIstioSpec runs the ControlPlane's checks. An error that force cannot pass fails the import.
func checkIstioSpec(o *object, spec tree.Map, version string) {
	errs, warnings, err := render.Check(raw(spec).Raw, version)
	if err != nil {
		o.failf("spec", "%v", err)
		return
	}
	path := func(f render.Finding) string { return strings.TrimSuffix("spec."+f.Path, ".") }
	for _, f := range errs {
		if f.Forcible {
			o.warnf(path(f), "%s; %s", strings.TrimSuffix(f.Message, "?"), refusedUntil)
		} else {
			o.failf(path(f), "%s", f.Message)
		}
	}
	for _, f := range warnings {
		o.warnf(path(f), "%s", f.Message)
	}
	for value := range strings.FieldsSeq(removedValues) {
		if tree.Get[any](spec, "values."+value) != nil {
			o.warnf("spec.values."+value, "only the old operator took it, and no chart reads it; the ControlPlane is refused until you remove it, or set force")
		}
	}
}
