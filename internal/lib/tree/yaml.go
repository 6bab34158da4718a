package tree

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pkg/errors"
	"go.yaml.in/yaml/v3"
)

// Kubernetes and istioctl read YAML 1.1, in which these words are booleans.
var (
	yaml11True  = regexp.MustCompile(`^(y|Y|yes|Yes|YES|on|On|ON)$`)
	yaml11False = regexp.MustCompile(`^(n|N|no|No|NO|off|Off|OFF)$`)
)

var unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)'`)

// A LineError is an error at a line of a file.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

// A Document is one document of a YAML stream, or one value of a JSON stream.
type Document struct {
	Value any
	// Lines has the line of each path. The root's path is empty.
	Lines map[string]int
	// Repeated has the paths of keys that are given twice. The last one counts.
	Repeated []string
}

// A Parser reads YAML and JSON. YAML's aliases let a small text expand to a huge tree, so the
// zero Parser allows them to add little.
type Parser struct {
	// LargeAliases lets aliases add up to MaxSize.
	LargeAliases bool
	// Verbatim matches the paths of numbers that are kept as the text that was written.
	Verbatim *regexp.Regexp
}

// Parse reads the documents of a YAML text, and leaves out empty ones.
func (p Parser) Parse(source string) ([]Document, error) {
	decoder := yaml.NewDecoder(strings.NewReader(source))
	return p.readAll(len(source), func() (*yaml.Node, error) {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return nil, err
		case err != nil:
			return nil, syntaxError(source, err)
		default:
			return document.Content[0], nil
		}
	})
}

// readAll reads root nodes until next returns io.EOF. size is that of their source.
func (p Parser) readAll(size int, next func() (*yaml.Node, error)) ([]Document, error) {
	var documents []Document
	budget := 3 * size
	if p.LargeAliases {
		budget += MaxSize
	}
	for {
		root, err := next()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		r := reader{Document: Document{Lines: map[string]int{"": root.Line}}, verbatim: p.Verbatim, budget: &budget}
		r.Value, err = r.read(root, "", 0)
		if err != nil {
			return nil, err
		}
		if r.Value != nil {
			documents = append(documents, r.Document)
		}
	}
}

// syntaxError rewords the parser's error, which is only text. The parser names no line for a
// bad character, a bad alias or an error in the first line.
func syntaxError(source string, err error) error {
	line := 1
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(cause, "line %d:", &line); err == nil {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	lineAt := func(index int) int { return 1 + strings.Count(source[:max(index, 0)], "\n") }
	switch alias := unknownAnchor.FindStringSubmatch(cause); {
	case strings.Contains(cause, "UTF-8"), strings.Contains(cause, "control characters"):
		index := strings.IndexFunc(source, func(r rune) bool { return r == utf8.RuneError || (unicode.IsControl(r) && !unicode.IsSpace(r)) })
		return &LineError{lineAt(index), errors.Errorf("not valid YAML: %s; save it as plain text in UTF-8", cause)}
	case alias != nil:
		// The name is not quoted, since it may be a password.
		return &LineError{lineAt(strings.Index(source, "*"+alias[1])), errors.New("not valid YAML: an alias has no anchor; quote a value that begins with *")}
	case strings.HasPrefix(cause, "exceeded max depth"):
		return &LineError{line, errTooDeep}
	case strings.Contains(source, ":\u00a0"), strings.Contains(source, "\n\u00a0"):
		return &LineError{line, errors.Errorf("not valid YAML: %s; replace its no-break spaces, as web pages have them, with plain ones", cause)}
	default:
		return &LineError{line, errors.Errorf("not valid YAML: %s; check the quotes and the indentation (spaces, not tabs) from here on", cause)}
	}
}

type reader struct {
	Document
	verbatim *regexp.Regexp
	budget   *int
}

func (r *reader) read(node *yaml.Node, path string, depth int) (any, error) {
	// Each node's path is stored too, so a long path counts against the budget.
	*r.budget -= len(node.Value) + len(path)/32 + 1
	if *r.budget < 0 {
		return nil, &LineError{node.Line, errors.Wrap(errTooLarge, "with its aliases expanded")}
	}
	if depth > MaxDepth {
		return nil, &LineError{node.Line, errTooDeep}
	}
	if len(path) > MaxPath {
		return nil, &LineError{node.Line, errTooLong}
	}
	switch node.Kind {
	case yaml.AliasNode:
		return r.read(node.Alias, path, depth)
	case yaml.MappingNode:
		return r.readMap(node, path, depth)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			at := Item(path, i)
			r.Lines[at] = item.Line
			value, err := r.read(item, at, depth+1)
			if err != nil {
				return nil, err
			}
			list[i] = value
		}
		return list, nil
	default:
		return r.readScalar(node, path)
	}
}

func (r *reader) readMap(node *yaml.Node, path string, depth int) (Map, error) {
	m := Map{}
	given := map[string]bool{}
	for i := 0; i < len(node.Content); i += 2 {
		key, child := node.Content[i], node.Content[i+1]
		if key.Kind != yaml.ScalarNode {
			return nil, &LineError{key.Line, errors.New("a key must be plain text; if this is a {{ placeholder }}, fill it in or quote it")}
		}
		if key.Tag == "!!merge" {
			if err := r.inherit(m, child, path, depth); err != nil {
				return nil, err
			}
			continue
		}
		field := Field(path, key.Value)
		if given[key.Value] {
			r.Repeated = append(r.Repeated, field)
		}
		given[key.Value] = true
		r.Lines[field] = key.Line
		*r.budget -= len(key.Value)
		value, err := r.read(child, field, depth+1)
		if err != nil {
			return nil, err
		}
		m[key.Value] = value
	}
	return m, nil
}

// inherit adds to m the missing keys of the maps that the merge key << names.
func (r *reader) inherit(m Map, node *yaml.Node, path string, depth int) error {
	parents := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		parents = node.Content
	}
	for _, parent := range parents {
		value, err := r.read(parent, path, depth+1)
		if err != nil {
			return err
		}
		inherited, ok := value.(Map)
		if !ok {
			return &LineError{parent.Line, errors.New("the key << needs a map, or a list of maps")}
		}
		for key, value := range inherited {
			if _, set := m[key]; !set {
				m[key] = value
			}
		}
	}
	return nil
}

func (r *reader) readScalar(node *yaml.Node, path string) (any, error) {
	plain := node.Style == 0
	isNumber := node.Tag == "!!int" || node.Tag == "!!float"
	switch {
	case plain && yaml11True.MatchString(node.Value):
		return true, nil
	case plain && yaml11False.MatchString(node.Value):
		return false, nil
	case node.Tag == "!!timestamp", isNumber && r.verbatim != nil && r.verbatim.MatchString(path):
		return node.Value, nil
	}
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, &LineError{node.Line, errors.Errorf("the value is no %s; remove that tag", node.Tag)}
	}
	switch v := value.(type) {
	case string:
		if !utf8.ValidString(v) {
			return nil, &LineError{node.Line, errors.New("the value is binary, and Kubernetes takes only text; remove the tag !!binary")}
		}
	case int:
		return int64(v), nil
	case uint64:
		return float64(v), nil
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return nil, &LineError{node.Line, errors.Errorf("Kubernetes has no number %s; quote it", node.Value)}
		}
	}
	return value, nil
}
