package btp

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"slices"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/text"
)

const maxDepth = 100

// An object is decoded JSON, with numbers as their digits.
type object = map[string]any

var errTooDeep = errors.New("it is nested deeper than the limit of 100")

// decodeObject's errors quote nothing.
func decodeObject(data []byte) (object, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var o object
	if err := decoder.Decode(&o); err != nil {
		return nil, errors.New("it " + text.JSONFault(string(data), err))
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("it has more text after its JSON object")
	}
	if !walk(o, 0, func(any) {}) {
		return nil, errTooDeep
	}
	return o, nil
}

// walk visits the leaves of decoded JSON, and reports false if it is too deep.
func walk(value any, depth int, visit func(leaf any)) bool {
	var children []any
	switch v := value.(type) {
	case object:
		children = slices.Collect(maps.Values(v))
	case []any:
		children = v
	default:
		visit(v)
		return true
	}
	return depth < maxDepth && !slices.ContainsFunc(children, func(child any) bool { return !walk(child, depth+1, visit) })
}

// texts returns the strings and numbers in decoded JSON.
func texts(value any) []string {
	var all []string
	walk(value, 0, func(leaf any) {
		switch v := leaf.(type) {
		case string:
			all = append(all, v)
		case json.Number:
			all = append(all, v.String())
		}
	})
	return all
}

// encode is for values that came from JSON or are made of strings, which cannot
// fail. Like the operator, it sorts keys and escapes <, > and &.
func encode[T any](value T) []byte {
	encoded, _ := json.Marshal(value) //nolint:errchkjson // See above.
	return encoded
}
