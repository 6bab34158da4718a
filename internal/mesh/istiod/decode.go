package istiod

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/golang/protobuf/jsonpb" //nolint:staticcheck // istiod uses it, and its successor refuses durations such as 5m.
	"google.golang.org/protobuf/protoadapt"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/providerappstack/provider-appstack/internal/lib/schema"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const oneOf = "one of "

// The numbers of protocol buffers, which may be quoted.
var (
	int32Shape  = decodesAs[wrapperspb.Int32Value]("a whole number that fits in 32 bits")
	uint32Shape = decodesAs[wrapperspb.UInt32Value]("a whole number from 0 that fits in 32 bits")
	int64Shape  = decodesAs[wrapperspb.Int64Value]("a whole number")
	uint64Shape = decodesAs[wrapperspb.UInt64Value]("a whole number from 0")
	doubleShape = decodesAs[wrapperspb.DoubleValue]("a number")
)

func decodesAs[T any, P interface {
	*T
	protoadapt.MessageV1
}](want string) schema.Shape {
	return schema.Leaf(want, func(value any) bool { return unmarshal(value, P(new(T))) == nil })
}

// unmarshal sets the fields that value has, and leaves the message's others as they are.
func unmarshal(value any, into protoadapt.MessageV1) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	decoder := jsonpb.Unmarshaler{AllowUnknownFields: true}
	return decoder.Unmarshal(bytes.NewReader(encoded), into)
}

// decode reports each field of a document that has the wrong type, and decodes the others. It
// returns those others.
func (c Checker) decode(r *report, document tree.Map, into protoadapt.MessageV1) tree.Map {
	if len(document) == 0 {
		return document
	}
	shape := messageShape(protoadapt.MessageV2Of(into).ProtoReflect().Descriptor())
	for _, p := range shape.Check(document, "") {
		c.addMisfit(r, p)
	}
	fitting, _ := shape.Repair(document, "", func(string, any, func(any) bool) any { return nil }).(tree.Map)
	if err := unmarshal(fitting, into); err != nil {
		r.harmf("", "cannot be decoded")
	}
	return fitting
}

// messageShape exists because the decoder stops at the first error, and does not say where it is.
// It is not cached, so that a provider at rest holds none.
func messageShape(message protoreflect.MessageDescriptor) schema.Shape {
	if message.ParentFile().Package() == "google.protobuf" {
		return wellKnownShape(message)
	}
	fields := map[string]schema.Shape{}
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		shape := fieldShape(field)
		fields[field.JSONName()] = shape
		fields[string(field.Name())] = shape
	}
	return schema.ObjectOf(fields)
}

func wellKnownShape(message protoreflect.MessageDescriptor) schema.Shape {
	switch message.Name() {
	case "Duration":
		return schema.Duration
	case "Struct", "Empty", "Any":
		return schema.AnyMap
	case "ListValue":
		return schema.AnyList
	}
	if wrapped := message.Fields().ByName("value"); wrapped != nil {
		return valueShape(wrapped)
	}
	return schema.Anything
}

func fieldShape(field protoreflect.FieldDescriptor) schema.Shape {
	switch {
	case field.IsMap():
		return schema.MapOf(valueShape(field.MapValue()))
	case field.IsList():
		return schema.ListOf(valueShape(field))
	default:
		return valueShape(field)
	}
}

func valueShape(field protoreflect.FieldDescriptor) schema.Shape {
	switch field.Kind() {
	case protoreflect.MessageKind:
		return messageShape(field.Message())
	case protoreflect.EnumKind:
		var words []string
		for i := range field.Enum().Values().Len() {
			words = append(words, string(field.Enum().Values().Get(i).Name()))
		}
		return enum(words...)
	case protoreflect.BoolKind:
		return schema.Bool
	case protoreflect.StringKind, protoreflect.BytesKind:
		return schema.String
	case protoreflect.Int32Kind:
		return int32Shape
	case protoreflect.Uint32Kind:
		return uint32Shape
	case protoreflect.Int64Kind:
		return int64Shape
	case protoreflect.Uint64Kind:
		return uint64Shape
	default:
		return doubleShape
	}
}

// enum is one of some words or, as protocol buffers allow, any number of 32 bits.
func enum(words ...string) schema.Shape {
	return schema.Leaf(oneOf+strings.Join(words, ", "), func(value any) bool {
		if number, isNumber := value.(int64); isNumber {
			return number >= math.MinInt32 && number <= math.MaxInt32
		}
		word, _ := value.(string)
		return slices.Contains(words, word)
	})
}

func isEnumProblem(p schema.Problem) bool { return strings.HasPrefix(p.Message, "must be "+oneOf) }
