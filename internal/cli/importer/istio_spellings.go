package importer

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/lib/schema"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiod"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

var snakeCase = regexp.MustCompile(`_[a-z]`)

// convertSpellings rewrites what the old operator read as a protocol buffer, and istioctl refuses:
// keys in snake case, quoted numbers, nested references, and the metrics of autoscaling/v2beta1.
func convertSpellings(o *object, spec tree.Map) tree.Map {
	shape := render.SpecShape()
	// Rename copies the spec, so the steps after it may change that.
	spec, _ = shape.Rename(spec, "spec", camelCase, func(path, key string) {
		o.notef(path, "becomes %s, since only the old operator took this spelling", key)
	}).(tree.Map)

	components := tree.Get[tree.Map](spec, "components")
	for _, key := range tree.Keys(components) {
		path := "spec.components." + key
		convertComponent(o, path, tree.Get[tree.Map](components, key))
		for i, item := range tree.Get[[]any](components, key) {
			gateway, _ := item.(tree.Map)
			convertComponent(o, tree.Item(path, i), gateway)
		}
	}

	spec, _ = convertScalars(o, shape, spec, "spec").(tree.Map)
	if values := tree.Get[tree.Map](spec, "values"); values != nil {
		spec["values"] = convertScalars(o, istiod.ValuesShape(), values, "spec.values")
	}
	return spec
}

func camelCase(key string) string {
	return snakeCase.ReplaceAllStringFunc(key, func(found string) string { return strings.ToUpper(found[1:]) })
}

// convertScalars adds or removes the quotes of each number that fits only then.
func convertScalars(o *object, shape schema.Shape, value any, root string) any {
	return shape.Repair(value, root, func(path string, misfit any, fits func(any) bool) any {
		switch scalar := misfit.(type) {
		case string:
			number, err := strconv.ParseInt(scalar, 10, 64)
			if err == nil && fits(number) {
				o.notef(path, "loses its quotes, since it must be a number")
				return number
			}
		case int64, float64:
			if text := asText(scalar); fits(text) {
				o.notef(path, "gets quotes, since it must be text")
				return text
			}
		}
		return misfit
	})
}

// convertComponent changes a component in place.
func convertComponent(o *object, path string, component tree.Map) {
	convertMetrics(o, path, component)
	for i, item := range tree.Get[[]any](component, "k8s.env") {
		variable, _ := item.(tree.Map)
		for _, kind := range []string{"configMapKeyRef", "secretKeyRef"} {
			reference := tree.Get[tree.Map](variable, "valueFrom."+kind)
			if name := tree.Get[string](reference, "localObjectReference.name"); name != "" {
				o.notef(tree.Item(path+".k8s.env", i), "localObjectReference.name becomes name, since only the old operator took this spelling")
				reference["name"] = name
				delete(reference, "localObjectReference")
			}
		}
	}
}

// metricTargets maps each target field of autoscaling/v2beta1 to the type and field of v2's target.
var metricTargets = map[string]struct{ kind, field string }{
	"targetAverageUtilization": {"Utilization", "averageUtilization"},
	"targetAverageValue":       {"AverageValue", "averageValue"},
	"averageValue":             {"AverageValue", "averageValue"},
	"targetValue":              {"Value", "value"},
}

func convertMetrics(o *object, path string, component tree.Map) {
	for i, item := range tree.Get[[]any](component, "k8s.hpaSpec.metrics") {
		metric, _ := item.(tree.Map)
		for _, kind := range []string{"resource", "containerResource", "pods", "object", "external"} {
			if converted := convertMetricSource(tree.Get[tree.Map](metric, kind)); converted {
				o.notef(tree.Item(path+".k8s.hpaSpec.metrics", i), "is converted from autoscaling/v2beta1, which only the old operator took, to autoscaling/v2")
			}
		}
	}
}

// convertMetricSource reports whether it changed the source.
func convertMetricSource(source tree.Map) bool {
	var target tree.Map
	// Of an object's two targets, the average counts, and its key sorts first.
	for _, key := range tree.Keys(metricTargets) {
		if source[key] != nil && target == nil {
			target = tree.Map{"type": metricTargets[key].kind, metricTargets[key].field: source[key]}
		}
		delete(source, key)
	}
	if target == nil {
		return false
	}
	if tree.Get[string](source, "target.kind") != "" {
		source["describedObject"] = source["target"]
	}
	source["target"] = target

	identifier := tree.Map{}
	for old, current := range map[string]string{"metricName": "name", "selector": "selector", "metricSelector": "selector"} {
		if source[old] != nil {
			identifier[current] = source[old]
		}
		delete(source, old)
	}
	if len(identifier) > 0 {
		source["metric"] = identifier
	}
	return true
}
