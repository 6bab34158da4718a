package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/test/needs"
	"github.com/providerappstack/provider-appstack/test/pages"
)

const (
	readme   = "README.md"
	tutorial = "docs/tutorial.md"
)

var (
	yamlBlock   = regexp.MustCompile("(?ms)^```yaml\n(.*?)^```$")
	makeCommand = regexp.MustCompile(`(?m)^make (\S+)`)
)

func TestTheReadmeAndTheTutorial(t *testing.T) {
	t.Parallel()
	s := startSandbox(t)
	manifest := yamlBlock.FindStringSubmatch(readFile(t, readme))
	if manifest == nil {
		t.Fatal("the README has no manifest")
	}
	s.follow(t, page{
		path:   readme,
		before: "cat >shop.yaml <<'END'\n" + manifest[1] + "END",
		skip: map[string]string{
			"make demo":       "make test runs this test",
			"crossplane xpkg": "it needs Crossplane, and test/e2e runs it",
		},
		exitCodes: map[string]int{"appstack plan": 1},
	})
	s.follow(t, page{
		path:      tutorial,
		skip:      map[string]string{"make sandbox": "the test has started the same program"},
		exitCodes: map[string]int{"appstack status": 1, "appstack plan": 1},
	})
}

func TestTheMakeTargetsExist(t *testing.T) {
	makefile := readFile(t, "Makefile")
	for _, path := range []string{readme, tutorial} {
		var commands strings.Builder
		for _, step := range pages.Steps(t, path) {
			commands.WriteString(step.Commands)
		}
		matches := makeCommand.FindAllStringSubmatch(commands.String(), -1)
		if len(matches) == 0 {
			t.Errorf("%s does not run make", path)
		}
		for _, match := range matches {
			if !strings.Contains(makefile, "\n"+match[1]+":") {
				t.Errorf("%s runs %q, and the Makefile has no such target", path, match[0])
			}
		}
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(needs.Checkout(), path))
	must(t, err)
	return string(content)
}
