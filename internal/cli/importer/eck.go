package importer

import (
	"reflect"
	"slices"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

type eckSpec struct {
	Version  string `json:"version"`
	Policy   string `json:"volumeClaimDeletePolicy"`
	NodeSets []struct {
		Name   string   `json:"name"`
		Count  int32    `json:"count"`
		Config tree.Map `json:"config"`
	} `json:"nodeSets"`
}

func convertECK(o *object) {
	c, spec := readCluster[eckSpec](o, v1alpha1.OperatorECK, "nodeSets")
	if c == nil {
		return
	}
	c.Version = spec.Version
	lift(c.rest, "version")
	policies := map[string]v1alpha1.VolumePolicy{"DeleteOnScaledownOnly": v1alpha1.VolumesRetain, "DeleteOnScaledownAndClusterDeletion": v1alpha1.VolumesDelete}
	if c.VolumePolicy = policies[spec.Policy]; c.VolumePolicy != "" {
		lift(c.rest, "volumeClaimDeletePolicy")
	}
	c.liftPools(func(i int, rest tree.Map) v1alpha1.NodePool {
		set := spec.NodeSets[i]
		pool := v1alpha1.NodePool{Name: set.Name, Count: set.Count, Roles: liftECKRoles(set.Config), Config: raw(set.Config)}
		pool.Resources, pool.Storage = liftECKResources(rest), liftECKStorage(rest)
		for _, key := range []string{"name", "count", "config"} {
			lift(rest, key)
		}
		return pool
	})
	c.emit(o, origins{forProvider: "spec", forProvider + ".nodePools": "spec.nodeSets"})
}

// liftECKRoles takes roles only in the form that we write. Any other stays in the config.
func liftECKRoles(config tree.Map) []string {
	const key = "node.roles"
	var roles []string
	if tree.Convert(config[key], &roles) != nil || roles == nil || len(slices.Compact(slices.Sorted(slices.Values(roles)))) != len(roles) {
		return nil
	}
	delete(config, key)
	return roles
}

// liftItem lets take lift fields from a list's item of some name. If that leaves only
// the name, which we write ourselves, the list goes too.
func liftItem(pool tree.Map, path, namePath, name string, take func(item tree.Map) bool) {
	list := tree.Get[[]any](pool, path)
	for _, item := range tree.Maps(pool, path) {
		if tree.Get[string](item, namePath) == name && take(item) && len(list) == 1 && reflect.DeepEqual(item, tree.At(namePath, name)) {
			lift(pool, path)
		}
	}
}

func liftECKResources(pool tree.Map) (resources *v1alpha1.Resources) {
	liftItem(pool, "podTemplate.spec.containers", "name", "elasticsearch", func(container tree.Map) bool {
		resources = liftResources(container)
		return resources != nil
	})
	return resources
}

func liftECKStorage(pool tree.Map) (storage *v1alpha1.Storage) {
	liftItem(pool, "volumeClaimTemplates", "metadata.name", "elasticsearch-data", func(claim tree.Map) bool {
		// We write an access mode with the size, which would be a change.
		if tree.Get[any](claim, "spec.accessModes") == nil {
			return false
		}
		if storage = liftStorage(claim, "spec.resources.requests.storage", "spec.storageClassName"); storage != nil {
			liftAccessModes(claim, "spec.accessModes")
		}
		return storage != nil
	})
	return storage
}
