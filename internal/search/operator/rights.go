package operator

import (
	"cmp"
	"slices"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

// Translate returns the rights that a User or an APIKey gets, in an engine's own names: what it
// has asked for, and GET /.
func Translate(c v1alpha1.Credential, engine Engine) security.Rights {
	r := Asked(c, engine)
	if !slices.Contains(r.Cluster, monitorOn(engine)) {
		r.Cluster = set(append(r.Cluster, cmp.Or(presetPrivileges[engine][readVersion], readVersion)))
	}
	return r
}

// Asked returns the rights that a spec asks for, in an engine's own names. A spec that
// asks for nothing gets monitor.
func Asked(c v1alpha1.Credential, engine Engine) security.Rights {
	var r security.Rights
	fromPreset := presetRights(c.Preset, c.IndexPrefix)
	for _, p := range fromPreset.Cluster {
		if name, differs := presetPrivileges[engine][p]; differs {
			p = name
		}
		if p != "" {
			r.Cluster = append(r.Cluster, p)
		}
	}
	for _, p := range c.Cluster {
		if p == monitor {
			p = monitorOn(engine)
		}
		r.Cluster = append(r.Cluster, p)
	}
	for _, i := range slices.Concat(fromPreset.Indices, c.Indices) {
		onIndices, onCluster := translateIndices(i, engine)
		r.Indices = append(r.Indices, onIndices)
		r.Cluster = append(r.Cluster, onCluster...)
	}
	for _, a := range c.Applications {
		if len(a.Resources) == 0 {
			a.Resources = []string{"*"}
		}
		r.Applications = append(r.Applications, security.ApplicationRights{Application: cmp.Or(a.Application, "kibana-.kibana"), Privileges: set(a.Privileges), Resources: set(a.Resources)})
	}
	if len(r.Cluster)+len(r.Indices)+len(r.Applications)+len(c.Roles) == 0 {
		r.Cluster = []string{monitorOn(engine)}
	}
	r.Cluster = set(r.Cluster)
	return r
}

// translateIndices also returns the cluster privileges that those on the indices need.
func translateIndices(i v1alpha1.IndexRights, engine Engine) (security.IndexRights, []string) {
	var onIndices, onCluster []string
	for _, name := range i.Privileges {
		privilege := indexPrivileges[name]
		if engine == OpenSearch {
			onIndices = append(onIndices, privilege.openSearch...)
			onCluster = append(onCluster, privilege.openSearchCluster...)
		} else {
			onIndices = append(onIndices, privilege.elastic)
		}
	}
	return security.IndexRights{Patterns: set(i.Patterns), Privileges: set(onIndices), Restricted: i.AllowRestrictedIndices}, onCluster
}

// UnprivilegedOnCluster returns the cluster privileges that Translate can give without a grant or escalate.
func UnprivilegedOnCluster(engine Engine) []string {
	widest := v1alpha1.Credential{Preset: v1alpha1.PresetFilebeat}
	for privilege := range indexPrivileges {
		widest.Indices = append(widest.Indices, rightsOn(nil, privilege))
	}
	return append(Translate(widest, engine).Cluster, readVersion)
}

func monitorOn(engine Engine) string {
	if engine == OpenSearch {
		return openSearchMonitor
	}
	return monitor
}

func set(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
