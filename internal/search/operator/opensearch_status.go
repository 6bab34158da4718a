package operator

import (
	"fmt"
	"strings"
)

type openSearchStatus struct {
	Phase          string `json:"phase"`
	Initialized    bool   `json:"initialized"`
	Health         string `json:"health"`
	Version        string `json:"version"`
	AvailableNodes int32  `json:"availableNodes"`
	Components     []struct {
		Component string `json:"component"`
		Status    string `json:"status"`
		// Description is a pool's name, for the components that work on one.
		Description string   `json:"description"`
		Conditions  []string `json:"conditions"`
	} `json:"componentsStatus"`
}

// describe adds the status to a view that has the spec.
func (s openSearchStatus) describe(v *View) {
	v.Health = s.Health
	v.Available = s.AvailableNodes
	v.recorded = s.Version
	// Only initialized counts, because the phase and the version are set before any pod exists.
	v.Pending = "the cluster has not formed yet"
	if s.Initialized {
		v.Running = s.Version
		v.Pending = unhealthy(v.Health)
	}
	switch {
	case lower(v.Version, s.Version):
		// The recorded version may never have run.
		if s.Initialized {
			v.Running = v.Version
		}
		v.Rejection = fmt.Sprintf("the OpenSearch operator has recorded version %s, and restarts and upgrades nothing while the spec has the lower %s; set the version to %[1]s or later, or, if no node ever ran that, delete OpenSearchCluster %[3]q, which is made again on the same volumes", s.Version, v.Version, v.Name)
	case s.Initialized && s.Version != "" && s.Version != v.Version:
		v.Change = upgrading(s.Version, v.Version)
	case s.Phase == "UPGRADING":
		v.Change = "an upgrade is ending"
	}
	for _, c := range s.Components {
		switch c.Component + " " + c.Status {
		case "Upgrader Upgrading":
			// The operator leaves this behind when an upgrade is taken back.
			if v.Change != "" && len(c.Conditions) > 0 {
				v.Cause = fmt.Sprintf("pool %q: %s", c.Description, strings.Join(c.Conditions, ", "))
			}
		case "RollingRestart InProgress":
			v.noteChange("the nodes are being restarted")
		case "Scaler Excluded":
			v.noteChange(fmt.Sprintf("data is being moved off a node of pool %q", c.Description))
		case "Securityconfig Failed":
			v.noteCause("the Job that applies the security configuration has failed")
		}
	}
}
