package operatorsim

import (
	"cmp"
	"slices"
	"time"

	utilversion "k8s.io/apimachinery/pkg/util/version"
)

const day = 24 * time.Hour

// forms reports whether the nodes can make a cluster. A lone manager has no vote, because the
// operator starts the cluster from a node that it then removes. Only the role data holds data.
func (s openSearchSpec) forms() bool {
	var managers, dataNodes int64
	for _, pool := range s.NodePools {
		if slices.Contains(pool.Roles, "cluster_manager") || slices.Contains(pool.Roles, "master") {
			managers += pool.Replicas
		}
		if slices.Contains(pool.Roles, "data") {
			dataNodes += pool.Replicas
		}
	}
	return managers > 1 && dataNodes > 0
}

// certificatesExpired lets the time from Age pass, and reports whether a certificate that the
// nodes have loaded is past its end.
func (rec *reconciliation) certificatesExpired(spec openSearchSpec) bool {
	passed := rec.takeAge()
	tls := spec.Security.TLS
	reloads := tls.HTTP != nil && tls.HTTP.EnableHotReload && !below(spec.General.Version, "2.19.1")
	expired := false
	for layer, block := range map[string]*openSearchTLS{"http": tls.HTTP, "transport": tls.Transport} {
		if block == nil || !block.Generate {
			continue
		}
		rec.certificateAge[layer] += passed
		renews := rec.kind.group != oldOpenSearchGroup && block.RotateDaysBeforeExpiry > 0
		if renews && reloads {
			rec.certificateAge[layer] = 0
		}
		expired = expired || rec.certificateAge[layer] >= cmp.Or(block.Duration.Duration, 365*day)
	}
	return expired
}

// upgradeOpenSearch sets the status's version and phase, and returns the version that the nodes run.
func (rec *reconciliation) upgradeOpenSearch(spec openSearchSpec, status *openSearchStatus) string {
	wanted := spec.General.Version
	// The first version is recorded before any node has run it, and it never falls.
	status.Version = cmp.Or(status.Version, wanted)
	switch {
	case !status.Initialized:
		return wanted
	case wanted == status.Version || below(wanted, status.Version):
		return cmp.Or(rec.version, wanted)
	case rec.stalled():
		status.Phase = "UPGRADING"
		status.Components = []openSearchComponent{{"Upgrader", "Upgrading", spec.NodePools[0].Component, []string{"preparing for pod delete"}}}
		return status.Version
	default:
		status.Version = wanted
		return wanted
	}
}

// below is false unless both are versions.
func below(a, b string) bool {
	x, errA := utilversion.ParseGeneric(a)
	y, errB := utilversion.ParseGeneric(b)
	return errA == nil && errB == nil && x.LessThan(y)
}
