package operator

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type eckStatus struct {
	Phase              string      `json:"phase"`
	Health             string      `json:"health"`
	Version            string      `json:"version"`
	AvailableNodes     int32       `json:"availableNodes"`
	ObservedGeneration int64       `json:"observedGeneration"`
	Conditions         []condition `json:"conditions"`
	Operations         struct {
		Upgrade struct {
			Nodes []struct {
				Name string `json:"name"`
				// Predicate names the rule that keeps the node from being restarted.
				Predicate string `json:"predicate"`
			} `json:"nodes"`
		} `json:"upgrade"`
		Downscale struct {
			Nodes []struct {
				Name        string `json:"name"`
				Explanation string `json:"explanation"`
			} `json:"nodes"`
		} `json:"downscale"`
	} `json:"inProgressOperations"`
}

// describe adds the status of an object of some generation to a view that has the spec.
func (s eckStatus) describe(v *View, generation int64) {
	v.Running = s.Version
	v.Health = s.Health
	v.Available = s.AvailableNodes
	if lower(s.Version, v.Version) {
		v.Change = upgrading(s.Version, v.Version)
	}
	if s.ObservedGeneration != generation {
		v.Pending = "ECK has not seen the latest change"
		return
	}
	v.Cause = s.cause()
	switch s.Phase {
	case "Invalid":
		v.Rejection = fmt.Sprintf("ECK finds Elasticsearch %q invalid; see that object's events, and correct the spec", v.Name)
	case "Ready":
		v.Pending = unhealthy(v.Health)
	default:
		v.Pending = "ECK's phase is " + cmp.Or(s.Phase, "not set")
	}
}

// cause returns why ECK has not finished, with the first node that it is held up by.
func (s eckStatus) cause() string {
	var reason string
	for _, c := range s.Conditions {
		if c.Type == "ReconciliationComplete" && c.Status == metav1.ConditionFalse {
			reason = c.Message
		}
	}
	for _, node := range s.Operations.Downscale.Nodes {
		if node.Explanation != "" {
			return join(reason, fmt.Sprintf("node %s cannot leave: %s", node.Name, node.Explanation))
		}
	}
	for _, node := range s.Operations.Upgrade.Nodes {
		if node.Predicate != "" {
			return join(reason, fmt.Sprintf("node %s waits for the rule %s", node.Name, node.Predicate))
		}
	}
	return reason
}
