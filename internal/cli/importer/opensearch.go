package importer

import (
	"cmp"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const (
	openSearchGroup = "opensearch.org"
	openSearchKind  = "OpenSearchCluster"
	openSearchPort  = 9200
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
		// Host is where the operator reaches the cluster, if not at its Service.
		Host string `json:"operatorClusterURL"`
		Port int    `json:"httpPort"`
	} `json:"general"`
	Security struct {
		TLS struct {
			HTTP *struct {
				Enabled *bool `json:"enabled"`
			} `json:"http"`
		} `json:"tls"`
	} `json:"security"`
	NodePools []struct {
		Component string   `json:"component"`
		Replicas  int32    `json:"replicas"`
		Roles     []string `json:"roles"`
		Config    tree.Map `json:"additionalConfig"`
	} `json:"nodePools"`
}

func convertOpenSearch(o *object) {
	if o.source.Group != openSearchGroup && o.run.find(openSearchGroup, openSearchKind, o.namespace(), o.Name) != nil {
		o.notef("", "skipped, since the operator has moved it to %s, where it is imported", openSearchGroup)
		return
	}
	c, spec := readCluster[openSearchSpec](o, v1alpha1.OperatorOpenSearch, "nodePools")
	if c == nil {
		return
	}
	// A tag such as 3 or latest stays in the overrides, so that the image does not change.
	c.Version = spec.version(o)
	if c.Version == spec.General.Version {
		remove(c.rest, "general.version")
	}
	c.URL = spec.url()
	c.extractPools(func(i int, rest tree.Map) v1alpha1.NodePool {
		given := spec.NodePools[i]
		pool := v1alpha1.NodePool{Name: given.Component, Count: given.Replicas, Roles: given.Roles}
		pool.Config = raw(tree.Get[tree.Map](rest, "additionalConfig"))
		pool.Resources = extractResources(rest)
		pool.Storage = extractOpenSearchStorage(rest)
		remove(rest, "component", "replicas", "roles", "additionalConfig")
		return pool
	})
	c.emit(o, origins{forProvider: "spec", forProvider + ".version": "spec.general.version", forProvider + ".url": "spec.general.operatorClusterURL"})
}

// url returns the address that the operator uses in place of the Service, or "". Such a cluster's
// certificate usually has only that host.
func (s openSearchSpec) url() string {
	if s.General.Host == "" {
		return ""
	}
	scheme := "http"
	if tls := s.Security.TLS.HTTP; tls != nil && (tls.Enabled == nil || *tls.Enabled) {
		scheme = "https"
	}
	return scheme + "://" + net.JoinHostPort(s.General.Host, strconv.Itoa(cmp.Or(s.General.Port, openSearchPort)))
}

// version returns a version of three parts. If it finds none, it returns the spec's own, which the CRD refuses.
func (s openSearchSpec) version(o *object) string {
	given := s.General.Version
	image := s.General.Image
	if fullVersion.MatchString(given) {
		return given
	}
	derived := cmp.Or(fullVersion.FindString(tree.Read[string](o.in.Node, "status.version")), fullVersion.FindString(image[strings.LastIndex(image, ":")+1:]))
	if shortVersion.MatchString(given) {
		derived = cmp.Or(derived, fullVersion.FindString(given+".0.0"))
	}
	if derived != "" {
		o.warnf("spec.general.version", "is no version of three parts, so %s stands for it; set the one that runs, and remove any in overrides.general, which would win", derived)
	}
	return cmp.Or(derived, given)
}

func extractOpenSearchStorage(pool tree.Map) *v1alpha1.Storage {
	const class = "persistence.pvc.storageClass"
	const modes = "persistence.pvc.accessModes"
	// The operator writes this where no size was given.
	if asText(pool["diskSize"]) == "0" {
		remove(pool, "diskSize")
	}
	// With a class we also write an access mode, which would change a pool that has none.
	if tree.Get[any](pool, modes) == nil {
		return extractStorage(pool, "diskSize", "")
	}
	storage := extractStorage(pool, "diskSize", class)
	if storage != nil && storage.ClassName != "" {
		extractAccessModes(pool, modes)
	}
	return storage
}
