package render

import (
	"bytes"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiod"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

const annotationProxyConfig = "proxy.istio.io/config"

// A document is a piece of configuration that istiod reads.
type document struct {
	// configMap, with no revision, and key say where the chart puts it.
	configMap, key string
	// inValues returns the path in the values of a path in the document.
	inValues func(path string) string
}

var (
	meshDocument     = &document{"istio", "mesh", func(path string) string { return tree.Field("meshConfig", path) }}
	networksDocument = &document{"istio", "meshNetworks", func(path string) string { return "global.meshNetworks" + strings.TrimPrefix(path, "networks") }}
	valuesDocument   = &document{"istio-sidecar-injector", "values", func(path string) string { return path }}
	injectorDocument = &document{"istio-sidecar-injector", "config", func(path string) string { return tree.Field("sidecarInjectorWebhook", path) }}
)

// checkIstiodValues checks what the spec itself gives istiod to read. That needs no chart, and
// comes before a chart's less helpful error. If the spec runs no istiod, nothing counts as harmful.
func (r *render) checkIstiodValues(runsIstiod bool) {
	// istiod's chart copies what is under pilot to the top.
	values := tree.Merge(r.values, tree.Get[tree.Map](r.values, pilot.root))
	values[pilot.root] = r.values[pilot.root]
	injector := tree.Map{}
	for _, key := range []string{"templates", "neverInjectSelector", "alwaysInjectSelector"} {
		injector[key] = tree.Get[any](values, "sidecarInjectorWebhook."+key)
	}

	report := func(d *document, problems []istiod.Problem) {
		for _, p := range problems {
			if p.Severity == istiod.Harmful && !runsIstiod {
				p.Severity = istiod.Invalid
			}
			r.reportProblem(r.source(d.inValues(p.Path)), p)
			r.reported[d.inValues(p.Path)] = p.Severity
		}
	}
	report(valuesDocument, r.checker.Values(values))
	report(meshDocument, r.checkGivenMeshConfig(tree.Get[tree.Map](values, "meshConfig")))
	report(networksDocument, r.checker.MeshNetworks(tree.Map{"networks": tree.Get[tree.Map](values, "global.meshNetworks")}))
	report(injectorDocument, r.checker.Injector(injector, func(string) bool { return false }))
}

// requiredTracerFields are those that the chart may fill from values.global.tracer.
var requiredTracerFields = []string{
	"defaultConfig.tracing.datadog.address",
	"defaultConfig.tracing.lightstep.accessToken",
	"defaultConfig.tracing.lightstep.address",
	"defaultConfig.tracing.zipkin.address",
}

// checkGivenMeshConfig leaves a tracer's missing fields to checkIstiodObjects, which sees what the chart adds.
func (r *render) checkGivenMeshConfig(config tree.Map) []istiod.Problem {
	return slices.DeleteFunc(r.checker.MeshConfig(config), func(p istiod.Problem) bool {
		return slices.Contains(requiredTracerFields, p.Path) && tree.Get[any](config, p.Path) == nil
	})
}

// runsIstiod is false for the profile remote, whose istiod is in another cluster.
func (r *render) runsIstiod() bool { return r.part(pilot) != nil && r.text("profile") != "remote" }

// checkIstiodObjects checks the documents as istiod will get them. The chart adds to them from
// other values, such as a tracer's address, and an overlay can replace them.
func (r *render) checkIstiodObjects(p *part, objects []*unstructured.Unstructured) {
	if p.isGateway() {
		r.checkProxyAnnotation(p, find(objects, p.kind, p.workload))
	}
	if p.componentType != pilot {
		return
	}
	r.checkDocument(p, objects, meshDocument, r.checker.MeshConfig)
	r.checkDocument(p, objects, networksDocument, r.checker.MeshNetworks)
	r.checkDocument(p, objects, valuesDocument, r.checker.Values)
	r.checkDocument(p, objects, injectorDocument, func(config tree.Map) []istiod.Problem {
		return append(r.checker.Injector(config, r.isReleaseTemplate), istiod.DefaultTemplates(config)...)
	})
}

func (r *render) checkDocument(p *part, objects []*unstructured.Unstructured, d *document, check func(tree.Map) []istiod.Problem) {
	object := find(objects, configMap, r.withRevision(d.configMap))
	if object == nil {
		return
	}
	where := d.key + " of ConfigMap " + object.GetName()
	// A value that is not text is the API server's to refuse.
	content, ok := parseDocument(tree.Get[string](object.Object, "data."+d.key))
	if !ok {
		r.harmf(p.path, "%s is no YAML map, so istiod could not read it; check the overlays and the types of the values", where)
		return
	}
	for _, problem := range check(content) {
		value := d.inValues(problem.Path)
		severity, reported := r.reported[value]
		if reported && severity >= problem.Severity {
			continue
		}
		// A chart may know fields that we do not.
		if problem.Severity == istiod.Ignored {
			continue
		}
		path := r.source(tracerValue(value))
		if !r.sets(path) {
			path = p.path
			problem.Message = "in " + where + ", " + problem.Path + " " + problem.Message
		}
		r.reportProblem(path, problem)
	}
}

// tracerValue returns the value from which the chart fills a tracer's field, or else its argument.
func tracerValue(value string) string {
	if field, isTracing := strings.CutPrefix(value, "meshConfig.defaultConfig.tracing."); isTracing {
		return "global.tracer." + field
	}
	return value
}

func (r *render) checkProxyAnnotation(p *part, workload *unstructured.Unstructured) {
	if workload == nil {
		return
	}
	source, _ := tree.Get[tree.Map](workload.Object, "spec.template.metadata.annotations")[annotationProxyConfig].(string)
	config, ok := parseDocument(source)
	if !ok {
		r.harmf(p.path, "the pods' annotation %s is no YAML map, so the proxy would exit at its start", annotationProxyConfig)
		return
	}
	for _, problem := range r.checker.ProxyConfig(config) {
		problem.Message = "in the pods' annotation " + annotationProxyConfig + ", " + problem.Path + ": " + problem.Message
		r.reportProblem(p.path, problem)
	}
}

// parseDocument reads YAML as istiod does.
func parseDocument(source string) (tree.Map, bool) {
	var content tree.Map
	err := yaml.Unmarshal([]byte(source), &content)
	return content, err == nil
}

// isReleaseTemplate reports whether an injection template is one of the chart's own.
func (r *render) isReleaseTemplate(template string) bool {
	trimmed := []byte(strings.TrimSpace(template))
	return slices.ContainsFunc(r.release.Charts[release.Istiod].Files, func(f *common.File) bool {
		return bytes.Equal(bytes.TrimSpace(f.Data), trimmed)
	})
}

func (r *render) reportProblem(path string, p istiod.Problem) {
	switch p.Severity {
	case istiod.Harmful:
		r.harmf(path, "%s", p.Message)
	case istiod.Invalid:
		r.invalidf(path, "%s", p.Message)
	case istiod.Ignored:
		r.warnf(path, "%s", p.Message)
	}
}

// source returns the field of the user's spec that set a value of istiod's chart. For a value that
// is missing, it goes by the nearest parent that is set.
func (r *render) source(value string) string {
	// In the order in which they win.
	candidates := []string{"unvalidatedValues.pilot." + value, "values.pilot." + value, "unvalidatedValues." + value}
	if strings.HasPrefix(value, "meshConfig") {
		candidates = append(candidates, value)
	}
	best := "values." + value
	fewest := r.missingKeys(best)
	for _, path := range slices.Backward(candidates) {
		if missing := r.missingKeys(path); missing <= fewest && missing <= strings.Count(value, ".") {
			best = path
			fewest = missing
		}
	}
	return best
}

func (r *render) sets(path string) bool { return r.missingKeys(path) == 0 }

// missingKeys counts the keys at the end of a path that the user's spec lacks. It stops at a
// list, since a list is set as a whole.
func (r *render) missingKeys(path string) int {
	path, _, _ = strings.Cut(path, "[")
	keys := strings.Split(path, ".")
	node := r.given
	for i, key := range keys {
		if node[key] == nil {
			return len(keys) - i
		}
		node, _ = node[key].(tree.Map)
	}
	return 0
}
