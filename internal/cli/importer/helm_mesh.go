package importer

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

var (
	// meshValues stay at the top of a spec's values. The other values of a chart go under its root.
	meshValues = strings.Fields(`global base gateways meshConfig telemetry sidecarInjectorWebhook istiodRemote experimental
		gatewayClasses revision revisionTags ownerName profile platform compatibilityVersion`)
	// profileValues choose files of a chart, before it reads its root. A spec has one of each for all charts.
	profileValues = []string{"profile", "global.profile", "platform", "global.platform", "compatibilityVersion"}
)

// A helmMesh is the ControlPlane of one release of istiod, and of the releases that go with it.
type helmMesh struct {
	istiod *helmRelease
	// revision is default if there is none.
	revision, version  string
	hub, tag           string
	values, components tree.Map
	gateways           []*helmRelease
}

// convertHelm makes a ControlPlane for each release of istiod.
func (r *run) convertHelm() {
	releases := r.helm.istioReleases(r)
	var meshes []*helmMesh
	for _, h := range releases {
		if h.chart() == istiodChart {
			meshes = append(meshes, newHelmMesh(h))
		}
	}
	for _, h := range releases {
		if h.chart() != istiodChart {
			join(meshes, h)
		}
	}
	for _, m := range meshes {
		m.addGateways()
		m.emit()
	}
}

// join gives a release to the meshes that need it. Revisions share base and the CNI.
func join(meshes []*helmMesh, h *helmRelease) {
	if h.chart() == gatewayChart || h.chart() == ztunnelChart {
		meshes = serving(meshes, cmp.Or(h.given("revision"), defaultRevision))
	}
	if len(meshes) == 0 {
		h.from.warnf("", "skipped, since the input has no release of istiod that serves it; it stays with Helm")
	}
	for _, m := range meshes {
		switch h.chart() {
		case baseChart:
			m.addBase(h, slices.ContainsFunc(meshes, func(m *helmMesh) bool { return m.revision == h.effective("defaultRevision") }))
		case cniChart:
			m.addCNI(h)
		case ztunnelChart:
			m.addZtunnel(h)
		default:
			m.gateways = append(m.gateways, h)
		}
	}
}

// serving returns the mesh that has a revision or a tag, or else the only mesh, or else none.
func serving(meshes []*helmMesh, name string) []*helmMesh {
	for _, m := range meshes {
		tagged := m.istiod.from.run.tags[name] == m.revision || slices.Contains(m.tags(), any(name))
		if tagged {
			return []*helmMesh{m}
		}
	}
	if i := slices.IndexFunc(meshes, func(m *helmMesh) bool { return m.revision == name }); i >= 0 {
		return meshes[i : i+1]
	}
	if len(meshes) == 1 {
		return meshes
	}
	return nil
}

func newHelmMesh(h *helmRelease) *helmMesh {
	o := h.from
	m := &helmMesh{
		istiod: h, revision: cmp.Or(h.given("revision"), defaultRevision), hub: h.effective("global.hub"), tag: h.effective("global.tag"),
		values: underRoot(h.Config, "pilot"), components: tree.At("base.enabled", false),
	}
	installed := h.Chart.Metadata.Version
	if (release.Pin{Version: installed}).Validate() != nil {
		// Charts from Istio's source tree have a placeholder.
		installed = ""
	}
	m.version = cmp.Or(o.run.IstioVersion, installed, o.run.FallbackIstioVersion)
	switch {
	case installed != "" && installed != m.version:
		o.warnf("", "is of Istio %s, so managing it moves the mesh to %s", installed, m.version)
	case installed == "" && o.run.IstioVersion == "":
		o.warnf("", "cannot tell from the chart which Istio version runs, so the import assumes %s; if another runs, give it as --istio-version", m.version)
	}
	if given := h.given("global.tag"); given != "" && given != installed {
		o.warnf("global.tag", "keeps the images at %s, whatever the ControlPlane's version; remove the spec's tag before an upgrade", given)
	}
	remove(m.values, "global.hub", "global.tag", "revision")

	// istiod's chart goes by its release's namespace for some objects, and by this value for others.
	if m.namespace() != o.Namespace {
		m.components["pilot"] = tree.Map{"namespace": o.Namespace, "enabled": true}
	}
	return m
}

