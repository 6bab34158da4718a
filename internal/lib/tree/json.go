package tree

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pkg/errors"
	"go.yaml.in/yaml/v3"
)

// IsJSON reports whether source is a stream of JSON values, as jq prints them.
func IsJSON(source string) bool {
	decoder := json.NewDecoder(strings.NewReader(source))
	for {
		if err := decoder.Decode(&discarded{}); err != nil {
			// The decoder would silently replace invalid UTF-8.
			return errors.Is(err, io.EOF) && utf8.ValidString(source)
		}
	}
}

type discarded struct{}

func (*discarded) UnmarshalJSON([]byte) error { return nil }

// ParseJSON is Parse for a source of which IsJSON is true. Each value is a document.
func (p Parser) ParseJSON(source string) ([]Node, error) {
	// JSON needs no cuts, but this refuses too many values sooner than reading them would.
	if _, err := split(source, p.newTally(), math.MaxInt); err != nil {
		return nil, err
	}
	r := &jsonReader{reader: p.newReader(len(source)), decoder: json.NewDecoder(strings.NewReader(source)), source: source, line: 1}
	r.decoder.UseNumber()
	return r.readAll(r.read)
}

// A jsonReader reads tokens, so that JSON gets the same limits and line numbers as YAML.
type jsonReader struct {
	reader

	decoder *json.Decoder
	source  string
	// line is the line number at the offset counted.
	line    int32
	counted int64
}

func (r *jsonReader) token() (json.Token, error) {
	token, err := r.decoder.Token()
	r.line += int32(strings.Count(r.source[r.counted:r.decoder.InputOffset()], "\n")) //nolint:gosec // No file has so many lines.
	r.counted = r.decoder.InputOffset()
	return token, err
}

func (r *jsonReader) read() (Node, error) {
	token, err := r.token()
	if err != nil {
		return Node{}, err
	}
	node := Node{line: r.line}
	text, _ := token.(string)
	if err := r.admit(len(text)); err != nil {
		return node, at(r.line, err)
	}
	switch token {
	case json.Delim('{'):
		node.content, err = r.readMap()
	case json.Delim('['):
		node.content, err = r.readList()
	default:
		node.content, err = r.readToken(token)
	}
	return node, err
}

func (r *jsonReader) readToken(token json.Token) (any, error) {
	number, isNumber := token.(json.Number)
	if !isNumber {
		return token, nil
	}
	scalar := yaml.Node{Kind: yaml.ScalarNode, Value: number.String()}
	scalar.Tag = scalar.ShortTag()
	value, err := r.readScalar(&scalar)
	return value, at(r.line, err)
}

func (r *jsonReader) readList() (list, error) {
	var items list
	for r.decoder.More() {
		outer := r.enterItem(len(items))
		item, err := r.read()
		r.leave(outer)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := r.token() // This is the closing bracket.
	return items, err
}

func (r *jsonReader) readMap() (fields, error) {
	var given []Node
	for r.decoder.More() {
		token, err := r.token()
		if err != nil {
			return nil, err
		}
		field := Node{key: fmt.Sprint(token), line: r.line}
		outer := r.enterField(field.key)
		value, err := r.read()
		r.leave(outer)
		if err != nil {
			return nil, err
		}
		field.content = value.content
		given = append(given, field)
	}
	_, err := r.token() // This is the closing bracket.
	// The copy has no spare capacity.
	return slices.Clone(newFields(given, nil)), err
}
