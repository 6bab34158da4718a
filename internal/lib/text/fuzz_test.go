package text

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/providerappstack/provider-appstack/internal/lib/text/texttest"
)

func FuzzDecode(f *testing.F) {
	f.Add("größe\n日本語 🙂")
	f.Fuzz(func(t *testing.T, rest string) {
		// With no byte order mark, only a first character of ASCII shows the encoding.
		file := "a" + rest
		if !utf8.ValidString(file) || strings.ContainsAny(file, "\x00\r") {
			t.Skip()
		}
		for way, saved := range texttest.Saved(file) {
			if got := Decode([]byte(saved)); strings.TrimRight(got, "\n") != strings.TrimRight(file, "\n") && way != "TrailingSpaces" {
				t.Fatalf("%s gives %q, not %q", way, got, file)
			}
		}
	})
}

func FuzzRedact(f *testing.F) {
	f.Add("a ", " b", "[red", uint16(0))
	f.Add("", "", "x§", uint16(maxRedacted-3))
	f.Fuzz(func(t *testing.T, before, after, other string, padding uint16) {
		const secret = "§ecret§"
		if strings.Contains(before+after, "\xa7") {
			t.Skip()
		}
		message := strings.Repeat("x", int(padding%4096)) + before + secret + after
		got := Redact(message, []string{other, secret})
		if strings.Contains(got, "§") || len(got) > maxRedacted*len("[redacted]")+len("…") {
			t.Fatalf("got %q", got)
		}
		if clean := before + after; utf8.ValidString(clean) && len(clean) <= maxRedacted && Redact(clean, []string{secret}) != clean {
			t.Fatalf("%q, which holds no secret, was changed", clean)
		}
		if short := Shorten(message, 50); utf8.RuneCountInString(short) > 51 || strings.ContainsFunc(short, unicode.IsControl) || !utf8.ValidString(short) {
			t.Fatalf("shortened, it is %q", short)
		}
	})
}

func FuzzJSONDepth(f *testing.F) {
	f.Add(`{"a\\": ["[\"{", {}], "b": []}`)
	f.Fuzz(func(t *testing.T, document string) {
		got := JSONDepth([]byte(document))
		if !json.Valid([]byte(document)) {
			return
		}
		decoder := json.NewDecoder(strings.NewReader(document))
		decoder.UseNumber()
		depth, want := 0, 0
		for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
			switch token {
			case json.Delim('{'), json.Delim('['):
				depth++
			case json.Delim('}'), json.Delim(']'):
				depth--
			}
			want = max(want, depth)
		}
		if got != want {
			t.Fatalf("want %d, got %d", want, got)
		}
	})
}
