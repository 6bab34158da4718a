package render

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/lib/schema"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

var (
	// sharedValues are set at the top level. The other values of istiod and the CNI go under their roots.
	sharedValues = strings.Fields(`global pilot base gateways meshConfig telemetry sidecarInjectorWebhook istiodRemote experimental
		gatewayClasses revision revisionTags defaultRevision ownerName profile platform compatibilityVersion`)
	// openValues accept any key, not only those in their defaults.
	openValues = strings.Fields(`meshConfig env labels podAnnotations resources defaultResources updateStrategy token`)

	// reference finds what a template reads, also in the nil-safe form ((.Values.a).b).
	reference = regexp.MustCompile(`(\.Values|\$gateway)((?:\)?\.\w+)+)`)
)

// retiredValues are read by no chart, but istioctl accepts them and old specs have them.
const retiredValues = `istio_cni.provider sidecarInjectorWebhook.injectionURL
	global.jwtPolicy global.revision global.podDNSSearchNamespaces global.proxy_init.resources
	global.multiCluster.globalDomainSuffix global.waypoint.toleration
	cni.logLevel cni.psp_cluster_role cni.rollingMaxUnavailable cni.repair.image cni.repair.createEvents`

// These values have no default from which to infer their type. Some are retired too.
const (
	boolValues = `istio_cni.enabled istio_cni.chained base.validateGateway pilot.enabled pilot.cni.chained cni.enabled cni.privileged
	gateways.enabled gateways.istio-ingressgateway.enabled gateways.istio-egressgateway.enabled
	global.proxy.enableCoreDump global.proxy.holdApplicationUntilProxyStarts global.proxy.capNetBindService
	global.multiCluster.enabled global.multiCluster.includeEnvoyFilter global.tracer.stackdriver.debug`
	integerValues = `gateways.istio-ingressgateway.replicaCount gateways.istio-egressgateway.replicaCount pilot.memory.targetAverageUtilization
	global.tracer.stackdriver.maxNumberOfAnnotations global.tracer.stackdriver.maxNumberOfAttributes
	global.tracer.stackdriver.maxNumberOfMessageEvents`
)

// checkStructure reports the type errors that make a spec unreadable, and returns whether there were none.
func (r *render) checkStructure() bool {
	for _, p := range neededShape().Check(r.given, "") {
		if !p.Unknown {
			r.refusef(p.Path, "%s", p.Message)
		}
	}
	return len(r.errors) == 0
}

// checkFields finds unknown fields, and those of the wrong type, outside values and meshConfig.
func (r *render) checkFields() {
	for _, p := range strictShape().Check(r.given, "") {
		r.invalidf(p.Path, "%s", p.Message)
	}
}

// valuesShape returns the shape of the values that a release's charts default or read. Istio's
// own schema is compiled into istioctl, and fits one version only.
func valuesShape(rel *release.Release) schema.Shape {
	types := []componentType{base, pilot, cni, ingress, egress}
	open := func(key string) bool { return slices.Contains(openValues, key) }
	shape := schema.Object().With(schema.AnyMap, "ztunnel meshConfig").With(schema.Bool, boolValues).With(schema.Integer, integerValues)
	port := schema.Object().With(schema.Integer, "port nodePort").With(schema.Scalar, "name protocol appProtocol targetPort")
	shape = shape.With(schema.ListOf(port), ingress.root+".ports "+egress.root+".ports")
	for _, o := range types {
		defaults := tree.Get[tree.Map](rel.Charts[o.chart].Values, release.DefaultsKey)
		for _, key := range tree.Keys(defaults) {
			shape = shape.With(schema.Like(key, defaults[key], open), o.specPaths(key))
		}
	}
	// Defaults come first, since they also say what type a value has.
	for _, o := range types {
		shape = shape.With(schema.Anything, strings.Join(o.references(rel), " "))
	}
	return shape.With(schema.Anything, retiredValues)
}

// specPaths returns the paths in a spec's values at which a chart's value may be set.
func (o componentType) specPaths(path string) string {
	top, _, _ := strings.Cut(path, ".")
	switch shared := slices.Contains(sharedValues, top); {
	case top == release.DefaultsKey || top == "defaults" || top == "_original":
		return ""
	case o != pilot && o != cni:
		return path
	case shared:
		// These two charts copy all that is under their root to the top.
		return path + " " + o.root + "." + path
	default:
		return o.root + "." + path
	}
}

func (o componentType) references(rel *release.Release) []string {
	var paths []string
	chart := rel.Charts[o.chart]
	for _, file := range slices.Concat(chart.Templates, chart.Files) {
		// The search is slow, and the CRDs are large.
		if !bytes.Contains(file.Data, []byte("{{")) {
			continue
		}
		for _, m := range reference.FindAllSubmatch(file.Data, -1) {
			path := strings.ReplaceAll(string(m[2]), ")", "")
			if string(m[1]) == ".Values" {
				paths = append(paths, o.specPaths(path[1:]))
			} else if o.isGateway() {
				paths = append(paths, o.root+path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
