package text

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/providerappstack/provider-appstack/internal/lib/text/texttest"
)

func FuzzDecode(f *testing.F) {
	f.Add("größe\n日本語 🙂")
	f.Fuzz(func(t *testing.T, file string) {
		if !utf8.ValidString(file) || strings.Contains(file, "\r") || strings.HasPrefix(file, "\ufeff") {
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
