package render

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// applyUpdateStrategy makes k8s.strategy a DaemonSet's updateStrategy. istioctl puts it under
// strategy, a field that a DaemonSet lacks. One that only a Deployment can have is skipped.
func (r *render) applyUpdateStrategy(path string, workload *unstructured.Unstructured, given tree.Map) {
	if len(given) == 0 {
		return
	}
	if given["type"] == "OnDelete" {
		setUpdateStrategy(workload, tree.Map{"type": "OnDelete"})
		return
	}
	if given["type"] != nil && given["type"] != "RollingUpdate" {
		r.warnf(path, "has no effect, since a DaemonSet's type must be RollingUpdate or OnDelete")
		return
	}
	surge := tree.Get[any](given, "rollingUpdate.maxSurge")
	unavailable := tree.Get[any](given, "rollingUpdate.maxUnavailable")
	switch {
	case surge == nil && unavailable == nil:
	case isNone(surge) == isNone(unavailable):
		r.warnf(path, "has no effect, since a DaemonSet needs exactly one of maxSurge and maxUnavailable above 0")
	case isNone(surge):
		setUpdateStrategy(workload, rollingUpdate(int64(0), unavailable))
	default:
		setUpdateStrategy(workload, rollingUpdate(surge, int64(0)))
	}
}

func isNone(bound any) bool { return bound == nil || bound == int64(0) || bound == "0%" }

func rollingUpdate(surge, unavailable any) tree.Map {
	return tree.Map{"type": "RollingUpdate", "rollingUpdate": tree.Map{"maxSurge": surge, "maxUnavailable": unavailable}}
}

func setUpdateStrategy(workload *unstructured.Unstructured, strategy tree.Map) {
	// This copies the strategy. It fails only if the chart's spec is no map.
	_ = unstructured.SetNestedMap(workload.Object, strategy, "spec", "updateStrategy")
}
