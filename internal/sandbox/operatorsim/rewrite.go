package operatorsim

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
)

// A tree is part of an object whose Go type is not ours to import. Its methods do to
// it what decoding into that type and encoding again would. Paths are joined by dots.
type tree map[string]any

// at returns nil if there is no object at path.
func (t tree) at(path string) tree {
	for field := range strings.SplitSeq(path, ".") {
		t, _ = t[field].(map[string]any)
	}
	return t
}

// ensure adds an empty object at each path that has none, and returns the last.
func (t tree) ensure(paths ...string) tree {
	var node tree
	for _, path := range paths {
		node = t
		for field := range strings.SplitSeq(path, ".") {
			if node.at(field) == nil {
				node[field] = map[string]any{}
			}
			node = node.at(field)
		}
	}
	return node
}

func (t tree) items(field string) []tree {
	list, _ := t[field].([]any)
	var items []tree
	for _, item := range list {
		if item, isObject := item.(map[string]any); isObject {
			items = append(items, item)
		}
	}
	return items
}

// fill writes a field that has no omitempty.
func (t tree) fill(field string, zero any) {
	if t[field] == nil {
		t[field] = zero
	}
}

// omitEmpty drops the fields that hold a zero value.
func (t tree) omitEmpty(fields ...string) {
	for _, field := range fields {
		v := reflect.ValueOf(t[field])
		isZero := v.IsValid() && v.IsZero()
		isCollection := v.Kind() == reflect.Slice || v.Kind() == reflect.Map
		isEmpty := isCollection && v.Len() == 0
		if isZero || isEmpty {
			delete(t, field)
		}
	}
}

func (t tree) quantity(field string) {
	if q, err := resource.ParseQuantity(fmt.Sprint(t[field])); err == nil {
		t[field] = q.String()
	}
}

func (t tree) duration(field string) {
	if d, err := time.ParseDuration(fmt.Sprint(t[field])); err == nil {
		t[field] = d.String()
	}
}

// resources rewrites fields of type ResourceRequirements.
func (t tree) resources(fields ...string) {
	for _, field := range fields {
		requirements := t.ensure(field)
		requirements.omitEmpty("limits", "requests")
		for _, amounts := range []tree{requirements.at("limits"), requirements.at("requests")} {
			for name := range amounts {
				amounts.quantity(name)
			}
		}
	}
}

// through decodes t into a Kubernetes type and encodes it again. It leaves a t that does not fit alone.
func through[T any](t tree) {
	var typed T
	if data, err := json.Marshal(t); err != nil || json.Unmarshal(data, &typed) != nil {
		return
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&typed)
	if err != nil {
		return
	}
	clear(t)
	maps.Copy(t, fields)
}
