package operator

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// leaving returns the removed pools that must stay with no nodes, since the operator
// stops all changes if an ID in its status is not in the spec. It adds them to ids.
func (o *openShiftObject) leaving(live *unstructured.Unstructured, ids map[string]string) []any {
	var pools []any
	known := o.poolIDs()
	for _, name := range slices.Sorted(maps.Keys(known)) {
		id := known[name]
		i := slices.IndexFunc(o.Spec.Nodes, func(p openShiftPool) bool { return p.ID == id })
		if i < 0 || slices.Contains(slices.Collect(maps.Values(ids)), id) {
			continue
		}
		hasNodes := o.Status.dataNodes(o.Name, id) > 0 || o.Status.statefulSet(o.Name, id) != nil
		if o.Spec.Nodes[i].Count == 0 && !hasNodes {
			continue
		}
		// Any other change to the pool would restart the nodes that it still has.
		pool := maps.Clone(poolsOf(live)[i])
		pool["nodeCount"] = int64(0)
		if !slices.Contains(o.Spec.Nodes[i].Roles, roleData) {
			// The operator never scales a StatefulSet, but deletes one that no pool calls for.
			pool["roles"] = []any{roleData}
		}
		ids[name] = id
		pools = append(pools, pool)
	}
	return pools
}

// poolsOf returns the items of spec.nodes, not copies of them.
func poolsOf(object *unstructured.Unstructured) []tree {
	field, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "nodes")
	items, _ := field.([]any)
	pools := make([]tree, len(items))
	for i, item := range items {
		pools[i], _ = item.(tree)
	}
	return pools
}

// shardReplicas returns how many replicas the operator keeps of each shard.
func shardReplicas(redundancy string, dataNodes int32) int32 {
	switch strings.TrimSuffix(redundancy, "Redundancy") {
	case "Single":
		return 1
	case "Multiple":
		return (dataNodes - 1) / 2
	case "Full":
		return dataNodes - 1
	default:
		return 0
	}
}

// A dataPool is where a pool of data nodes stands on the way to its count.
type dataPool struct {
	// item is the pool in the object that is to be written.
	item tree
	// made is how many nodes the operator has made, and asked how many the live spec has.
	wanted, made, asked int32
	masters             bool
}

func (o *openShiftObject) dataPools(next *unstructured.Unstructured, wanted []openShiftPool) []dataPool {
	var pools []dataPool
	for i, item := range poolsOf(next) {
		p := wanted[i]
		if !slices.Contains(p.Roles, roleData) {
			continue
		}
		pool := dataPool{item: item, wanted: p.Count, made: o.Status.dataNodes(o.Name, p.ID), masters: slices.Contains(p.Roles, roleMaster)}
		if j := slices.IndexFunc(o.Spec.Nodes, func(live openShiftPool) bool { return live.ID == p.ID }); j >= 0 {
			pool.asked = o.Spec.Nodes[j].Count
		}
		pools = append(pools, pool)
	}
	return pools
}

// nextToShrink returns the index of the pool that loses a node now, or -1 if none may.
func (s openShiftStatus) nextToShrink(pools []dataPool) int {
	if begun := slices.IndexFunc(pools, func(p dataPool) bool { return p.made > max(p.wanted, p.asked) }); begun >= 0 {
		return begun
	}
	var made, staying int32
	for _, p := range pools {
		// New nodes come first, except for masters, for which there may be no room yet.
		if p.wanted > p.made && !p.masters {
			return -1
		}
		made += p.made
		staying += min(p.wanted, p.made)
	}
	// The health counts only if it was read after the last node had left.
	lastHasLeft := s.Cluster.DataNodes <= made && s.pods(roleData).Len() <= int(made)
	if s.Cluster.Status != "green" || !lastHasLeft || s.Cluster.DataNodes < staying {
		return -1
	}
	return slices.IndexFunc(pools, func(p dataPool) bool { return p.made > p.wanted })
}

// removeOneAtATime cuts a plan down to the removal of one data node. The operator drains no node,
// so the replicas have to be rebuilt before the next one goes.
func removeOneAtATime(plan *Plan, live *unstructured.Unstructured) error {
	before, err := decode[openShiftObject](live)
	if err != nil {
		return err
	}
	target, err := decode[openShiftObject](plan.Object)
	if err != nil {
		return err
	}
	pools := before.dataPools(plan.Object, target.Spec.Nodes)
	if !slices.ContainsFunc(pools, func(p dataPool) bool { return p.made > p.wanted }) {
		return nil
	}
	plan.Change = removingNodes
	shrinks := before.Status.nextToShrink(pools)
	isLast := true
	for i, p := range pools {
		count := max(p.wanted, p.made)
		if i == shrinks {
			count--
		}
		p.item["nodeCount"] = int64(count)
		isLast = isLast && count == p.wanted
	}
	if isLast {
		return nil
	}

	step, err := openShift{}.Read(plan.Object)
	if err != nil {
		return err
	}
	if step.count(roleMaster) > openShiftMaxMasters {
		return fault.Invalidf("data nodes go one at a time, so there would be more than %d masters meanwhile; remove the old masters first, and add the new ones when the cluster is Ready", openShiftMaxMasters)
	}
	if shardReplicas(step.redundancy, step.count(roleData)) == 0 {
		// The nodes that have yet to go need replicas.
		_ = unstructured.SetNestedField(plan.Object.Object, singleRedundancy, "spec", "redundancyPolicy") // spec is an object.
	}
	if asText(plan.Object.Object) == asText(live.Object) {
		return fault.Queuedf("waiting for the last data node to have left, and for green health, before the next is removed")
	}
	if len(plan.Drift) == 0 {
		plan.Drift = drift.Report{"spec.nodes: it removes several data nodes at once, which the operator refuses"}
	}
	return nil
}
