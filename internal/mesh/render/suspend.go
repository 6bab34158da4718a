package render

import (
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// injectorConfig is the ConfigMap with the templates of an istiod that has no revision.
const injectorConfig = "istio-sidecar-injector"

// These match the names of the templates from which istiod deploys Gateway API gateways. They are
// keys under "templates", and a template's own lines are indented further.
var (
	gatewayTemplate   = regexp.MustCompile(`(?m)^  (kube-gateway|waypoint|agentgateway|agentgateway-waypoint):`)
	suspendedTemplate = regexp.MustCompile(`(?m)^  suspended-[a-z-]+:`)
)

// SuspendGateways renames the gateway templates in the ConfigMap of an istiod with no revision.
// That istiod then leaves gateways' Deployments as they are, but still configures their proxies.
// It needs no restart for this, as it would for a variable.
//
// Such an istiod claims each gateway that names no revision, even if the tag default is another's.
// The two would then rewrite the gateway in turn, several times a second.
func SuspendGateways(o *unstructured.Unstructured) {
	if config := templatesOf(o); config != "" {
		tree.Get[tree.Map](o.Object, "data")["config"] = gatewayTemplate.ReplaceAllString(config, "  suspended-$1:")
	}
}

// GatewaysSuspended reports whether SuspendGateways has changed o.
func GatewaysSuspended(o *unstructured.Unstructured) bool {
	return suspendedTemplate.MatchString(templatesOf(o))
}

// HasGatewayTemplates reports whether SuspendGateways would change o.
func HasGatewayTemplates(o *unstructured.Unstructured) bool {
	return gatewayTemplate.MatchString(templatesOf(o))
}

func templatesOf(o *unstructured.Unstructured) string {
	if o == nil || o.GetKind() != "ConfigMap" || o.GetName() != injectorConfig {
		return ""
	}
	return tree.Get[string](o.Object, "data.config")
}
