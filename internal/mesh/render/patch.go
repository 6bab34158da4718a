package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/overlay"
)

// A target is where a field of k8s goes, as a strategic merge patch.
type target struct {
	// kind is empty for the workload.
	kind string
	// path starts at the main container if inContainer is set.
	path        string
	inContainer bool
	// additive says that null changes nothing. In other fields, null clears the value.
	additive bool
}

var targets = map[string]target{
	"affinity":            {path: "spec.template.spec.affinity"},
	"nodeSelector":        {path: "spec.template.spec.nodeSelector"},
	"priorityClassName":   {path: "spec.template.spec.priorityClassName"},
	"securityContext":     {path: "spec.template.spec.securityContext"},
	"tolerations":         {path: "spec.template.spec.tolerations"},
	"volumes":             {path: "spec.template.spec.volumes", additive: true},
	"podAnnotations":      {path: "spec.template.metadata.annotations", additive: true},
	"env":                 {path: "env", inContainer: true, additive: true},
	"volumeMounts":        {path: "volumeMounts", inContainer: true, additive: true},
	"imagePullPolicy":     {path: "imagePullPolicy", inContainer: true},
	"readinessProbe":      {path: "readinessProbe", inContainer: true},
	"resources":           {path: "resources", inContainer: true},
	"replicaCount":        {kind: deployment, path: "spec.replicas"},
	"strategy":            {kind: deployment, path: "spec.strategy"},
	"hpaSpec":             {kind: autoscaler, path: "spec", additive: true},
	"podDisruptionBudget": {kind: disruptionBudget, path: "spec", additive: true},
	"service":             {kind: service, path: "spec", additive: true},
	"serviceAnnotations":  {kind: service, path: "metadata.annotations", additive: true},
}

// whyAbsent explains the objects that a chart leaves out by default or on request.
var whyAbsent = map[string]string{
	autoscaler:       "; the chart makes one only while autoscaleEnabled is true in its values",
	disruptionBudget: "; the chart makes one only when autoscaleMin, or without autoscaling replicaCount, is above 1 in its values",
}

func (r *render) applySettings(p *part, objects []*unstructured.Unstructured) {
	for _, field := range tree.Keys(p.Kubernetes) {
		t, known := targets[field]
		value := p.Kubernetes[field]
		path := p.path + ".k8s." + field
		addsNothing := value == nil && t.additive
		if !known || addsNothing {
			continue
		}
		kind := cmp.Or(t.kind, p.kind)
		object := find(objects, kind, p.workload)
		switch {
		case p.componentType == base:
			r.warnf(path, "has no effect, since base has no workload")
		case field == "strategy" && p.kind == daemonSet && find(objects, daemonSet, p.workload) != nil:
			r.applyUpdateStrategy(path, find(objects, daemonSet, p.workload), tree.Get[tree.Map](p.Kubernetes, field))
		case object == nil && p.kind == deployment:
			r.warnf(path, "has no effect, since there is no %s %s%s", kind, p.workload, whyAbsent[kind])
		case object == nil:
			r.warnf(path, "has no effect, since %s has no %s", p.key, kind)
		default:
			removeReplaced(object, p, field)
			if err := patch(object, t.patchFor(p, value)); err != nil {
				r.refusef(path, "cannot be merged into %s %s; check its types, and that each item has its name, port or mountPath", kind, p.workload)
			}
		}
	}
}

// probeHandlers are the mutually exclusive fields of a probe.
var probeHandlers = []string{"exec", "grpc", "httpGet", "tcpSocket"}

// removeReplaced removes the chart's source of a volume, a variable or a probe if a setting gives
// its own. A merge would keep both, which the API server rejects.
func removeReplaced(workload *unstructured.Unstructured, p *part, field string) {
	pod := tree.Get[tree.Map](workload.Object, "spec.template.spec")
	container := tree.Find(pod, "containers", "name", p.container)
	switch field {
	case "volumes":
		for _, given := range tree.Maps(p.Kubernetes, field) {
			maps.DeleteFunc(tree.Find(pod, field, "name", tree.Get[string](given, "name")), func(key string, _ any) bool { return key != "name" })
		}
	case "env":
		for _, given := range tree.Maps(p.Kubernetes, field) {
			if given["value"] != nil || given["valueFrom"] != nil {
				own := tree.Find(container, field, "name", tree.Get[string](given, "name"))
				delete(own, "value")
				delete(own, "valueFrom")
			}
		}
	case "readinessProbe":
		given := tree.Get[tree.Map](p.Kubernetes, field)
		if slices.ContainsFunc(probeHandlers, func(handler string) bool { return given[handler] != nil }) {
			maps.DeleteFunc(tree.Get[tree.Map](container, field), func(key string, _ any) bool {
				return slices.Contains(probeHandlers, key) && given[key] == nil
			})
		}
	}
}

