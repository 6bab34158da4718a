package render

import (
	"cmp"
	"slices"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

// A componentType is one of Istio's six types of component.
type componentType struct {
	// key names it in a spec, and title in Istio's labels.
	key, title string
	chart      release.Chart
	// root is the path of its own values.
	root      string
	stage     int
	container string
	// kind is that of its workload.
	kind string
}

// Gateways and ztunnel wait for istiod, without which their pods cannot start.
var (
	base    = componentType{key: "base", title: "Base", chart: release.Base}
	pilot   = componentType{"pilot", "Pilot", release.Istiod, "pilot", 1, "discovery", deployment}
	cni     = componentType{"cni", "Cni", release.CNI, "cni", 1, "install-cni", daemonSet}
	ztunnel = componentType{"ztunnel", "Ztunnel", release.Ztunnel, "ztunnel", 2, "istio-proxy", daemonSet}
	ingress = componentType{"ingressGateways", "IngressGateways", release.Ingress, "gateways.istio-ingressgateway", 2, "istio-proxy", deployment}
	egress  = componentType{"egressGateways", "EgressGateways", release.Egress, "gateways.istio-egressgateway", 2, "istio-proxy", deployment}
)

func (o componentType) isGateway() bool { return o == ingress || o == egress }

// A part is an enabled entry of spec.components. Each part renders one chart.
type part struct {
	componentType
	gateway[tree.Map]

	// path is the entry's place in the spec.
	path string
	// workload is the name of its Deployment or DaemonSet, and of the related objects.
	workload    string
	extraValues tree.Map
	// masksDocument says that the chart put a masked value in a ConfigMap.
	masksDocument bool
}

// findParts lists the enabled components. An entry is enabled unless it says otherwise.
func (r *render) findParts(spec *mergedSpec) {
	add := func(o componentType, path, workload string, entry gateway[tree.Map], always bool) {
		if !always && entry.Enabled != nil && !*entry.Enabled {
			return
		}
		if o == cni && r.onGKE() {
			// In other namespaces GKE allows the CNI's priority class only with a quota.
			entry.Namespace = cmp.Or(entry.Namespace, "kube-system")
		}
		entry.Namespace = cmp.Or(entry.Namespace, r.namespace())
		r.parts = append(r.parts, &part{componentType: o, gateway: entry, path: path, workload: workload})
	}
	one := func(o componentType, workload string, entry *component[tree.Map]) {
		if entry != nil {
			add(o, tree.Field("components", o.key), workload, gateway[tree.Map]{component: *entry}, false)
		}
	}
	each := func(o componentType, entries []gateway[tree.Map]) {
		for i, entry := range entries {
			add(o, tree.Item(tree.Field("components", o.key), i), entry.Name, entry, tree.Get[bool](r.values, o.root+".enabled"))
		}
	}
	c := spec.Components
	one(base, "", c.Base)
	one(pilot, r.withRevision("istiod"), c.Pilot)
	one(cni, "istio-cni-node", c.CNI)
	one(ztunnel, cmp.Or(r.text("ztunnel.resourceName"), "ztunnel"), c.Ztunnel)
	each(ingress, c.IngressGateways)
	each(egress, c.EgressGateways)
}

// part returns the first part of a type, or nil.
func (r *render) part(o componentType) *part {
	if i := slices.IndexFunc(r.parts, func(p *part) bool { return p.componentType == o }); i >= 0 {
		return r.parts[i]
	}
	return nil
}
