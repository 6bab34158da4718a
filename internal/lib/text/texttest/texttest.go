// Package texttest gives tests a file in the forms that editors and shells save.
package texttest

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Saved returns a file in each of the ways that editors and shells write one.
func Saved(file string) map[string]string {
	utf16 := func(order unicode.Endianness) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(file+"\n", "\n", "\r\n"))
		return encoded
	}
	return map[string]string{
		"Plain":          file,
		"Newline":        file + "\n\n",
		"CRLF":           strings.ReplaceAll(file+"\n", "\n", "\r\n"),
		"CR":             strings.ReplaceAll(file, "\n", "\r"),
		"BOM":            "\ufeff" + file,
		"TrailingSpaces": "\n" + strings.ReplaceAll(file, "\n", "  \n"),
		"UTF16LE":        utf16(unicode.LittleEndian),
		"UTF16BE":        utf16(unicode.BigEndian),
	}
}
