package operator

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/quantity"
)

// A layout says what an operator does when a field of its object changes.
type layout struct {
	// pools is the key of the list of pools in the spec.
	pools string
	// restarting and quiet are the keys, of the spec or of a pool, whose change does and does not
	// restart nodes. The provider sets other keys only from overrides.
	restarting, quiet []string
}

var layouts = map[v1alpha1.Operator]layout{
	v1alpha1.OperatorECK: {
		pools:      "nodeSets",
		restarting: []string{"config", "image", "podTemplate"},
		quiet:      []string{"count", "volumeClaimTemplates", eckPolicy},
	},
	v1alpha1.OperatorOpenSearch: {
		pools:      "nodePools",
		restarting: []string{"additionalConfig", "env", "jvm", "resources", "roles"},
		quiet:      []string{"replicas", "diskSize", "persistence", "confMgmt"},
	},
	v1alpha1.OperatorOpenShift: {
		pools:      "nodes",
		restarting: []string{"nodeSpec", "resources"},
		quiet:      []string{"nodeCount", "storage", "redundancyPolicy", "managementState"},
	},
}

// A Preview is what an operator does to the nodes once all the steps of an update are written.
type Preview struct {
	// Before and After have the object as it is, and as it will be.
	Before, After *View
	Pools         []PoolChange
	// Fields are those outside the pools, other than the version.
	Fields FieldChanges
	// DeletesVolumes says that a removed node's volume goes with it.
	DeletesVolumes bool
	// MovesData says that the operator empties a node before it removes that.
	MovesData bool
}

// A PoolChange is one pool, before and after. A pool that is missing on one side is zero there.
type PoolChange struct {
	Before, After Pool
	// Grows says that its volumes do.
	Grows  bool
	Fields FieldChanges
}

// FieldChanges are keys of an operator's object, and never their values.
type FieldChanges struct {
	// Restarting restart nodes. For Unknown, only the operator can tell.
	Restarting, Unknown []string
}

// PreviewUpdate returns what follows from an update that Decide allows.
func PreviewUpdate(want Desired, live *unstructured.Unstructured) (*Preview, error) {
	// With no nodes in the status, a removal is planned in one step.
	settled := live.DeepCopy()
	delete(settled.Object, "status")
	plan := want.request().Update(settled)
	if plan.Object == nil {
		return nil, plan.Blocked
	}
	operator, layout := For(want.Spec.Operator), layouts[want.Spec.Operator]
	before, beforeErr := operator.Read(live)
	after, afterErr := operator.Read(plan.Object)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return nil, err
	}
	drains, _, _ := unstructured.NestedBool(plan.Object.Object, "spec", "confMgmt", "smartScaler")
	v := &Preview{
		Before: before, After: after,
		DeletesVolumes: want.Spec.Operator == v1alpha1.OperatorECK,
		MovesData:      operator.Traits().migrates || drains,
	}
	oldSpec, oldPools := layout.split(live, before)
	newSpec, newPools := layout.split(plan.Object, after)
	v.Fields = layout.compare(oldSpec, newSpec)

	isAskedFor := func(p Pool) bool {
		return p.Count > 0 || slices.ContainsFunc(want.Spec.NodePools, func(asked v1alpha1.NodePool) bool { return asked.Name == p.Name })
	}
	// OpenShift's object keeps a removed pool for a while, with no nodes.
	after.Pools = slices.DeleteFunc(after.Pools, func(p Pool) bool { return !isAskedFor(p) })
	for _, p := range before.Pools {
		if _, stays := after.pool(p); !stays && p.Count > 0 {
			v.Pools = append(v.Pools, PoolChange{Before: p})
		}
	}
	for _, p := range after.Pools {
		old, _ := before.pool(p)
		change := PoolChange{Before: old, After: p}
		if old.Count > 0 && p.Count > 0 {
			order, valid := quantity.Compare(p.Size, old.Size)
			change.Grows = valid && order > 0
			change.Fields = layout.compare(oldPools[old.Name], newPools[p.Name])
		}
		v.Pools = append(v.Pools, change)
	}
	return v, nil
}

// split returns an object's spec without its version and its pools, and the pools by name.
func (l layout) split(u *unstructured.Unstructured, v *View) (spec tree, pools map[string]tree) {
	spec, _, _ = unstructured.NestedMap(u.Object, "spec")
	items, _ := spec[l.pools].([]any)
	pools = map[string]tree{}
	for i, item := range items {
		pools[v.Pools[i].Name], _ = item.(tree)
	}
	delete(spec, l.pools)
	delete(spec, "version")
	unstructured.RemoveNestedField(spec, "general", "version")
	return spec, pools
}

// compare goes by the text, since a merge keeps the live spelling of a value that is equal.
func (l layout) compare(before, after tree) FieldChanges {
	all := tree{}
	maps.Copy(all, before)
	maps.Copy(all, after)
	var changes FieldChanges
	for _, key := range slices.Sorted(maps.Keys(all)) {
		bothEmpty := empty(before[key]) && empty(after[key])
		switch {
		case bothEmpty, asText(before[key]) == asText(after[key]), slices.Contains(l.quiet, key):
		case slices.Contains(l.restarting, key):
			changes.Restarting = append(changes.Restarting, key)
		default:
			changes.Unknown = append(changes.Unknown, key)
		}
	}
	return changes
}
