// Package text decodes users' files, and makes text safe to quote in messages.
package text

import (
	"strings"
	"unicode"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var unixLineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode returns a file with no byte order mark and with Unix line ends. A byte order mark
// selects UTF-16, which Windows PowerShell writes. Other bytes are not converted.
func Decode(file []byte) string {
	decoded, _, _ := transform.String(xunicode.BOMOverride(transform.Nop), string(file)) // These decoders cannot fail.
	if !strings.Contains(decoded, "\r") {
		// Replace would copy the text twice.
		return decoded
	}
	return unixLineEnds.Replace(decoded)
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
