// Package text reads text as people save it, and shortens it for messages.
package text

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns a file as UTF-8 with no byte order mark and with Unix line ends.
// It accepts UTF-16, which Windows PowerShell writes.
func Decode(file []byte) string {
	// With no mark, a zero byte beside the first character gives UTF-16 away.
	fallback := encoding.Nop
	switch {
	case len(file) < 2:
	case file[1] == 0:
		fallback = xunicode.UTF16(xunicode.LittleEndian, xunicode.IgnoreBOM)
	case file[0] == 0:
		fallback = xunicode.UTF16(xunicode.BigEndian, xunicode.IgnoreBOM)
	}
	if decoded, _, err := transform.Bytes(xunicode.BOMOverride(fallback.NewDecoder()), file); err == nil {
		file = decoded
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(file))
}

// JSONFault says, without quoting it, why a document did not decode as an object.
func JSONFault(document string, err error) string {
	syntax := new(json.SyntaxError)
	if !errors.As(err, &syntax) {
		return "is not a JSON object of the expected form"
	}
	line := 1 + strings.Count(document[:min(max(int(syntax.Offset)-1, 0), len(document))], "\n")
	return fmt.Sprintf("is not a JSON object at line %d (JSON allows no comments or trailing commas)", line)
}

// Shorten returns s on one line, without control characters, and cut to limit runes.
func Shorten(s string, limit int) string {
	var b strings.Builder
	count := 0
	for _, r := range strings.TrimSpace(s) {
		if count == limit {
			b.WriteRune('…')
			break
		}
		if unicode.IsControl(r) {
			r = ' '
		}
		b.WriteRune(r)
		count++
	}
	return b.String()
}
