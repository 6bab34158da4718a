package schema

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/providerappstack/provider-appstack/internal/lib/quantity"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// Quantity describes a valid quantity in a Problem's message.
const Quantity = "a quantity, such as 500m or 1Gi"

// For returns the shape of what decodes into a T, which must not contain itself.
func For[T any]() Shape { return Of(reflect.TypeFor[T]()) }

// Of is For, for a type that is known only at run time.
func Of(t reflect.Type) Shape {
	decoded := func(want string) Shape {
		return Shape{want: want, accepts: func(v any) bool { return tree.Convert(v, reflect.New(t).Interface()) == nil }}
	}
	switch {
	case t == reflect.TypeFor[resource.Quantity]():
		return Shape{want: Quantity, accepts: func(v any) bool {
			s, _ := v.(string)
			return !quantity.Huge(s) && decoded(Quantity).accepts(v)
		}}
	case t == reflect.TypeFor[intstr.IntOrString]():
		return decoded("a whole number or text")
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return Anything
	}
	switch t.Kind() {
	case reflect.Pointer:
		return Of(t.Elem())
	case reflect.Slice:
		return ListOf(Of(t.Elem()))
	case reflect.Map:
		return MapOf(Of(t.Elem()))
	case reflect.Struct:
		return ofStruct(t)
	case reflect.String:
		return String
	case reflect.Bool:
		return Bool
	case reflect.Interface:
		return Anything
	case reflect.Uint32:
		return decoded("a whole number from 0, with no quotes")
	default:
		return decoded("a whole number, with no quotes")
	}
}

func ofStruct(t reflect.Type) Shape {
	s := Object()
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name != "":
			s.fields[name] = Of(field.Type)
		case field.Anonymous:
			maps.Copy(s.fields, Of(field.Type).fields)
		}
	}
	return s
}

// likeNumber needs the key, because a default of 1 does not show that 0.5 or 10% is valid.
func likeNumber(key string, example any) Shape {
	switch {
	case key == "minAvailable" || key == "maxUnavailable" || key == "maxSurge":
		return Shape{want: "a whole number, or a percentage such as 25%", accepts: func(v any) bool {
			s, _ := v.(string)
			return isInteger(v) || isInteger(strings.TrimSuffix(s, "%"))
		}}
	case key == "traceSampling" || !isInteger(example):
		return Shape{want: "a number", accepts: isDecimal}
	default:
		return Integer
	}
}

// Like infers a shape from a chart's default for a key. A map accepts any keys if it is empty,
// or if open is true of its own key.
func Like(key string, example any, open func(key string) bool) Shape {
	switch e := example.(type) {
	case bool:
		return Bool
	case string:
		return Scalar
	case int64, float64:
		return likeNumber(key, e)
	case []any:
		return AnyList
	case tree.Map:
		if len(e) == 0 || open(key) {
			return AnyMap
		}
		s := Object()
		for key, child := range e {
			s.fields[key] = Like(key, child, open)
		}
		return s
	default:
		return Anything
	}
}
