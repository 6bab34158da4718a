package text

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// JSONFault says, without quoting it, why a document did not decode as an object.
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

// JSONDepth returns how deeply a document nests, without decoding it. The decoder has
// a limit of its own, past which it reports only a syntax error.
func JSONDepth(document []byte) int {
	depth, deepest, quoted := 0, 0, false
	for i := 0; i < len(document); i++ {
		switch c := document[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			depth++
			deepest = max(deepest, depth)
		case c == '}' || c == ']':
			depth--
		}
	}
	return deepest
}
