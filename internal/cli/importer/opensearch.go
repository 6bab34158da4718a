package importer

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const (
	openSearchGroup = "opensearch.org"
	openSearchKind  = "OpenSearchCluster"
)

// fullVersion matches the version at the start of a tag, and shortVersion one that lacks parts.
var (
	fullVersion  = regexp.MustCompile(`^\d+\.\d+\.\d+`)
	shortVersion = regexp.MustCompile(`^\d+(\.\d+)?$`)
)

type openSearchSpec struct {
	General struct {
		Version string `json:"version"`
		Image   string `json:"image"`
	} `json:"general"`
	NodePools []struct {
		Component string   `json:"component"`
		Replicas  int32    `json:"replicas"`
		Roles     []string `json:"roles"`
		Config    tree.Map `json:"additionalConfig"`
	} `json:"nodePools"`
}

func convertOpenSearch(o *object) {
	if o.source.Group != openSearchGroup && o.run.find(openSearchGroup, openSearchKind, o.home(), o.Name) != nil {
		o.notef("", "skipped, since the operator has moved it to %s, where it is imported", openSearchGroup)
		return
	}
	c, spec := readCluster[openSearchSpec](o, v1alpha1.OperatorOpenSearch, "nodePools")
	if c == nil {
		return
	}
	// A tag such as 3 or latest stays in the overrides, so that the image does not change.
	if c.Version = spec.version(o); c.Version == spec.General.Version {
		lift(c.rest, "general.version")
	}
	c.liftPools(func(i int, rest tree.Map) v1alpha1.NodePool {
		given := spec.NodePools[i]
		pool := v1alpha1.NodePool{
			Name: given.Component, Count: given.Replicas, Roles: given.Roles, Config: raw(tree.Get[tree.Map](rest, "additionalConfig")),
			Resources: liftResources(rest), Storage: liftOpenSearchStorage(rest),
		}
		for _, key := range []string{"component", "replicas", "roles", "additionalConfig"} {
			lift(rest, key)
		}
		return pool
	})
	c.emit(o, origins{forProvider: "spec", forProvider + ".version": "spec.general.version"})
}

// version returns one of three parts, or else the spec's own for the CRD to refuse.
func (s openSearchSpec) version(o *object) string {
	given, image := s.General.Version, s.General.Image
	if fullVersion.MatchString(given) {
		return given
	}
	derived := cmp.Or(fullVersion.FindString(tree.Get[string](o.in.Value, "status.version")), fullVersion.FindString(image[strings.LastIndex(image, ":")+1:]))
	if shortVersion.MatchString(given) {
		derived = cmp.Or(derived, fullVersion.FindString(given+".0.0"))
	}
	if derived != "" {
		o.warnf("spec.general.version", "is no version of three parts, so %s stands for it; set the one that runs, and remove any in overrides.general, which would win", derived)
	}
	return cmp.Or(derived, given)
}

func liftOpenSearchStorage(pool tree.Map) *v1alpha1.Storage {
	const class, modes = "persistence.pvc.storageClass", "persistence.pvc.accessModes"
	// The operator writes this where no size was given.
	if word(pool["diskSize"]) == "0" {
		lift(pool, "diskSize")
	}
	// We write an access mode with the class, which would be a change.
	if tree.Get[any](pool, modes) == nil {
		return liftStorage(pool, "diskSize", "")
	}
	storage := liftStorage(pool, "diskSize", class)
	if storage != nil && storage.ClassName != "" {
		liftAccessModes(pool, modes)
	}
	return storage
}
