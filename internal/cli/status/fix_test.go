package status

import (
	"strings"
	"testing"
)

func TestTheFixForADenial(t *testing.T) {
	for cause, want := range map[string]string{
		"ServiceAccount payments/default may not use searchclusters":      "Have the target's owner grant that verb",
		"ServiceAccount payments/default may not escalate searchclusters": `Keep to this namespace's own indices, which begin with "payments." or "payments_"`,
	} {
		n := &node{problem: &problem{denied, cause}}
		n.key.Namespace = "payments"
		if got := n.fix(""); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want it to begin with %q", cause, got, want)
		}
	}
}
