package operator

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

func (o *openShiftObject) poolIDs() map[string]string {
	var ids map[string]string
	// A damaged annotation is treated as absent.
	_ = json.Unmarshal([]byte(o.Annotations[annotationPools]), &ids)
	return ids
}

// assignIDs gives each pool its genUUID. That names the pool's volumes, so it is never
// random, and never changes.
func (o *openShiftObject) assignIDs(pools []v1alpha1.NodePool) (map[string]string, error) {
	known := o.poolIDs()
	ids := map[string]string{}
	for _, pool := range pools {
		overrides, _ := parseTree("", pool.Overrides) // Rendering reports the error.
		pinned, _ := overrides["genUUID"].(string)
		if id := known[pool.Name]; id != "" && pinned != "" && id != pinned {
			return nil, fault.Invalidf("the genUUID of pool %q cannot change from %s, which names its volumes; set it back", pool.Name, id)
		}
		ids[pool.Name] = cmp.Or(known[pool.Name], pinned)
	}
	if known == nil {
		if err := o.adopt(pools, ids); err != nil {
			return nil, err
		}
	}
	for name, id := range ids {
		ids[name] = cmp.Or(id, owner.Hash(name))
	}
	return ids, nil
}

// adopt pairs the pools that have no ID with live ones: first by roles, count and
// size, and then by roles alone where that is unambiguous.
func (o *openShiftObject) adopt(pools []v1alpha1.NodePool, ids map[string]string) error {
	candidates := func(pool v1alpha1.NodePool) []openShiftPool {
		return slices.DeleteFunc(slices.Clone(o.Spec.Nodes), func(live openShiftPool) bool {
			return ids[pool.Name] != "" || !sameRoles(live.Roles, openShiftRoles(pool)) || slices.Contains(slices.Collect(maps.Values(ids)), live.ID)
		})
	}
	for _, pool := range pools {
		size := string(cmp.Or(pool.Storage, &v1alpha1.Storage{}).Size)
		for _, live := range candidates(pool) {
			if live.Count == pool.Count && equal(".size", size, string(live.Storage.Size)) {
				ids[pool.Name] = cmp.Or(ids[pool.Name], live.ID)
			}
		}
	}
	for _, pool := range pools {
		competes := func(other v1alpha1.NodePool) bool {
			return other.Name != pool.Name && ids[other.Name] == "" && sameRoles(openShiftRoles(other), openShiftRoles(pool))
		}
		switch live := candidates(pool); {
		case len(live) == 0:
		case len(live) > 1 || slices.ContainsFunc(pools, competes):
			return fault.Invalidf("it is not clear which live pool is meant by %q; name its ID in the pool's overrides, as in genUUID: %s", pool.Name, live[0].ID)
		default:
			ids[pool.Name] = live[0].ID
		}
	}
	return nil
}

func sameRoles(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// ofPool reports whether a workload belongs to a pool, judging by its name.
func ofPool(workload, id string) bool { return strings.Contains(workload+"-", "-"+id+"-") }
