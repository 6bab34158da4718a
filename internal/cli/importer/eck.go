package importer

import (
	"reflect"

	"k8s.io/apimachinery/pkg/util/sets"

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
	remove(c.rest, "version")
	policies := map[string]v1alpha1.VolumePolicy{"DeleteOnScaledownOnly": v1alpha1.VolumesRetain, "DeleteOnScaledownAndClusterDeletion": v1alpha1.VolumesDelete}
	c.VolumePolicy = policies[spec.Policy]
	if c.VolumePolicy != "" {
		remove(c.rest, "volumeClaimDeletePolicy")
	}
	c.extractPools(func(i int, rest tree.Map) v1alpha1.NodePool {
		set := spec.NodeSets[i]
		pool := v1alpha1.NodePool{Name: set.Name, Count: set.Count}
		pool.Roles = extractECKRoles(set.Config)
		pool.Config = raw(set.Config)
		pool.Resources = extractECKResources(rest)
		pool.Storage = extractECKStorage(rest)
		remove(rest, "name", "count", "config")
		return pool
	})
	c.emit(o, origins{forProvider: "spec", forProvider + ".nodePools": "spec.nodeSets"})
}

// extractECKRoles takes the roles only if they have the form that we write. Otherwise they stay in the config.
func extractECKRoles(config tree.Map) []string {
	const key = "node.roles"
	var roles []string
	if err := tree.Convert(config[key], &roles); err != nil || roles == nil || sets.New(roles...).Len() != len(roles) {
		return nil
	}
	delete(config, key)
	return roles
}

// extractFromItem calls extract on the named item of a list. If only the item's name is then left,
// it removes the list, because we write that name ourselves.
func extractFromItem(pool tree.Map, path, namePath, name string, extract func(item tree.Map) bool) {
	list := tree.Get[[]any](pool, path)
	for _, item := range tree.Maps(pool, path) {
		if tree.Get[string](item, namePath) != name {
			continue
		}
		extracted := extract(item)
		if extracted && len(list) == 1 && reflect.DeepEqual(item, tree.At(namePath, name)) {
			remove(pool, path)
		}
	}
}

func extractECKResources(pool tree.Map) (resources *v1alpha1.Resources) {
	extractFromItem(pool, "podTemplate.spec.containers", "name", "elasticsearch", func(container tree.Map) bool {
		resources = extractResources(container)
		return resources != nil
	})
	return resources
}

func extractECKStorage(pool tree.Map) (storage *v1alpha1.Storage) {
	extractFromItem(pool, "volumeClaimTemplates", "metadata.name", "elasticsearch-data", func(claim tree.Map) bool {
		// With a size we also write an access mode, which would change a claim that has none.
		if tree.Get[any](claim, "spec.accessModes") == nil {
			return false
		}
		storage = extractStorage(claim, "spec.resources.requests.storage", "spec.storageClassName")
		if storage != nil {
			extractAccessModes(claim, "spec.accessModes")
		}
		return storage != nil
	})
	return storage
}
