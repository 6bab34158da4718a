package target

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// fleetServerResolver resolves an Agent of ECK's that runs Fleet Server.
var fleetServerResolver = componentResolver{
	resource:      operator.TargetResource(v1alpha1.TargetAgent),
	serviceSuffix: "-agent-http",
	port:          8220,
	check:         checkFleetServer,
}

func checkFleetServer(agent *unstructured.Unstructured) error {
	if enabled, _, _ := unstructured.NestedBool(agent.Object, "spec", "fleetServerEnabled"); !enabled {
		return fault.Invalidf("Agent %s/%s is no Fleet Server, and so has no address; point to one with spec.fleetServerEnabled", agent.GetNamespace(), agent.GetName())
	}
	return nil
}