// underRoot returns a copy of a chart's values as a spec has them. What is under the root
// already wins, as it does in the chart.
func underRoot(given tree.Map, root string) tree.Map {
	values := tree.Map{}
	own := tree.Map{}
	for key, value := range runtime.DeepCopyJSON(given) {
		switch {
		case slices.Contains(meshValues, key):
			values[key] = value
		case key != root:
			own[key] = value
		}
	}
	own = tree.Merge(own, runtime.DeepCopyJSON(tree.Get[tree.Map](given, root)))
	if len(own) > 0 {
		values[root] = own
	}
	return values
}

func (m *helmMesh) tags() []any { return tree.Get[[]any](m.istiod.Config, "revisionTags") }

func (m *helmMesh) namespace() string {
	return cmp.Or(m.istiod.given("global.istioNamespace"), istioNamespace)
}

func (m *helmMesh) set(path string, value any) { m.values = tree.Merge(m.values, tree.At(path, value)) }

// addBase adds the release of base. served says that one of the meshes has its default revision.
func (m *helmMesh) addBase(h *helmRelease, served bool) {
	m.components["base"] = tree.Map{"enabled": true}
	values := runtime.DeepCopyJSON(h.Config)
	remove(values, "defaultRevision", "revision", "global.hub", "global.tag")
	m.share(h, "", values)

	switch validated := h.effective("defaultRevision"); {
	case validated == m.revision && validated != defaultRevision:
		m.set("defaultRevision", validated)
	case validated != "" && validated != m.revision && !served:
		h.from.warnf("defaultRevision", "no release of istiod is revision %s, so no spec renders istiod-default-validator, and it stays; set defaultRevision on one ControlPlane", validated)
	}
}

// share adds the values that a release has for all charts, where istiod's release has none.
func (m *helmMesh) share(h *helmRelease, path string, values tree.Map) {
	for _, key := range tree.Keys(values) {
		at := tree.Field(path, key)
		have := tree.Get[any](m.values, at)
		nested, isMap := values[key].(tree.Map)
		switch {
		case isMap && !strings.Contains(strings.Join(tree.Keys(nested), ""), "."):
			m.share(h, at, nested)
		case have == nil:
			m.set(at, values[key])
		case !reflect.DeepEqual(have, values[key]):
			h.from.warnf(at, "is not imported, since release %s has another value, and a spec has one for all charts", m.istiod.from.Name)
		}
	}
}

func (m *helmMesh) addCNI(h *helmRelease) {
	m.components["cni"] = m.component(h, h.effective("cni.hub", "hub", "global.hub"), h.effective("cni.tag", "tag", "global.tag"))
	values := underRoot(h.Config, "cni")
	remove(values, "cni.hub", "cni.tag", "global.hub", "global.tag")
	shared := tree.Map{}
	for _, path := range profileValues {
		if value := tree.Get[any](values, path); value != nil {
			shared = tree.Merge(shared, tree.At(path, value))
			remove(values, path)
		}
	}
	m.share(h, "", shared)
	// The chart copies all that is under its root to the top, so the rest can differ from istiod's.
	own := tree.Get[tree.Map](values, "cni")
	for _, key := range []string{"global", "revision", "ownerName"} {
		if value := values[key]; value != nil && !reflect.DeepEqual(value, m.istiod.Config[key]) {
			own = tree.Merge(tree.Map{key: value}, own)
		}
	}
	if len(own) > 0 {
		m.set("cni", own)
	}
}