func (t target) patchFor(p *part, value any) tree.Map {
	// The patch becomes part of the object, which must share nothing with the spec.
	patch := runtime.DeepCopyJSON(tree.At(t.path, value))
	switch {
	case t.inContainer:
		patch["name"] = p.container
		return tree.At("spec.template.spec.containers", []any{patch})
	case t.kind == service && p.isGateway():
		// The chart got the ports as values. A merge by port number would confuse TCP with UDP.
		unstructured.RemoveNestedField(patch, "spec", "ports")
	}
	return patch
}

func patch(object *unstructured.Unstructured, patch tree.Map) (err error) {
	// The library panics on some values of the wrong type, which force lets through.
	defer func() {
		if recover() != nil {
			err = errors.New("the patch has the wrong type")
		}
	}()
	typed, err := scheme.Scheme.New(object.GroupVersionKind())
	if err != nil {
		return err
	}
	patched, err := strategicpatch.StrategicMergeMapPatch(object.Object, patch, typed)
	if err != nil {
		return err
	}
	object.Object = patched

	// These fields are mutually exclusive, so remove the one that the chart set.
	spec := tree.Get[tree.Map](patched, "spec")
	if spec["maxUnavailable"] != nil {
		delete(spec, "minAvailable")
	}
	if tree.Get[string](spec, "strategy.type") == "Recreate" {
		unstructured.RemoveNestedField(spec, "strategy", "rollingUpdate")
	}
	return nil
}

func (r *render) applyOverlays(p *part, objects []*unstructured.Unstructured) {
	var overlays []objectOverlay
	if tree.Convert(p.Kubernetes["overlays"], &overlays) != nil {
		r.refusef(p.path+".k8s.overlays", "must be a list of maps, each with a kind, a name and a list of patches")
		return
	}
	for i, o := range overlays {
		path := tree.Item(p.path+".k8s.overlays", i)
		object := r.overlayTarget(objects, o)
		if object == nil {
			r.warnf(path, "matches nothing, since there is no %s %q; %s", truncate(o.Kind), truncate(o.Name), alternatives(objects, o.Kind))
			continue
		}
		for j, edit := range o.Patches {
			path := tree.Item(path+".patches", j)
			edited, err := r.editor.Apply(object.Object, edit.Path, edit.Value)
			switch {
			case errors.As(err, new(overlay.NoMatchError)):
				r.warnf(path, "changes nothing in %s %s: %v", o.Kind, object.GetName(), err)
			case errors.Is(err, overlay.ErrTooCostly):
				r.refusef(path, "%v", err)
				return
			case err != nil:
				r.invalidf(path, "%v", err)
			default:
				object.Object = edited
			}
		}
	}
}

// overlayTarget finds the object that an overlay names. The name may omit the revision, so that
// one overlay works for both a canary and its predecessor.
func (r *render) overlayTarget(objects []*unstructured.Unstructured, o objectOverlay) *unstructured.Unstructured {
	names := []string{o.Name, r.withRevision(o.Name)}
	// The names of cluster-wide objects can end with the namespace, after the revision.
	if stem, ok := strings.CutSuffix(o.Name, "-"+r.namespace()); ok {
		names = append(names, r.withRevision(stem)+"-"+r.namespace())
	}
	for _, name := range names {
		if object := find(objects, o.Kind, name); object != nil {
			return object
		}
	}
	return nil
}

func find(objects []*unstructured.Unstructured, kind, name string) *unstructured.Unstructured {
	for _, o := range objects {
		if o.GetKind() == kind && o.GetName() == name {
			return o
		}
	}
	return nil
}

func alternatives(objects []*unstructured.Unstructured, kind string) string {
	var kinds, names []string
	for _, o := range objects {
		kinds = append(kinds, o.GetKind())
		if o.GetKind() == kind {
			names = append(names, o.GetName())
		}
	}
	if len(names) > 0 {
		return "the component's are named " + strings.Join(names, ", ")
	}
	return "the component's kinds are " + strings.Join(slices.Compact(kinds), ", ")
}
