package render

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// respell gives each document in a part's ConfigMaps the text that istioctl would write. Masks
// change how YAML is quoted, folded and sorted, so the chart runs again with none. Its text is
// taken only where it means the same, because unmasked values can break or change a document.
func (r *render) respell(ctx context.Context, p *part, objects []*unstructured.Unstructured) {
	if !p.masksDocument {
		return
	}
	files, err := r.execute(ctx, p, p.Namespace, r.valuesFor(p))
	if err != nil {
		return
	}
	for _, file := range files {
		if !hasConfigMap(file) || len(file) > maxRendered {
			continue
		}
		unmasked, _ := parseObjects(file)
		for _, theirs := range unmasked {
			if ours := find(objects, theirs.GetKind(), theirs.GetName()); ours != nil && ours.GetKind() == configMap {
				r.takeSpelling(ours, theirs)
			}
		}
	}
}

func hasConfigMap(file string) bool { return strings.Contains(file, "kind: "+configMap) }

func (r *render) takeSpelling(ours, theirs *unstructured.Unstructured) {
	data := tree.Get[tree.Map](ours.Object, "data")
	for key, value := range tree.Get[tree.Map](theirs.Object, "data") {
		spelt, _ := value.(string)
		canonical, _ := data[key].(string)
		if spelt != canonical && sameDocument(canonical, spelt) {
			data[key] = spelt
			if r.canonicalText == nil {
				r.canonicalText = map[string]string{}
			}
			r.canonicalText[spelt] = canonical
		}
	}
}

// sameDocument reports whether two texts are the same YAML map or list. The charts trim a
// document's last line break, even from a block of text that ends it, and that makes no difference.
func sameDocument(canonical, spelt string) bool {
	var want any
	if yaml.Unmarshal([]byte(canonical), &want) != nil || length(want) == 0 {
		return false
	}
	return slices.ContainsFunc([]string{spelt, spelt + "\n"}, func(text string) bool {
		var got any
		return yaml.Unmarshal([]byte(text), &got) == nil && reflect.DeepEqual(want, got)
	})
}

// Canonical returns an object's fields, with its documents in a spelling that stays the same
// between releases of the provider. A digest of those does not make a new spelling look like an edit.
func (m *Mesh) Canonical(o *unstructured.Unstructured) tree.Map {
	if o.GetKind() != configMap {
		return o.Object
	}
	fields := o.DeepCopy().Object
	data := tree.Get[tree.Map](fields, "data")
	for key, value := range data {
		text, _ := value.(string)
		if canonical, respelt := m.CanonicalText[text]; respelt {
			data[key] = canonical
		}
	}
	return fields
}
