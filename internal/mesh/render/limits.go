package render

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/providerappstack/provider-appstack/internal/lib/quantity"
	"github.com/providerappstack/provider-appstack/internal/lib/schema"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const (
	maxGateways = 50
	maxTags     = 50
	// maxItems is low because merging two lists takes quadratic time.
	maxItems = 500
	// maxPatches limits the patches of all overlays together, because each copies the nodes on its path.
	maxPatches  = 1000
	maxRendered = 8 << 20
)

// loopedValues are the keys that the charts loop over. Given a number, a template loops that
// many times, and cannot be interrupted.
var loopedValues = strings.Fields(`revisionTags imagePullSecrets ipFamilies certSigners defaultTemplates secretVolumes configVolumes
	ingressPorts egressPorts`)

// withinLimits refuses, before any chart runs, a spec that would cost too much.
func (r *render) withinLimits() bool {
	before := len(r.errors)
	var gateways, patches int
	for _, p := range r.parts {
		if p.isGateway() {
			gateways++
		}
		for _, o := range tree.Maps(p.Kubernetes, "overlays") {
			patches += len(tree.Get[[]any](o, "patches"))
		}
		if path, found := search(p.Kubernetes, "", tooLong); found {
			r.refusef(p.path+".k8s"+path, "has more than the limit of %d entries; remove some", maxItems)
		}
	}
	if gateways > maxGateways {
		r.refusef("components", "enables %d gateways, more than the limit of %d; move some to a spec of their own, with the profile empty", gateways, maxGateways)
	}
	if patches > maxPatches {
		r.refusef("components", "the overlays have %d patches, more than the limit of %d; set a whole map or list with one patch", patches, maxPatches)
	}
	r.limitValues()
	return len(r.errors) == before
}

func (r *render) limitValues() {
	loopsOverNumber := func(key string, value any) bool {
		_, isInteger := value.(int64)
		return isInteger && slices.Contains(loopedValues, key)
	}
	if path, found := search(r.values, "", loopsOverNumber); found {
		r.refusef(r.origin(path[1:], ""), "must be a list")
	}
	// These are checked by path, because elsewhere a key named ports may hold a number.
	for _, path := range []string{ingress.root + ".ports", egress.root + ".ports"} {
		if tree.Get[int64](r.values, path) != 0 {
			r.refusef(r.origin(path, ""), "must be a list")
		}
	}

	// Each part copies all the values, and each tag prints some of them again.
	copies := len(r.parts)
	for _, path := range []string{"revisionTags", "pilot.revisionTags"} {
		tags := length(tree.Get[any](r.values, path))
		copies += tags
		if tags > maxTags {
			r.refusef(r.origin(path, ""), "has more than the limit of %d tags; remove some", maxTags)
			return
		}
	}
	if size := printedSize(r.values, 0); size*copies > maxRendered {
		r.refusef("values", "%d KiB for each of %d components and tags is more than the limit of %d MiB in all; shorten the values, or use fewer gateways",
			size>>10, copies, maxRendered>>20)
	}
}

// printedSize estimates the size of a value as YAML, including indentation.
func printedSize(value any, indent int) int {
	size := indent + len("- \n")
	switch v := value.(type) {
	case string:
		size += len(v) + indent*strings.Count(v, "\n")
	case []any:
		for _, item := range v {
			size += printedSize(item, indent+2)
		}
	case tree.Map:
		for key, child := range v {
			size += len(key) + printedSize(child, indent+2)
		}
	}
	return size
}

// withinOutputLimit checks the size of a chart's output before it is parsed, which costs far more.
func (r *render) withinOutputLimit(p *part, files map[string]string) bool {
	for _, file := range files {
		r.rendered += len(file)
	}
	if r.rendered > maxRendered {
		r.refusef(p.path, "takes the charts' output past the limit of %d MiB; shorten the values, or use fewer gateways", maxRendered>>20)
	}
	return r.rendered <= maxRendered
}

// patchable applies maxItems to the chart's side of a merge, whose lists values can lengthen.
func (r *render) patchable(p *part, objects []*unstructured.Unstructured) bool {
	if len(p.Kubernetes) == 0 {
		return true
	}
	for _, o := range objects {
		if path, found := search(o.Object, "", tooLong); found {
			r.refusef(p.path+".k8s", "cannot be applied, since %s of %s %s has more than the limit of %d entries; remove some from the values",
				strings.TrimPrefix(path, "."), o.GetKind(), o.GetName(), maxItems)
			return false
		}
	}
	return true
}

// limitObjects refuses objects that would be costly to compare with a cluster's. It checks the
// final objects, because values, settings and overlays can each cause that.
func (r *render) limitObjects(p *part, objects []*unstructured.Unstructured) {
	for _, o := range objects {
		name := truncate(o.GetKind() + " " + o.GetName())
		if longestPath(o.Object) > tree.MaxPath {
			r.refusef(p.path, "gives %s a field whose path is longer than the limit of %d bytes; shorten its keys", name, tree.MaxPath)
			continue
		}
		// Text that looks like a huge quantity, such as a commit hash, is harmless in other fields.
		_, suspect := search(o.Object, "", func(_ string, value any) bool {
			s, _ := value.(string)
			return quantity.Huge(s)
		})
		if t, known := scheme.Scheme.AllKnownTypes()[o.GroupVersionKind()]; suspect && known {
			for _, problem := range schema.Of(t).Check(o.Object, "") {
				if problem.Message == "must be "+schema.Quantity {
					r.refusef(p.path, "%s of %s %s", problem.Path, name, problem.Message)
				}
			}
		}
	}
}

func longestPath(value any) int {
	longest := 0
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			longest = max(longest, len("[0]")+longestPath(item))
		}
	case tree.Map:
		for key, child := range v {
			longest = max(longest, len(".")+len(key)+longestPath(child))
		}
	}
	return longest
}

func tooLong(_ string, value any) bool { return length(value) > maxItems }

func length(value any) int {
	list, _ := value.([]any)
	m, _ := value.(tree.Map)
	return len(list) + len(m)
}

// search returns the path, such as .a[0].b, of the first node that matches.
func search(node any, key string, matches func(key string, value any) bool) (string, bool) {
	if matches(key, node) {
		return "", true
	}
	switch n := node.(type) {
	case []any:
		for i, item := range n {
			if path, found := search(item, "", matches); found {
				return tree.Item("", i) + path, true
			}
		}
	case tree.Map:
		for _, key := range tree.Keys(n) {
			if path, found := search(n[key], key, matches); found {
				return "." + key + path, true
			}
		}
	}
	return "", false
}
