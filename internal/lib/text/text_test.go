package text

import (
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for name, tc := range map[string]struct{ file, want string }{
		"Empty":             {"", ""},
		"OneByte":           {"a", "a"},
		"UTF8WithBOM":       {"\ufeffä", "ä"},
		"UTF16LittleEndian": {"\xff\xfea\x00\r\x00\n\x00", "a\n"},
		"UTF16BigEndian":    {"\xfe\xff\x00a", "a"},
		"LineEnds":          {"a\r\nb\rc\n", "a\nb\nc\n"},
		"SecondByteIsZero":  {"a\x00b\x00", "a\x00b\x00"},
		"FirstByteIsZero":   {"\x00a\x00b", "\x00a\x00b"},
		"InvalidBytesStay":  {"caf\xe9", "caf\xe9"},
		"InvalidAfterBOM":   {"\ufeffcaf\xe9", "caf\xe9"},
	} {
		if got := Decode([]byte(tc.file)); got != tc.want {
			t.Errorf("%s: want %q, got %q", name, tc.want, got)
		}
	}
}

func TestJSONDepth(t *testing.T) {
	for name, tc := range map[string]struct {
		document string
		want     int
	}{
		"Scalar":            {`1e999`, 0},
		"Siblings":          {`[[], [], 1e999, [[]]]`, 3},
		"BracketsInStrings": {`{"a\\": ["[\"{", {}], "b": []}`, 3},
		"PastTheDecoder":    {strings.Repeat("[", 20_000), 20_000},
	} {
		if got := JSONDepth([]byte(tc.document)); got != tc.want {
			t.Errorf("%s: want %d, got %d", name, tc.want, got)
		}
	}
}
