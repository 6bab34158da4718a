// Package overlay edits an object by the path language of an IstioOperator's k8s.overlays.
package overlay

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// A NoMatchError says that a well-formed path matches nothing in the object.
type NoMatchError string

func (e NoMatchError) Error() string { return string(e) }

func noMatchf(format string, args ...any) error { return NoMatchError(fmt.Sprintf(format, args...)) }

// Apply returns object with the node at path replaced by value, or deleted if value
// is nil. Missing maps and lists on the way are created. object is not changed.
func (e *Editor) Apply(object tree.Map, path string, value any) (tree.Map, error) {
	segments, err := parse(path)
	if err != nil {
		return nil, err
	}
	return e.editMap(object, segments, decode(value))
}

// decode turns a string that holds a YAML map into that map.
func decode(value any) any {
	s, _ := value.(string)
	multiline := strings.Contains(s, "\n") && strings.Contains(s, ":")
	mayBeMap := multiline || strings.Contains(s, ": ")
	if !mayBeMap || json.Valid([]byte(s)) {
		return value
	}
	if documents, err := (tree.Parser{}).Parse(s); err == nil && len(documents) == 1 {
		if m, ok := documents[0].Value().(tree.Map); ok {
			return m
		}
	}
	return value
}

func (e *Editor) edit(node any, segments []segment, value any) (any, error) {
	if len(segments) == 0 {
		return value, nil
	}
	switch n := node.(type) {
	case tree.Map:
		return e.editMap(n, segments, value)
	case []any:
		return e.editList(n, segments, value)
	case nil:
		if segments[0].selector {
			return e.editList(nil, segments, value)
		}
		return e.editMap(nil, segments, value)
	default:
		return nil, noMatchf("what comes before %s is neither a map nor a list", segments[0])
	}
}

func (e *Editor) editMap(m tree.Map, segments []segment, value any) (tree.Map, error) {
	s := segments[0]
	child, exists := m[s.text]
	switch {
	case s.selector:
		return nil, noMatchf(`%s follows a map, not a list; write a key with no brackets, and its dots as \.`, s)
	case value == nil && !exists:
		return nil, noMatchf("there is no %s to delete", s)
	}
	if err := e.charge(float64(len(m) * itemSteps)); err != nil {
		return nil, err
	}
	child, err := e.edit(child, segments[1:], value)
	if err != nil {
		return nil, err
	}
	edited := tree.Map{}
	maps.Copy(edited, m)
	edited[s.text] = child
	if child == nil {
		delete(edited, s.text)
	}
	return edited, nil
}

func (e *Editor) editList(list []any, segments []segment, value any) ([]any, error) {
	s := segments[0]
	if !s.selector {
		return nil, noMatchf("%s follows a list; pick an item first, with [key:value] or an index", s)
	}
	if err := e.charge(float64(len(list) * itemSteps)); err != nil {
		return nil, err
	}
	i, err := e.find(s, list)
	if err != nil {
		return nil, err
	}
	edited := slices.Clone(list)
	if i == len(list) {
		if value == nil {
			return nil, noMatchf("there is no %s to delete", s)
		}
		edited = append(edited, nil)
	}
	edited[i], err = e.edit(edited[i], segments[1:], value)
	if err != nil {
		return nil, err
	}
	if edited[i] == nil {
		return slices.Delete(edited, i, i+1), nil
	}
	return edited, nil
}
