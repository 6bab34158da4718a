// Package schema checks a tree against a shape, and names each field that is wrong.
// Shapes come from Go types, from a chart's defaults, or from lists of paths.
package schema

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/providerappstack/provider-appstack/internal/lib/near"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// A Shape says what a node may be. Null fits every shape, and the zero Shape fits every node.
// Shapes are immutable, so methods return new ones.
type Shape struct {
	// want completes "must be".
	want    string
	accepts func(any) bool
	// fields, if set, are all the keys that a map may have.
	fields map[string]Shape
	// each, if set, is the shape of every item of a list or value of a map.
	each *Shape
}

// The basic shapes. Charts print their values, so a Scalar may be text or a number.
var (
	Anything = Shape{}
	Bool     = Shape{want: "true or false, with no quotes", accepts: is[bool]}
	String   = Shape{want: "text; put it in quotes", accepts: is[string]}
	Scalar   = Shape{want: "text or a number; put a word such as off or true in quotes", accepts: func(v any) bool { return is[string](v) || isDecimal(v) }}
	Integer  = Shape{want: "a whole number that fits in 32 bits", accepts: isInteger}
	Duration = Shape{want: "a duration with a unit, such as 30s", accepts: isDuration}
	AnyMap   = MapOf(Anything)
	AnyList  = ListOf(Anything)
)

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

// decimal reads a number, which protocol buffers also take in quotes.
func decimal(v any) (float64, bool) {
	switch n := v.(type) {
	case int64:
		return float64(n), true
	case float64:
		return n, true
	case string:
		f, err := strconv.ParseFloat(n, 64)
		return f, err == nil && json.Valid([]byte(n))
	default:
		return 0, false
	}
}

func isDecimal(v any) bool {
	_, ok := decimal(v)
	return ok
}

func isInteger(v any) bool {
	f, ok := decimal(v)
	return ok && f == math.Trunc(f) && f >= math.MinInt32 && f <= math.MaxUint32
}

func isDuration(v any) bool {
	s, _ := v.(string)
	_, err := time.ParseDuration(s)
	return err == nil
}

// Enum is one of some words or, as protocol buffers allow, an enum number.
func Enum(words ...string) Shape {
	return Shape{want: "one of " + strings.Join(words, ", ") + ", as text", accepts: func(v any) bool {
		s, _ := v.(string)
		return slices.Contains(words, s) || is[int64](v)
	}}
}

// ListOf is a list of items of one shape.
func ListOf(each Shape) Shape {
	return Shape{want: "a list", accepts: is[[]any], each: &each}
}

// MapOf is a map with any keys, and values of one shape.
func MapOf(each Shape) Shape {
	return Shape{want: "a map", accepts: is[tree.Map], each: &each}
}

// Object is a map that has no fields until With adds them.
func Object() Shape {
	return Shape{want: "a map", accepts: is[tree.Map], fields: map[string]Shape{}}
}

// With adds a field of the given shape at each dotted path. The paths are separated by white
// space. A field that s already has keeps its shape.
func (s Shape) With(field Shape, paths string) Shape {
	for path := range strings.FieldsSeq(paths) {
		nested := field
		for _, key := range slices.Backward(strings.Split(path, ".")) {
			parent := Object()
			parent.fields[key] = nested
			nested = parent
		}
		s = s.union(nested)
	}
	return s
}

func (s Shape) union(other Shape) Shape {
	if s.fields == nil || other.fields == nil {
		return s
	}
	s.fields = maps.Clone(s.fields)
	for key, field := range other.fields {
		if own, known := s.fields[key]; known {
			field = own.union(field)
		}
		s.fields[key] = field
	}
	return s
}

// A Problem is a node that does not fit. Its message never quotes the value.
type Problem struct {
	Path, Message string
	// Unknown is set for a field that the shape lacks.
	Unknown bool
}

// Check returns the problems of a value that sits at path.
func (s Shape) Check(value any, path string) []Problem { return s.check(nil, value, path) }

func (s Shape) check(problems []Problem, value any, path string) []Problem {
	// A suggestion is slow to compute, and nobody reads more than this many.
	const maxSuggestions = 200
	if value == nil || s.accepts == nil {
		return problems
	}
	if !s.accepts(value) {
		return append(problems, Problem{Path: path, Message: "must be " + s.want})
	}
	if list, ok := value.([]any); ok && s.each != nil {
		for i, item := range list {
			problems = s.each.check(problems, item, tree.Item(path, i))
		}
	}
	m, _ := value.(tree.Map)
	for _, key := range tree.Keys(m) {
		switch field, known := s.fields[key]; {
		case known:
			problems = field.check(problems, m[key], tree.Field(path, key))
		case s.fields != nil:
			message := "unknown field"
			if len(problems) < maxSuggestions {
				message += "; " + s.suggest(key)
			}
			problems = append(problems, Problem{Path: tree.Field(path, key), Message: message, Unknown: true})
		case s.each != nil:
			problems = s.each.check(problems, m[key], tree.Field(path, key))
		}
	}
	return problems
}

func (s Shape) suggest(key string) string {
	const maxListed = 10
	known := tree.Keys(s.fields)
	best := near.Name(key, known)
	switch {
	case best != "":
		return "did you mean " + best + "?"
	case len(known) <= maxListed:
		return "the fields here are " + strings.Join(known, ", ")
	default:
		return "check its spelling and indentation"
	}
}
