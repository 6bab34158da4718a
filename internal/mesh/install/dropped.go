package install

import (
	"bytes"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// Dropped returns the fields that an apply of body would remove from live: those that we or an
// earlier installer set, that nobody else set, and that body lacks. It reads managedFields, since
// a dry run would show them only after the write that inherits the installer's fields.
func Dropped(body tree.Map, live *object) []Difference {
	managed := ownership{ours: &fieldpath.Set{}, others: &fieldpath.Set{}}
	for _, e := range live.GetManagedFields() {
		fields, err := fieldsOf(e)
		switch {
		case err != nil:
			// InheritFields reports it before any apply.
		case isInherited(e), isApplyBy(e, owner.FieldManager):
			managed.ours = managed.ours.Union(fields)
		default:
			managed.others = managed.others.Union(fields)
		}
	}
	return managed.dropped("", applyTypeOf(body), body, live.Object)
}

func fieldsOf(e metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	fields := &fieldpath.Set{}
	if e.FieldsV1 == nil {
		return fields, nil
	}
	err := fields.FromJSON(bytes.NewReader(e.FieldsV1.GetRawBytes()))
	return fields, err
}

// An ownership says who has set the fields below one node of an object.
type ownership struct{ ours, others *fieldpath.Set }

// elements returns the fields or items in which we have set anything.
func (o ownership) elements() []fieldpath.PathElement {
	all := slices.Collect(o.ours.Members.All())
	for element := range o.ours.Children.All() {
		if !o.ours.Members.Has(element) {
			all = append(all, element)
		}
	}
	slices.SortFunc(all, fieldpath.PathElement.Compare)
	return all
}

func (o ownership) dropped(path string, t applyType, want, have any) []Difference {
	var all []Difference
	for _, element := range o.elements() {
		live := t.child(have, element)
		if live == nil {
			continue
		}
		rendered := t.child(want, element)
		shared := o.others.Members.Has(element)
		below := ownership{ours: o.ours.WithPrefix(element), others: o.others.WithPrefix(element)}
		if element.FieldName == nil {
			at := path + "[" + text.Shorten(t.itemID(live), maxID) + "]"
			if rendered == nil && !shared {
				all = append(all, Difference{at, nil, live})
			} else {
				all = append(all, below.dropped(at, t.item(), rendered, live)...)
			}
			continue
		}
		at := tree.Field(path, *element.FieldName)
		field := t.field(*element.FieldName)
		parent, _ := have.(tree.Map)
		switch {
		case rendered == nil && comesBack(at, live, parent):
		case !below.ours.Empty():
			all = append(all, below.dropped(at, field, rendered, live)...)
		case rendered == nil && !shared && field.isWhole(live):
			all = append(all, Difference{at, nil, live})
		}
	}
	return all
}

// child returns the field or item of a node that an element names, or nil.
func (t applyType) child(node any, element fieldpath.PathElement) any {
	if element.FieldName != nil {
		fields, _ := node.(tree.Map)
		return fields[*element.FieldName]
	}
	var id string
	switch {
	case element.Key != nil:
		id = t.itemID(keyFields(*element.Key))
	case element.Value != nil:
		id = fmt.Sprint((*element.Value).Unstructured())
	default:
		return nil
	}
	items, _ := node.([]any)
	if i := slices.IndexFunc(items, func(item any) bool { return t.itemID(item) == id }); i >= 0 {
		return items[i]
	}
	return nil
}

func keyFields(key value.FieldList) tree.Map {
	fields := tree.Map{}
	for _, field := range key {
		fields[field.Name] = field.Value.Unstructured()
	}
	return fields
}

// isWhole reports whether the manager of a field manages a value in it. One that applied an empty
// map or a merged list does not manage what others have put there.
func (t applyType) isWhole(live any) bool {
	switch live := live.(type) {
	case tree.Map:
		return t.isAtomicMap() && len(live) > 0
	case []any:
		return !t.isMergedList() && len(live) > 0
	default:
		return live != ""
	}
}
