package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

const (
	// defaultHub replaces the charts' own, which in Istio 1.30 is a retired registry.
	defaultHub       = "docker.io/istio"
	defaultNamespace = "istio-system"
	// defaultName is the name of a profile, of a tag, and of the revision that has none.
	defaultName = "default"
)

// mergedSpec is the user's spec merged over its profile.
type mergedSpec = operator[tree.Map]

func (r *render) onGKE() bool { return strings.Contains(r.cluster.Version, "-gke") }

// merge merges the spec over its profile. It reports false if the profile cannot be used.
func (r *render) merge() (*mergedSpec, bool) {
	name := cmp.Or(tree.Get[string](r.given, "profile"), defaultName)
	profile, known := r.release.Profiles[name]
	if !known {
		r.refusef("profile", "the release has no profile %q; use one of %s", truncate(name), strings.Join(tree.Keys(r.release.Profiles), ", "))
		return nil, false
	}

	var detected tree.Map
	if r.onGKE() && slices.Contains(r.chartProfiles("platform-"), "gke") {
		detected = tree.Merge(tree.At("values.global.platform", "gke"), tree.At("values.cni.resourceQuotas.enabled", false))
	}
	// The profile's hub and tag are placeholders.
	noImages := tree.Map{"hub": nil, "tag": nil}
	merged := &mergedSpec{}
	if err := tree.Convert(tree.Merge(r.release.Profiles[defaultName], profile, detected, noImages, r.given), merged); err != nil {
		r.refusef("profile", "cannot read the release's profile: %v", err)
		return nil, false
	}
	return merged, true
}

// translate returns the values that all charts start from.
func (r *render) translate(spec *mergedSpec) tree.Map {
	enabled := func(c *component[tree.Map]) bool { return c != nil && c.Enabled != nil && *c.Enabled }
	fields := tree.Map{
		"global": tree.Map{"hub": spec.Hub, "tag": string(spec.Tag)},
		"pilot":  tree.Map{"enabled": enabled(spec.Components.Pilot), "cni": tree.Map{"enabled": enabled(spec.Components.CNI)}},
	}
	if spec.Revision != "" {
		fields["revision"] = string(spec.Revision)
	}
	if spec.CompatibilityVersion != "" {
		fields["compatibilityVersion"] = string(spec.CompatibilityVersion)
	}
	var meshConfig tree.Map
	if spec.MeshConfig != nil {
		meshConfig = tree.At("meshConfig", spec.MeshConfig)
	}
	// The user's values override the fields above, but not spec.meshConfig.
	values := tree.Merge(spec.Values, fields, tree.Get[tree.Map](r.given, "values"), meshConfig, spec.UnvalidatedValues)
	return tree.Merge(values, r.normalize(values))
}

// normalize returns our own defaults, and corrections for values that users write but the
// charts cannot read.
func (r *render) normalize(values tree.Map) tree.Map {
	corrections := tree.Map{}
	if revision, set := values["revision"]; set {
		corrections["revision"] = asText(revision)
		if revision == defaultName {
			corrections["revision"] = ""
		}
	}
	if v := asText(values["compatibilityVersion"]); v != "" {
		// Unquoted, 1.30 arrives as 1.3, and Istio's minors have two digits.
		if len(v) == len("1.3") && strings.HasPrefix(v, "1.") {
			v += "0"
		}
		corrections["compatibilityVersion"] = v
	}
	tag := cmp.Or(asText(tree.Get[any](values, "global.tag")), r.release.Version)
	if tag == "" {
		tag = r.release.Charts[release.Istiod].Metadata.Version
		r.warnf("tag", "the release does not say which version it is, so images get the tag %s; set a tag or a version", tag)
	}
	namespace := cmp.Or(asText(tree.Get[any](values, "global.istioNamespace")), defaultNamespace)
	if !readsAsText(namespace) && asText(tree.Get[any](values, "meshConfig.rootNamespace")) == "" {
		// The chart writes its default unquoted, in YAML that only istiod reads.
		corrections["meshConfig"] = tree.Map{"rootNamespace": namespace}
	}
	corrections["global"] = tree.Map{
		"hub":            cmp.Or(asText(tree.Get[any](values, "global.hub")), defaultHub),
		"tag":            tag,
		"istioNamespace": namespace,
	}
	return corrections
}

func asText(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	default:
		return fmt.Sprint(v)
	}
}

// text returns the value at a dotted path.
func (r *render) text(path string) string { return asText(tree.Get[any](r.values, path)) }

func (r *render) namespace() string { return r.text("global.istioNamespace") }

// origin returns the field of the user's spec that set a value, or else fallback.
func (r *render) origin(value, fallback string) string {
	for _, section := range []string{"unvalidatedValues", "values"} {
		if path := tree.Field(section, value); tree.Get[any](r.given, path) != nil {
			return path
		}
	}
	return cmp.Or(fallback, tree.Field("values", value))
}

// valuesFor returns the values of one part's chart.
func (r *render) valuesFor(p *part) tree.Map {
	values := tree.Merge(r.values, p.extraValues)
	set := func(path string, value any) { values = tree.Merge(values, tree.At(p.root+"."+path, value)) }
	if p.componentType == base {
		return values
	}
	if p.Hub != "" {
		set("hub", p.Hub)
	}
	if p.Tag != "" {
		set("tag", string(p.Tag))
	}
	if p.isGateway() {
		labels := tree.Map{}
		for key, value := range p.Label {
			labels[key] = value
		}
		// Null first, so that the labels replace those in values and do not merge.
		set("labels", nil)
		set("labels", labels)
		set("name", p.Name)
		if ports := tree.Get[[]any](p.Kubernetes, "service.ports"); len(ports) > 0 {
			set("ports", asServicePorts(ports))
		}
	}
	if release.AtLeast(r.release.Version, "1.31") {
		// From 1.31 the charts get these settings, so they add a PodDisruptionBudget where one is needed.
		for from, to := range map[string]string{
			"hpaSpec.minReplicas": "autoscaleMin", "hpaSpec.maxReplicas": "autoscaleMax", "replicaCount": "replicaCount",
			"resources.requests.cpu": "resources.requests.cpu", "resources.limits.cpu": "resources.limits.cpu",
		} {
			if value := tree.Get[any](p.Kubernetes, from); value != nil {
				set(to, value)
			}
		}
	}
	if p.componentType == ztunnel {
		return flatten(values, p.root)
	}
	return values
}

// asServicePorts passes ports through their Go type, as istioctl does, which makes an
// absent targetPort 0. Ports that do not fit, which force lets through, stay as they are.
func asServicePorts(ports []any) []any {
	var typed []corev1.ServicePort
	var converted []any
	if tree.Convert(ports, &typed) != nil || tree.Convert(typed, &converted) != nil {
		return ports
	}
	return converted
}

// flatten moves the values under root to the top, where ztunnel's chart expects them.
func flatten(values tree.Map, root string) tree.Map {
	flat := tree.Map{}
	for key, value := range values {
		if _, isMap := value.(tree.Map); !isMap || key == "global" {
			flat[key] = value
		}
	}
	maps.Copy(flat, tree.Get[tree.Map](values, root))
	return flat
}
