package text

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// JSONFault says why a document did not decode as an object, without quoting the document.
func JSONFault(document string, err error) string {
	syntax := new(json.SyntaxError)
	switch {
	case strings.TrimSpace(document) == "":
		return "is empty, where a JSON object is needed"
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "ends before its JSON object does"
	case !errors.As(err, &syntax):
		return "is not a JSON object of the expected form"
	}
	line := 1 + strings.Count(document[:min(max(int(syntax.Offset)-1, 0), len(document))], "\n")
	return fmt.Sprintf("is not a JSON object at line %d (JSON allows no comments or trailing commas)", line)
}

// JSONDepth returns how deeply a document nests, up to its first syntax error. Decoding cannot
// tell, because past 10,000 levels it reports only a syntax error.
func JSONDepth(document []byte) int {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var depth, deepest int
	for {
		token, err := decoder.Token()
		if err != nil {
			return deepest
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		deepest = max(deepest, depth)
	}
}

// JSONValues returns the strings and numbers of a document, without its keys.
func JSONValues(document []byte) []string {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var value any
	// A document that cannot be decoded has no values.
	_ = decoder.Decode(&value)
	return appendValues(nil, value)
}

func appendValues(all []string, value any) []string {
	switch v := value.(type) {
	case map[string]any:
		for _, child := range v {
			all = appendValues(all, child)
		}
	case []any:
		for _, child := range v {
			all = appendValues(all, child)
		}
	case string:
		all = append(all, v)
	case json.Number:
		all = append(all, v.String())
	}
	return all
}
