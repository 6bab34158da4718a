// Package texttest gives tests a file as people really save it.
package texttest

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Saved returns a file in each of the ways that editors and shells write one.
func Saved(file string) map[string]string {
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(strings.ReplaceAll(file+"\n", "\n", "\r\n"))
		return encoded
	}
	return map[string]string{
		"Plain":          file,
		"Newline":        file + "\n\n",
		"CRLF":           strings.ReplaceAll(file+"\n", "\n", "\r\n"),
		"CR":             strings.ReplaceAll(file, "\n", "\r"),
		"BOM":            "\ufeff" + file,
		"TrailingSpaces": "\n" + strings.ReplaceAll(file, "\n", "  \n"),
		"UTF16LE":        utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF16BE":        utf16(unicode.BigEndian, unicode.UseBOM),
		"UTF16NoBOM":     utf16(unicode.LittleEndian, unicode.IgnoreBOM),
	}
}
