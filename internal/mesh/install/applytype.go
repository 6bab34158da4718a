package install

import (
	"fmt"
	"strings"

	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	smd "sigs.k8s.io/structured-merge-diff/v6/schema"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// An applyType says how server-side apply merges a value. The zero applyType is for what
// client-go does not know: maps merge by key, and lists are atomic.
type applyType struct {
	smd.Atom

	schema *smd.Schema
}

// applyTypeOf returns the type of an object. client-go parses its schema at the first call, so
// a provider that manages no mesh does not spend the memory.
func applyTypeOf(o tree.Map) applyType {
	// The converter validates its input, so it gets only the kind.
	empty := &object{Object: tree.Map{"apiVersion": o["apiVersion"], "kind": o["kind"]}}
	typed, err := applyconfigurations.NewTypeConverter(scheme.Scheme).ObjectToTyped(empty)
	if err != nil {
		return applyType{}
	}
	return applyType{schema: typed.Schema()}.resolve(typed.TypeRef())
}

func (t applyType) resolve(ref smd.TypeRef) applyType {
	t.Atom, _ = t.schema.Resolve(ref)
	return t
}

func (t applyType) field(name string) applyType {
	if t.Map == nil {
		return applyType{}
	}
	if field, found := t.FindField(name); found {
		return t.resolve(field.Type)
	}
	return t.resolve(t.Map.ElementType)
}

func (t applyType) item() applyType {
	if t.List == nil {
		return applyType{}
	}
	return t.resolve(t.List.ElementType)
}

func (t applyType) isAtomicMap() bool {
	return t.Map != nil && t.Map.ElementRelationship == smd.Atomic
}

func (t applyType) isMergedList() bool {
	return t.List != nil && t.List.ElementRelationship == smd.Associative
}

// itemID identifies an item of a merged list, such as 53/UDP. It leaves out a key that has its
// default value, because only the live item has that key.
func (t applyType) itemID(item any) string {
	if len(t.Keys) == 0 {
		return fmt.Sprint(item)
	}
	fields, _ := item.(tree.Map)
	itemType := t.item()
	var parts []string
	for _, key := range t.Keys {
		field, _ := itemType.FindField(key)
		if value := fields[key]; value != nil && value != field.Default {
			parts = append(parts, fmt.Sprint(value))
		}
	}
	return strings.Join(parts, "/")
}
