package tree

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pkg/errors"
	"go.yaml.in/yaml/v3"
)

var unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)'`)

var errKeyNotText = errors.New("a key must be plain text; if this is a {{ placeholder }}, fill it in or quote it")

// Parse reads the documents of a YAML text, and leaves out empty ones.
func (p Parser) Parse(source string) ([]Node, error) { return p.parse(source, valuesPerPiece) }

func (p Parser) parse(source string, perPiece int) ([]Node, error) {
	pieces, err := split(source, p.newTally(), perPiece)
	if err != nil {
		return nil, err
	}
	r := &yamlReader{reader: p.newReader(len(source)), source: source, pieces: pieces, decoder: yaml.NewDecoder(strings.NewReader(pieces.text))}
	return r.readAll(r.readDocument)
}

// A yamlReader turns the library's nodes into ours, and joins the pieces of a document.
type yamlReader struct {
	reader

	source  string
	pieces  pieces
	decoder *yaml.Decoder
	// root is that of the document that is being read.
	root *yaml.Node
}

func (r *yamlReader) decode() (*yaml.Node, error) {
	var document yaml.Node
	err := r.decoder.Decode(&document)
	switch {
	case errors.Is(err, io.EOF):
		return nil, err
	case err != nil:
		return nil, r.syntaxError(err)
	default:
		return document.Content[0], nil
	}
}

// syntaxError rewords the parser's error, which is only text. The parser names no line for a
// bad character, a bad alias or an error in the first line.
func (r *yamlReader) syntaxError(err error) error {
	source := r.source
	line := 1
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(cause, "line %d:", &line); err == nil {
		_, cause, _ = strings.Cut(cause, ": ")
		line = int(r.pieces.sourceLine(line))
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

func (r *yamlReader) lineOf(node *yaml.Node) int32 { return r.pieces.sourceLine(node.Line) }

func (r *yamlReader) readDocument() (Node, error) {
	root, err := r.decode()
	if err != nil {
		return Node{}, err
	}
	r.root = root
	content, err := r.read(root)
	return Node{content: content, line: r.lineOf(root)}, err
}

// read returns a Node's content.
func (r *yamlReader) read(node *yaml.Node) (any, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if err := r.admit(len(node.Value)); err != nil {
		return nil, at(r.lineOf(node), err)
	}
	switch node.Kind {
	case yaml.MappingNode:
		return r.readMap(node)
	case yaml.SequenceNode:
		return r.readList(node)
	default:
		value, err := r.readScalar(node)
		return value, at(r.lineOf(node), err)
	}
}

func (r *yamlReader) readList(node *yaml.Node) (list, error) {
	items := make(list, 0, len(node.Content))
	unread := node.Content
	for len(unread) > 0 {
		item := unread[0]
		unread = unread[1:]
		if r.pieces.endsAt(item) {
			next, err := r.nextItems()
			if err != nil {
				return nil, err
			}
			unread = next
			continue
		}
		outer := r.enterItem(len(items))
		content, err := r.read(item)
		r.leave(outer)
		if err != nil {
			return nil, err
		}
		items = append(items, Node{content: content, line: r.lineOf(item)})
	}
	return items, nil
}

// nextItems returns the items of the next piece. The keys that follow them join the document's root.
func (r *yamlReader) nextItems() ([]*yaml.Node, error) {
	piece, err := r.decode()
	if err != nil {
		return nil, err
	}
	if piece.Kind != r.root.Kind {
		// The list has turned out to be a key.
		return nil, at(r.lineOf(r.root), errKeyNotText)
	}
	if piece.Kind == yaml.SequenceNode {
		return piece.Content, nil
	}
	r.root.Content = append(r.root.Content, piece.Content[2:]...)
	return piece.Content[1].Content, nil
}

func (r *yamlReader) readMap(node *yaml.Node) (fields, error) {
	given := make([]Node, 0, len(node.Content)/2)
	var inherited []Node
	// A root's content grows while it is read.
	for i := 0; i < len(node.Content); i += 2 {
		key, child := node.Content[i], node.Content[i+1]
		if key.Kind != yaml.ScalarNode {
			return nil, at(r.lineOf(key), errKeyNotText)
		}
		if key.Tag == "!!merge" {
			parents, err := r.readParents(child)
			if err != nil {
				return nil, err
			}
			inherited = append(inherited, parents...)
			continue
		}
		outer := r.enterField(key.Value)
		content, err := r.read(child)
		r.leave(outer)
		if err != nil {
			return nil, err
		}
		given = append(given, Node{key: key.Value, content: content, line: r.lineOf(key)})
	}
	return newFields(given, inherited), nil
}

// readParents returns the fields of the maps that the merge key << names.
func (r *yamlReader) readParents(node *yaml.Node) ([]Node, error) {
	parents := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		parents = node.Content
	}
	var all []fields
	for _, parent := range parents {
		r.depth++
		content, err := r.read(parent)
		r.depth--
		if err != nil {
			return nil, err
		}
		inherited, ok := content.(fields)
		if !ok {
			return nil, at(r.lineOf(parent), errors.New("the key << needs a map, or a list of maps"))
		}
		all = append(all, inherited)
	}
	return slices.Concat(all...), nil
}
