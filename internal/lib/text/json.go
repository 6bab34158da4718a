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
