package render

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// An identity is what makes two objects the same to the API server.
type identity struct{ group, kind, namespace, name string }

// checkObjects refuses an object that no API server would accept, or that would overwrite another.
// names are the objects' names from before the overlays.
func (r *render) checkObjects(p *part, objects []*unstructured.Unstructured, names []string) {
	for i, o := range objects {
		for _, field := range []string{"apiVersion", "kind", "metadata.name"} {
			if tree.Get[string](o.Object, field) == "" {
				r.refusef(p.path+".k8s.overlays", "leave %s with no %s that is text; correct or remove that patch", names[i], field)
				return
			}
		}
		if length(tree.Get[any](o.Object, "metadata.namespace")) > 0 {
			r.refusef(p.path+".k8s.overlays", "leave %s with a metadata.namespace that is not text; correct or remove that patch", names[i])
			return
		}
		restoreText(o, nil)
		id := identity{o.GroupVersionKind().Group, o.GetKind(), o.GetNamespace(), o.GetName()}
		if owner, taken := r.owners[id]; taken {
			r.refusef(p.path, "makes %s %s, which %s already makes; rename one", truncate(id.kind), truncate(id.name), owner)
			return
		}
		r.owners[id] = p.path
	}
}
