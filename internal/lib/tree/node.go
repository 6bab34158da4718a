package tree

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Node is a value as it was read, with its line. Nodes take a fraction of the memory of Maps,
// so a large file is kept as Nodes, and only the part in use becomes a tree. A nil Node is null.
type Node struct {
	// key is the node's key in its map.
	key string
	// content is a scalar, a list or a fields.
	content any
	line    int32
	// repeated says that the key is given twice. This is the one that counts.
	repeated bool
}

type (
	list []Node
	// fields are sorted by key, and have each key once.
	fields []Node
)

func byKey(a, b Node) int { return strings.Compare(a.key, b.key) }

func (f fields) search(key string) (int, bool) {
	return slices.BinarySearchFunc(f, Node{key: key}, byKey)
}

// NodeOf returns a tree as a Node that has no lines.
func NodeOf(value any) *Node { return &Node{content: contentOf(value)} }

func contentOf(value any) any {
	switch v := value.(type) {
	case []any:
		items := make(list, len(v))
		for i, item := range v {
			items[i].content = contentOf(item)
		}
		return items
	case Map:
		all := make(fields, len(v))
		for i, key := range Keys(v) {
			all[i] = Node{key: key, content: contentOf(v[key])}
		}
		return all
	default:
		return value
	}
}

func contentAs[T any](n *Node) (T, bool) {
	var content any
	if n != nil {
		content = n.content
	}
	typed, ok := content.(T)
	return typed, ok
}

// Value returns the node as a new tree, which the caller may change.
func (n *Node) Value() any { return n.Outline(math.MaxInt) }

// Outline is Value down to a depth, at which maps and lists are empty.
func (n *Node) Outline(depth int) any {
	if n == nil {
		return nil
	}
	switch content := n.content.(type) {
	case list:
		if depth == 0 {
			return []any{}
		}
		items := make([]any, len(content))
		for i := range content {
			items[i] = content[i].Outline(depth - 1)
		}
		return items
	case fields:
		if depth == 0 {
			return Map{}
		}
		m := make(Map, len(content))
		for i := range content {
			m[content[i].key] = content[i].Outline(depth - 1)
		}
		return m
	default:
		return content
	}
}

// Map is Value for a map. It returns nil for any other node.
func (n *Node) Map() Map {
	m, _ := n.Value().(Map)
	return m
}

// LeastSize returns a number of bytes that the node's JSON has at least.
func (n *Node) LeastSize() int {
	if text, isText := contentAs[string](n); isText {
		return len(`""`) + len(text)
	}
	size := 1
	items, _ := n.Items()
	for i := range items {
		size += items[i].LeastSize() + len(",")
	}
	all, _ := contentAs[fields](n)
	for i := range all {
		size += len(`"":,`) + len(all[i].key) + all[i].LeastSize()
	}
	return size
}

// Read is Get for a Node.
func Read[T any](n *Node, path string) T {
	value, _ := n.Get(path).Value().(T)
	return value
}

// Get returns the node at a dotted path, or nil.
func (n *Node) Get(path string) *Node {
	for key := range strings.SplitSeq(path, ".") {
		n = n.field(key)
	}
	return n
}

func (n *Node) field(key string) *Node {
	all, _ := contentAs[fields](n)
	if i, found := all.search(key); found {
		return &all[i]
	}
	return nil
}

// Set sets a field of a map.
func (n *Node) Set(key string, value *Node) {
	all, _ := contentAs[fields](n)
	i, found := all.search(key)
	if !found {
		all = slices.Concat(all[:i], fields{{key: key}}, all[i:])
	}
	all[i].content, _ = contentAs[any](value)
	n.content = all
}

// IsNull reports whether the node is null or absent.
func (n *Node) IsNull() bool { return n == nil || n.content == nil }

// IsMap reports whether the node is a map.
func (n *Node) IsMap() bool {
	_, ok := contentAs[fields](n)
	return ok
}

// Keys returns a map's keys in order.
func (n *Node) Keys() []string {
	all, _ := contentAs[fields](n)
	keys := make([]string, len(all))
	for i := range all {
		keys[i] = all[i].key
	}
	return keys
}

// Items returns the items of a list, and whether the node is one.
func (n *Node) Items() ([]Node, bool) { return contentAs[list](n) }

// Line returns the line of a path as Field and Item build it, or 0 if it has none. The node's own
// path is empty.
func (n *Node) Line(path string) int {
	if path != "" {
		path = "." + path
	}
	return n.lineBelow(path)
}

// lineBelow takes a path that is empty, or begins with a dot or a bracket.
func (n *Node) lineBelow(path string) int {
	if n == nil {
		return 0
	}
	if path == "" {
		return int(n.line)
	}
	if items, isList := n.Items(); isList {
		number, rest, _ := strings.Cut(strings.TrimLeft(path, ".["), "]")
		i, err := strconv.Atoi(number)
		if err != nil || i < 0 || i >= len(items) {
			return 0
		}
		return items[i].lineBelow(rest)
	}
	path, isField := strings.CutPrefix(path, ".")
	if !isField {
		return 0
	}
	// A key may hold dots and brackets, so each is tried as its end.
	for end := range len(path) {
		if path[end] != '.' && path[end] != '[' {
			continue
		}
		if line := n.field(path[:end]).lineBelow(path[end:]); line != 0 {
			return line
		}
	}
	return n.field(path).lineBelow("")
}

// Repeated returns the paths of the keys that are given twice, in the order of their lines.
func (n *Node) Repeated() []string {
	paths := n.repeatedBelow()
	for i, path := range paths {
		paths[i] = strings.TrimPrefix(path, ".")
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(n.Line(a), n.Line(b)) })
	return paths
}

func (n *Node) repeatedBelow() []string {
	var paths []string
	items, _ := n.Items()
	for i := range items {
		for _, path := range items[i].repeatedBelow() {
			paths = append(paths, Item("", i)+path)
		}
	}
	all, _ := contentAs[fields](n)
	for i := range all {
		if all[i].repeated {
			paths = append(paths, "."+all[i].key)
		}
		for _, path := range all[i].repeatedBelow() {
			paths = append(paths, "."+all[i].key+path)
		}
	}
	return paths
}
