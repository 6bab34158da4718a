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

// A MissError says that a well-formed path leads nowhere in the object.
type MissError string

func (e MissError) Error() string { return string(e) }

func missf(format string, args ...any) error { return MissError(fmt.Sprintf(format, args...)) }

// Apply returns object with the node at path replaced by value, or deleted if value
// is nil. Missing maps and lists on the way are created. object is not changed.
func (e *Editor) Apply(object tree.Map, path string, value any) (tree.Map, error) {
	steps, err := parse(path)
	if err != nil {
		return nil, err
	}
	return e.editMap(object, steps, decode(value))
}

// decode turns a string that spells a YAML map into that map.
func decode(value any) any {
	s, _ := value.(string)
	spellsMap := strings.Contains(s, ": ") || strings.Contains(s, "\n") && strings.Contains(s, ":")
	if !spellsMap || json.Valid([]byte(s)) {
		return value
	}
	if documents, err := (tree.Parser{}).Parse(s); err == nil && len(documents) == 1 {
		if m, ok := documents[0].Value.(tree.Map); ok {
			return m
		}
	}
	return value
}

func (e *Editor) edit(node any, steps []step, value any) (any, error) {
	if len(steps) == 0 {
		return value, nil
	}
	switch n := node.(type) {
	case tree.Map:
		return e.editMap(n, steps, value)
	case []any:
		return e.editList(n, steps, value)
	case nil:
		if steps[0].selector {
			return e.editList(nil, steps, value)
		}
		return e.editMap(nil, steps, value)
	default:
		return nil, missf("what comes before %s is neither a map nor a list", steps[0])
	}
}

func (e *Editor) editMap(m tree.Map, steps []step, value any) (tree.Map, error) {
	s := steps[0]
	child, exists := m[s.text]
	switch {
	case s.selector:
		return nil, missf(`%s follows a map, not a list; write a key with no brackets, and its dots as \.`, s)
	case value == nil && !exists:
		return nil, missf("there is no %s to delete", s)
	}
	if err := e.charge(float64(len(m) * itemSteps)); err != nil {
		return nil, err
	}
	child, err := e.edit(child, steps[1:], value)
	if err != nil {
		return nil, err
	}
	edited := tree.Map{}
	maps.Copy(edited, m)
	if edited[s.text] = child; child == nil {
		delete(edited, s.text)
	}
	return edited, nil
}

func (e *Editor) editList(list []any, steps []step, value any) ([]any, error) {
	s := steps[0]
	if !s.selector {
		return nil, missf("%s follows a list; pick an item first, with [key:value] or an index", s)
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
			return nil, missf("there is no %s to delete", s)
		}
		edited = append(edited, nil)
	}
	if edited[i], err = e.edit(edited[i], steps[1:], value); err != nil {
		return nil, err
	}
	if edited[i] == nil {
		return slices.Delete(edited, i, i+1), nil
	}
	return edited, nil
}
