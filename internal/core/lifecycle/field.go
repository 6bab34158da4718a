package lifecycle

import (
	"bytes"
	"encoding/json"
	"reflect"
)

// A field is a top-level field that every kind has, by its name in Go. Saving works field by
// field, because converting whole resources would be an eighth of the provider's work.
type field string

const (
	fieldMetadata field = "ObjectMeta"
	fieldSpec     field = "Spec"
	fieldStatus   field = "Status"
)

func (f field) of(mg Managed) reflect.Value {
	return reflect.ValueOf(mg).Elem().FieldByName(string(f))
}

// storedAlike reports whether the API server would store the same value of the field for a and b.
// It does so for a list that is empty and one that is nil, and for two times within one second.
func (f field) storedAlike(a, b Managed) bool {
	inA, inB := f.of(a).Addr().Interface(), f.of(b).Addr().Interface()
	if reflect.DeepEqual(inA, inB) {
		return true
	}
	// The write reports a value that cannot be encoded.
	jsonA, errA := json.Marshal(inA)
	jsonB, errB := json.Marshal(inB)
	return errA == nil && errB == nil && bytes.Equal(jsonA, jsonB)
}

// only returns a resource that shares some fields with mg, and is otherwise empty.
func only(mg Managed, fields []field) Managed {
	part := reflect.New(reflect.TypeOf(mg).Elem()).Interface().(Managed) //nolint:forcetypeassert // It has mg's type.
	for _, f := range fields {
		f.of(part).Set(f.of(mg))
	}
	return part
}

// replaced returns a resource that shares some fields with source, and the others with mg.
func replaced(mg, source Managed, fields []field) Managed {
	result := only(mg, []field{fieldMetadata, fieldSpec, fieldStatus})
	for _, f := range fields {
		f.of(result).Set(f.of(source))
	}
	return result
}
