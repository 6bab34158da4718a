package text

import "strings"

// maxRedacted is several times what any message quotes.
const maxRedacted = 2048

// Redact returns the start of a message, with [redacted] in place of each secret. It searches
// the original message for all of them, because one secret may overlap another, or be part of
// the replacement.
func Redact(message string, secrets []string) string {
	// ends has, for each byte, the end of the longest secret that starts there.
	ends := make([]int, min(len(message), maxRedacted))
	sought := map[string]bool{"": true}
	for _, secret := range secrets {
		if sought[secret] {
			continue
		}
		sought[secret] = true
		within := message[:min(len(message), len(ends)+len(secret)-1)]
		for at := 0; ; at++ {
			skipped := strings.Index(within[at:], secret)
			if skipped < 0 {
				break
			}
			at += skipped
			ends[at] = max(ends[at], at+len(secret))
		}
	}

	var out strings.Builder
	covered := 0
	for i, end := range ends {
		if i >= covered && end > 0 {
			out.WriteString("[redacted]")
		} else if i >= covered {
			out.WriteByte(message[i])
		}
		covered = max(covered, end)
	}
	if len(message) > max(len(ends), covered) {
		out.WriteRune('…')
	}
	return strings.ToValidUTF8(out.String(), "")
}