func (m *helmMesh) addZtunnel(h *helmRelease) {
	// The chart copies global to the top, and a spec's ztunnel is that top.
	values := runtime.DeepCopyJSON(tree.Merge(tree.Get[tree.Map](h.Config, "global"), h.Config))
	hub := cmp.Or(asText(values["hub"]), h.effective("hub"))
	tag := cmp.Or(asText(values["tag"]), h.effective("tag"))
	m.components["ztunnel"] = m.component(h, hub, tag)
	remove(values, "global", "hub", "tag")
	// A spec passes these on to ztunnel, which has not had them.
	for _, key := range []string{"profile", "platform", "compatibilityVersion", "revision"} {
		if values[key] == nil && m.istiod.given(key) != "" {
			values[key] = ""
		}
	}
	if name := tree.Get[string](h.object("DaemonSet"), "metadata.name"); name != "" && name != ztunnelChart {
		values["resourceName"] = name
	}
	if len(values) > 0 {
		m.set("ztunnel", values)
	}
}

// component returns the entry of a release in a spec's components. It pins no more than the images need.
func (m *helmMesh) component(h *helmRelease, hub, tag string) tree.Map {
	c := tree.Map{"enabled": true, "namespace": h.from.Namespace}
	if hub != "" && hub != m.hub {
		c["hub"] = hub
	}
	if tag != "" && tag != m.tag {
		c["tag"] = tag
		h.from.warnf("", "runs the tag %s, and istiod %s, so its component keeps that tag; remove it before an upgrade", tag, m.tag)
	}
	return c
}

// keepCNISetting keeps whether injected pods rely on the CNI. A spec would go by its components.
func (m *helmMesh) keepCNISetting() {
	const path = "pilot.cni.enabled"
	relies := tree.Get[bool](m.values, path)
	for _, o := range m.istiod.objects {
		// The injector's values also show what a profile has set.
		injector, _ := tree.FromJSON([]byte(tree.Get[string](o, "data.values")))
		relies = relies || tree.Get[bool](injector, path)
	}
	if installed := m.components["cni"] != nil; relies != installed {
		m.set(path, relies)
	}
}

func (m *helmMesh) emit() {
	o := m.istiod.from
	m.keepCNISetting()
	spec := tree.Map{"profile": "minimal", "components": m.components}
	if m.hub != "" {
		spec["hub"] = m.hub
	}
	if m.tag != "" && m.tag != m.istiod.Chart.Metadata.Version {
		spec["tag"] = m.tag
	}
	if revision := m.istiod.given("revision"); revision != "" {
		spec["revision"] = revision
	}
	if config := m.values["meshConfig"]; config != nil {
		spec["meshConfig"] = config
		delete(m.values, "meshConfig")
	}
	p := v1alpha1.ControlPlaneParameters{Version: m.version}
	if tags := m.tags(); m.revision != defaultRevision && slices.Contains(tags, any(defaultRevision)) {
		// The field, unlike these two values, lets a canary take the default over.
		p.DefaultRevision = new(true)
		remove(m.values, "defaultRevision", "revisionTags")
		if len(tags) > 1 {
			m.values["revisionTags"] = slices.DeleteFunc(slices.Clone(tags), func(tag any) bool { return tag == defaultRevision })
		}
	}
	if len(m.values) > 0 {
		spec["values"] = m.values
	}
	if p.DefaultRevision == nil {
		p.DefaultRevision = o.defaultFromTag(m.revision)
	}
	warnOfRevisionDefault(o, "revision", spec)

	metadata := metav1.ObjectMeta{Namespace: o.anyNamespace(), Name: o.Name}
	meta.SetExternalName(&metadata, m.namespace()+"/"+m.revision)
	o.run.objects = append(o.run.objects, o)
	checkIstioSpec(o, spec, p.Version)
	warnOfSecrets(o, spec)
	p.IstioOperator = &v1alpha1.IstioOperator{Raw: raw(spec).Raw}
	o.emitMesh(metadata, p)
}

func leaveHelm(old []*object) []Step {
	var names []string
	for _, o := range old {
		names = append(names, o.Namespace+"/"+o.Name)
	}
	return []Step{{Text: fmt.Sprintf("Do NOT run helm upgrade or helm uninstall again on %s, or on the releases that were imported with it. "+
		"Once a mesh is managed and healthy, the provider deletes their Secrets, and Helm forgets them.", strings.Join(names, ", "))}}
}
