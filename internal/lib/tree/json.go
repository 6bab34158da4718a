package tree

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/pkg/errors"
	"go.yaml.in/yaml/v3"
)

// IsJSON reports whether source is a stream of JSON values, as jq prints them.
func IsJSON(source string) bool {
	decoder := json.NewDecoder(strings.NewReader(source))
	for {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			// The decoder would silently replace invalid UTF-8.
			return errors.Is(err, io.EOF) && utf8.ValidString(source)
		}
	}
}

// ParseJSON is Parse for a source of which IsJSON is true. Each value is a document.
func (p Parser) ParseJSON(source string) ([]Document, error) {
	d := &jsonDecoder{Decoder: json.NewDecoder(strings.NewReader(source)), source: source, line: 1}
	d.UseNumber()
	return p.readAll(len(source), d.node)
}

// A jsonDecoder turns tokens into nodes, so that JSON gets the same limits and line numbers as YAML.
type jsonDecoder struct {
	*json.Decoder

	source string
	// line is the line number at the offset counted.
	line    int
	counted int64
}

func (d *jsonDecoder) token() (json.Token, error) {
	token, err := d.Token()
	d.line += strings.Count(d.source[d.counted:d.InputOffset()], "\n")
	d.counted = d.InputOffset()
	return token, err
}

func (d *jsonDecoder) node() (*yaml.Node, error) {
	token, err := d.token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: d.line}
	switch token := token.(type) {
	case string:
		node.Value = token
		node.Style = yaml.DoubleQuotedStyle
	case json.Number, bool:
		node.Value = fmt.Sprint(token)
	case json.Delim:
		node.Kind = yaml.SequenceNode
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for d.More() {
			child, err := d.node()
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = d.token() // This is the closing bracket.
	}
	node.Tag = node.ShortTag()
	return node, err
}
