package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

const (
	gatewayValues  = "gateways.istio-ingressgateway."
	kindAutoscaler = "HorizontalPodAutoscaler"
	kindBudget     = "PodDisruptionBudget"
	podLabels      = "spec.template.metadata.labels"
)

// A helmGateway is an entry of a spec's ingressGateways, in the making. A spec renders other
// charts than Helm's gateway, so the entry is made from the release's objects and not from its
// values. Overlays make the pods the same, and so they keep running.
type helmGateway struct {
	*helmRelease

	mesh     *helmMesh
	name     string
	labels   tree.Map
	k8s      tree.Map
	overlays []any
}

// addGateways adds the mesh's releases of the chart gateway, egress gateways included.
func (m *helmMesh) addGateways() {
	m.gateways = slices.DeleteFunc(m.gateways, func(h *helmRelease) bool {
		fits := h.object("Deployment") != nil && h.object("Service") != nil
		if !fits {
			h.from.warnf("", "skipped, since a spec's gateway is always a Deployment with a Service; it stays with Helm")
		}
		return !fits
	})
	if len(m.gateways) == 0 {
		return
	}
	have := func(kind string) func(*helmRelease) bool {
		return func(h *helmRelease) bool { return h.object(kind) != nil }
	}
	// Whether there is an autoscaler or a budget is one setting for all of a spec's gateways.
	autoscaled := slices.ContainsFunc(m.gateways, have(kindAutoscaler))
	lacksBudget := slices.ContainsFunc(m.gateways, func(h *helmRelease) bool { return h.object(kindBudget) == nil })
	m.set(gatewayValues+"injectionTemplate", "gateway")
	if !autoscaled {
		m.set(gatewayValues+"autoscaleEnabled", false)
	}
	// The chart makes a budget only for several pods. Each gateway has its own count.
	switch {
	case lacksBudget:
	case autoscaled:
		m.set(gatewayValues+"autoscaleMin", int64(2))
	default:
		m.set(gatewayValues+"replicaCount", int64(2))
	}

	var entries []any
	for _, h := range m.gateways {
		deployment := h.object("Deployment")
		g := &helmGateway{helmRelease: h, mesh: m, name: tree.Get[string](deployment, "metadata.name"), labels: userLabels(deployment), k8s: tree.Map{}}
		// The chart that a spec renders writes these itself.
		delete(g.labels, render.LabelRevision)
		delete(g.labels, "release")
		g.keepDeployment(deployment)
		g.keepService(h.object("Service"))
		g.keepAccount(tree.Get[string](deployment, "spec.template.spec.serviceAccountName"))
		g.keepScaling(autoscaled, !lacksBudget)
		g.keepNetworkPolicy()
		g.k8s["overlays"] = g.overlays
		entries = append(entries, tree.Map{"name": g.name, "namespace": h.from.Namespace, "enabled": true, "label": g.labels, "k8s": g.k8s})
	}
	m.components["ingressGateways"] = entries
}

func userLabels(o tree.Map) tree.Map {
	labels := tree.Merge(tree.Get[tree.Map](o, "metadata.labels"))
	maps.DeleteFunc(labels, func(key string, _ any) bool { return install.IsInstallerKey(key) })
	return labels
}

// patches are the edits of one overlay.
type patches []any

// set replaces the value at a path, or deletes it if the value is nil.
func (p *patches) set(path string, value any) {
	patch := tree.Map{"path": path}
	if value != nil {
		patch["value"] = withoutNulls(value)
	}
	*p = append(*p, patch)
}

// setKey is set for one key of a map, which may have dots.
func (p *patches) setKey(path, key string, value any) {
	p.set(path+"."+strings.ReplaceAll(key, ".", `\.`), value)
}

// copyFrom sets the paths at which o has anything.
func (p *patches) copyFrom(o tree.Map, paths ...string) {
	for _, path := range paths {
		value := tree.Get[any](o, path)
		m, isMap := value.(tree.Map)
		empty := isMap && len(m) == 0
		if value != nil && !empty {
			p.set(path, value)
		}
	}
}

// withoutNulls returns a copy of a value without the fields that a chart has left empty.
func withoutNulls(value any) any {
	switch value := value.(type) {
	case tree.Map:
		kept := tree.Map{}
		for key, field := range value {
			if field != nil {
				kept[key] = withoutNulls(field)
			}
		}
		return kept
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = withoutNulls(item)
		}
		return items
	default:
		return value
	}
}

// overlay adds edits to the object of a kind that the spec renders under a name. It also gives
// that the labels of Helm's object which the entry's own do not.
func (g *helmGateway) overlay(kind, name string, edits patches) {
	labels := userLabels(g.object(kind))
	lacksEntrysLabels := slices.Contains([]string{"Role", "RoleBinding", "NetworkPolicy"}, kind)
	for _, key := range tree.Keys(labels) {
		if lacksEntrysLabels || g.labels[key] == nil {
			edits.setKey("metadata.labels", key, labels[key])
		}
	}
	if len(edits) > 0 {
		g.overlays = append(g.overlays, tree.Map{"kind": kind, "name": name, "patches": []any(edits)})
	}
}

