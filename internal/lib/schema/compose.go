package schema

import "github.com/providerappstack/provider-appstack/internal/lib/tree"

// Leaf is a node that accepts judges as a whole. want completes "must be".
func Leaf(want string, accepts func(any) bool) Shape { return Shape{want: want, accepts: accepts} }

// ObjectOf is a map that has only these fields.
func ObjectOf(fields map[string]Shape) Shape {
	s := Object()
	s.fields = fields
	return s
}

// Repair returns a copy of a value, in which each node that does not fit is replaced by the
// result of replace. That can try a candidate with fits. Unknown fields stay.
func (s Shape) Repair(value any, path string, replace func(path string, misfit any, fits func(any) bool) any) any {
	if value == nil || s.accepts == nil {
		return value
	}
	if !s.accepts(value) {
		return replace(path, value, s.accepts)
	}
	switch v := value.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = s.child("").Repair(item, tree.Item(path, i), replace)
		}
		return list
	case tree.Map:
		m := make(tree.Map, len(v))
		for _, key := range tree.Keys(v) {
			m[key] = s.child(key).Repair(v[key], tree.Field(path, key), replace)
		}
		return m
	default:
		return value
	}
}

// child returns the shape of a list's items or of a map's value at key.
func (s Shape) child(key string) Shape {
	if s.each != nil {
		return *s.each
	}
	return s.fields[key]
}

// Rename returns a copy of a value, in which each unknown key takes the spelling that respell
// gives, if that is a field which is not set. It calls renamed with the path and the new key.
func (s Shape) Rename(value any, path string, respell func(key string) string, renamed func(path, key string)) any {
	switch v := value.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = s.child("").Rename(item, tree.Item(path, i), respell, renamed)
		}
		return list
	case tree.Map:
		m := make(tree.Map, len(v))
		for _, key := range tree.Keys(v) {
			name := respell(key)
			_, known := s.fields[name]
			_, taken := v[name]
			if known && !taken {
				renamed(tree.Field(path, key), name)
			} else {
				name = key
			}
			m[name] = s.child(name).Rename(v[key], tree.Field(path, key), respell, renamed)
		}
		return m
	default:
		return value
	}
}
