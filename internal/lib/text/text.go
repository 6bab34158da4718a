// Package text reads text as people save it, and shortens it for messages.
package text

import (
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
	content := string(file)
	if decoded, _, err := transform.String(xunicode.BOMOverride(fallback.NewDecoder()), content); err == nil {
		content = decoded
	}
	return strings.ReplaceAll(strings.ReplaceAll(content, "\r\n", "\n"), "\r", "\n")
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
