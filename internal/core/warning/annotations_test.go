package warning

import (
	"strings"
	"testing"
)

func TestCheckAnnotation(t *testing.T) {
	const rotate = "did you mean appstack.crossplane.io/rotate?"
	for key, want := range map[string]string{
		"appstack.crossplane.io/rotate":                    "",
		"appstack.crossplane.io/account":                   "",
		"btp.appstack.crossplane.io/provisioned":           "",
		"crossplane.io/paused":                             "",
		"example.org/rotate":                               "",
		"kubectl.kubernetes.io/last-applied-configuration": "",
		"appstack.crossplane.io/Rotate":                    rotate,
		"appstack.crossplane.io/rotaet":                    rotate,
		"appstack.io/rotate":                               rotate,
		"apstack.crossplane.io/rotate":                     rotate,
		"btp.appstack.crossplane.io/rotate":                rotate,
		"appstack.crossplane.io/takeover-from":             "did you mean appstack.crossplane.io/take-over-from?",
		"appstack.crossplane.io/revoke_before":             "did you mean appstack.crossplane.io/revoke-before?",
		"appstack.crossplane.io/something":                 "does not know it",
	} {
		if got := checkAnnotation(key, true, false); (got == "") != (want == "") || !strings.HasSuffix(got, want) {
			t.Errorf("%s: want %q, got %q", key, want, got)
		}
	}
}
