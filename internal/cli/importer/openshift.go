package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const (
	openShiftGroup = "logging.openshift.io"
	poolID         = "genUUID"
)

type openShiftSpec struct {
	Redundancy string          `json:"redundancyPolicy"`
	Nodes      []openShiftPool `json:"nodes"`
}

type openShiftPool struct {
	ID    string   `json:"genUUID"`
	Count int32    `json:"nodeCount"`
	Roles []string `json:"roles"`
}

func convertOpenShift(o *object) {
	c, spec := readCluster[openShiftSpec](o, v1alpha1.OperatorOpenShift, "nodes")
	if c == nil {
		return
	}
	for i, pool := range spec.Nodes {
		if pool.ID == "" {
			o.warnf(tree.Item("spec.nodes", i), "has no %s, so it takes that of the live pool that is like it; import from the cluster to pin the ID, which names its volumes", poolID)
		}
	}
	spec.extract(c)
	c.emit(o, origins{forProvider: "spec", forProvider + ".nodePools": "spec.nodes", forProvider + ".redundancy": "spec.redundancyPolicy"})
}

func (s openShiftSpec) extract(c *cluster) {
	c.Redundancy = v1alpha1.Redundancy(strings.TrimSuffix(s.Redundancy, "Redundancy"))
	remove(c.rest, "redundancyPolicy")
	if c.rest["managementState"] == "Managed" {
		remove(c.rest, "managementState")
	}
	seen := map[string]int{}
	c.extractPools(func(i int, rest tree.Map) v1alpha1.NodePool {
		given := s.Nodes[i]
		// The operator's pools have no names, and their roles cannot change.
		name := cmp.Or(strings.Join(slices.Sorted(slices.Values(given.Roles)), "-"), "nodes")
		seen[name]++
		if seen[name] > 1 {
			name = fmt.Sprintf("%s-%d", name, seen[name])
		}
		remove(rest, "nodeCount", "roles")
		if given.ID == "" {
			remove(rest, poolID)
			// The dry run needs an ID, which the operator would have generated.
			tree.Maps(c.given, c.pools)[i][poolID] = fmt.Sprint("drawn", i)
		}
		return v1alpha1.NodePool{
			Name: name, Count: given.Count, Roles: given.Roles,
			Resources: extractResources(rest), Storage: extractStorage(rest, "storage.size", "storage.storageClassName"),
		}
	})
}
