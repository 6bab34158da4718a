package render

import (
	"cmp"
	"reflect"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// restoreText turns numbers and booleans into text wherever Kubernetes wants text, because the
// charts leave many names unquoted. It takes their spelling from the object's source, if there is
// one, because YAML reads 010 as 8 and no as false.
func restoreText(o *unstructured.Unstructured, source []byte) {
	t, known := scheme.Scheme.AllKnownTypes()[o.GroupVersionKind()]
	if !known {
		t = reflect.TypeFor[metav1.PartialObjectMetadata]()
	}
	withText(o.Object, t, sync.OnceValue(func() any {
		var root yaml.Node
		if yaml.Unmarshal(source, &root) != nil || len(root.Content) == 0 {
			return nil
		}
		return spelling(root.Content[0])
	}))
}

// withText changes maps and lists in place. written is a function, because few objects need it.
func withText(value any, t reflect.Type, written func() any) any {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch v := value.(type) {
	case bool, int64, float64:
		if t.Kind() == reflect.String {
			spelt, _ := written().(string)
			return cmp.Or(spelt, asText(v))
		}
	case []any:
		for i := 0; t.Kind() == reflect.Slice && i < len(v); i++ {
			v[i] = withText(v[i], t.Elem(), func() any {
				if list, _ := written().([]any); i < len(list) {
					return list[i]
				}
				return nil
			})
		}
	case tree.Map:
		entriesWithText(v, t, written)
	}
	return value
}

func entriesWithText(m tree.Map, t reflect.Type, written func() any) {
	entry := func(key string, t reflect.Type) {
		child := func() any {
			parent, _ := written().(tree.Map)
			return parent[key]
		}
		switch value, set := m[key]; {
		case value != nil:
			m[key] = withText(value, t, child)
		// In other fields, null is how a user clears the value.
		case set && (key == "namespace" || key == LabelRevision) && child() == "null":
			m[key] = "null"
		}
	}
	switch t.Kind() {
	case reflect.Map:
		for key := range m {
			entry(key, t.Elem())
		}
	case reflect.Struct:
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				entry(name, field.Type)
			} else if field.Anonymous {
				entriesWithText(m, field.Type, written)
			}
		}
	default:
	}
}

// spelling returns a tree with each scalar as it was written.
func spelling(node *yaml.Node) any {
	switch node.Kind {
	case yaml.ScalarNode:
		return node.Value
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			list[i] = spelling(item)
		}
		return list
	case yaml.MappingNode:
		m := tree.Map{}
		for i := 0; i+1 < len(node.Content); i += 2 {
			m[node.Content[i].Value] = spelling(node.Content[i+1])
		}
		return m
	default:
		return nil
	}
}

// readsAsText reports whether a word is still text when a chart prints it unquoted.
func readsAsText(word string) bool {
	documents, _ := tree.Parser{}.Parse(word)
	return len(documents) == 1 && documents[0].Value() == word
}
