package validate

import (
	"slices"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/cli/output"
)

func TestMarkdownKeepsTextAsTextAndErrorsInView(t *testing.T) {
	findings := slices.Repeat([]Finding{{File: "a.yaml", Line: 1, Severity: Warning, Message: "w"}}, maxMarkdownRows)
	findings = append(findings, Finding{File: "b.yaml", Line: 2, Kind: "Association", Namespace: "n", Name: "a", Field: "f[0]", Severity: Error, Message: "a|b <c> *"})
	var out strings.Builder
	if err := Write(&out, output.Markdown, findings, 3); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"3 resources checked: 1 error, 100 warnings.", `| Error | b.yaml:2 | Association n/a | f\[0\] | a\|b \<c\> \* |`, "And 1 more"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("want %q in %.400q", want, out.String())
		}
	}
}