func (g *helmGateway) keepDeployment(deployment tree.Map) {
	var edits patches
	edits.copyFrom(deployment, "metadata.annotations", "spec.minReadySeconds", "spec.template.spec", "spec.selector", "spec.template.metadata.annotations")
	edits.set("spec.strategy", tree.Get[any](deployment, "spec.strategy"))

	// The labels are edited one by one, so that the version still rolls the pods in an upgrade.
	live := tree.Get[tree.Map](deployment, podLabels)
	rendered := []string{"install.operator.istio.io/owning-resource", "operator.istio.io/component", "service.istio.io/canonical-name", "service.istio.io/canonical-revision"}
	if g.from.Namespace == istioNamespace {
		rendered = append(rendered, "chart", "heritage", "release")
	}
	if g.mesh.revision != defaultRevision {
		rendered = append(rendered, render.LabelRevision)
	}
	for _, key := range rendered {
		if live[key] == nil {
			edits.setKey(podLabels, key, nil)
		}
	}
	sameInBoth := []string{"app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "app.kubernetes.io/part-of", "app.kubernetes.io/version"}
	for _, key := range tree.Keys(live) {
		followsMesh := key == render.LabelRevision && live[key] == g.mesh.istiod.given("revision")
		injects := key == "sidecar.istio.io/inject" && live[key] == "true"
		fromEntry := g.labels[key] != nil && !slices.Contains(rendered, key)
		if !followsMesh && !injects && !fromEntry && !slices.Contains(sameInBoth, key) {
			edits.setKey(podLabels, key, live[key])
		}
	}
	g.overlay("Deployment", g.name, edits)
}

func (g *helmGateway) keepService(service tree.Map) {
	spec := tree.Merge(tree.Get[tree.Map](service, "spec"))
	var edits patches
	// As a setting, a target port under 1024 would need root.
	edits.copyFrom(service, "spec.ports", "spec.selector")
	g.overlay("Service", g.name, edits)

	remove(spec, "ports", "selector")
	g.k8s["service"] = withoutNulls(spec)
	if annotations := tree.Get[tree.Map](service, "metadata.annotations"); len(annotations) > 0 {
		g.k8s["serviceAnnotations"] = annotations
	}
}

// keepAccount keeps the gateway's identity in the mesh, and its rights.
func (g *helmGateway) keepAccount(name string) {
	if account := g.object("ServiceAccount"); account != nil {
		var edits patches
		edits.copyFrom(account, "metadata.name", "metadata.annotations")
		g.overlay("ServiceAccount", g.name+"-service-account", edits)
	} else {
		g.from.notef("serviceAccount.create", "its pods keep the ServiceAccount %s, and a spec also makes %s-service-account, which nothing uses", name, g.name)
	}
	if g.object("Role") == nil {
		var edits patches
		edits.set("rules", nil)
		g.overlay("Role", g.name+"-sds", edits)
		return
	}
	for _, kind := range []string{"Role", "RoleBinding"} {
		var edits patches
		edits.copyFrom(g.object(kind), "metadata.name", "metadata.annotations", "roleRef", "subjects")
		g.overlay(kind, g.name+"-sds", edits)
	}
}

// keepScaling takes whether the spec renders an autoscaler and a budget for each gateway.
func (g *helmGateway) keepScaling(autoscaled, budgeted bool) {
	replicas := tree.Get[any](g.object("Deployment"), "spec.replicas")
	switch autoscaler := g.object(kindAutoscaler); {
	case autoscaler != nil:
		spec := tree.Merge(tree.Get[tree.Map](autoscaler, "spec"))
		delete(spec, "scaleTargetRef")
		g.k8s["hpaSpec"] = withoutNulls(spec)
		var edits patches
		edits.copyFrom(autoscaler, "metadata.annotations")
		g.overlay(kindAutoscaler, g.name, edits)
	case autoscaled:
		count := max(1, tree.Get[int64](g.object("Deployment"), "spec.replicas"))
		g.k8s["hpaSpec"] = tree.Map{"minReplicas": count, "maxReplicas": count}
		g.from.warnf("autoscaling.enabled", "a spec autoscales all its gateways or none, so this one gets an autoscaler that holds it at %d; if something else scales it, give it a ControlPlane of its own", count)
	case replicas != nil:
		g.k8s["replicaCount"] = replicas
	}

	budget := g.object(kindBudget)
	switch {
	case budgeted:
		var edits patches
		edits.copyFrom(budget, "spec")
		g.overlay(kindBudget, g.name, edits)
	case budget != nil:
		g.warnOfLeftover(budget, "a spec gives a budget to all its gateways or to none")
	}
}

func (g *helmGateway) keepNetworkPolicy() {
	policy := g.object("NetworkPolicy")
	switch rendered := tree.Get[bool](g.mesh.values, "global.networkPolicy.enabled"); {
	case policy != nil && rendered:
		var edits patches
		edits.copyFrom(policy, "metadata.name", "spec")
		g.overlay("NetworkPolicy", g.name, edits)
	case policy != nil:
		g.warnOfLeftover(policy, "istiod's release does not set global.networkPolicy.enabled")
	case rendered:
		g.from.warnf("", "gets a NetworkPolicy, since istiod's release sets global.networkPolicy.enabled; check its ports with appstack render")
	}
}

func (g *helmGateway) warnOfLeftover(o tree.Map, why string) {
	title := titleOf(tree.Get[string](o, "kind"), g.from.Namespace, cmp.Or(tree.Get[string](o, "metadata.name"), g.name))
	g.from.warnf("", "the spec does not render %s, since %s; it stays as it is, and nothing will update or delete it", title, why)
}
