package rotation

import (
	"strings"

	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

// MaxJustification is how many characters of a user's reason fit in an event beside its cause.
const MaxJustification = 256

// A Justification is the value of the annotation rotate-reason or revoke-reason. It names its
// request, so that it is not taken for the reason of a later one.
type Justification struct {
	// Request is the value of the annotation that asks for the rotation or the revocation.
	Request string
	Text    string
}

// ParseJustification returns the text on one line.
func ParseJustification(value string) Justification {
	request, reason, _ := strings.Cut(strings.TrimSpace(value), " ")
	return Justification{Request: request, Text: text.Shorten(reason, MaxJustification)}
}

// String is a stored format.
func (j Justification) String() string { return j.Request + " " + j.Text }
