package manual

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/test/needs"
	"github.com/providerappstack/provider-appstack/test/pages"
)

// A page says how to run the sh blocks of one page. Each key of its maps is a piece of text,
// and stands for every block that contains it.
type page struct {
	// path starts at the checkout.
	path string
	// before has commands that make what the page expects its reader to have, such as variables.
	before string
	// skip has the blocks that the sandbox cannot serve, with the reason.
	skip map[string]string
	// exitCodes has the blocks in which one command is meant to fail, with its exit code.
	exitCodes map[string]int
}

// stepScript runs one step, and ends the shell unless its commands fail just as expected.
// It takes the commands, the path of the result files, and the expected exit codes.
const stepScript = `failures=
{
%[1]s
} >'%[2]s.output' 2>&1
printf %%s "$failures" >'%[2]s.failures'
[ "$failures" = '%[3]s' ] || exit 1
`

// follow runs a page's blocks in order, in one shell, and checks the output that the page shows.
// The shell starts in an empty folder with copies of the checkout's cluster and examples.
func (s *sandbox) follow(t *testing.T, p page) {
	t.Helper()
	steps := p.steps(t)
	results := t.TempDir()
	var script strings.Builder
	script.WriteString(s.setUp + "\nset -o pipefail\ntrap 'failures+=\"$? \"' ERR\n")
	for _, step := range steps {
		fmt.Fprintf(&script, stepScript, step.Commands, filepath.Join(results, strconv.Itoa(step.Line)), p.failures(step))
	}
	shellErr := s.runShell(t, script.String())

	for _, step := range steps {
		result := filepath.Join(results, strconv.Itoa(step.Line))
		output, _ := os.ReadFile(result + ".output") // A step that never began has none.
		report := fmt.Sprintf("%s:%d:\n%s\nprinted:\n%s", p.path, step.Line, step.Commands, output)
		failures, err := os.ReadFile(result + ".failures")
		if err != nil {
			t.Fatalf("%s\nand did not finish: %v", report, shellErr)
		}
		if want := p.failures(step); string(failures) != want {
			t.Fatalf("%s\nwith the failing exit codes [%s], want [%s]", report, failures, want)
		}
		if line := missingLine(step.Output, string(output)); line != "" {
			t.Errorf("%s\nbut the page shows:\n%s", report, line)
		}
	}
}

// steps returns what is to be run, beginning with before as line 0.
func (p page) steps(t *testing.T) []pages.Step {
	t.Helper()
	steps := pages.Steps(t, p.path)
	for _, text := range slices.Concat(slices.Collect(maps.Keys(p.skip)), slices.Collect(maps.Keys(p.exitCodes))) {
		if !slices.ContainsFunc(steps, containing(text)) {
			t.Fatalf("%s has no block with %q", p.path, text)
		}
	}
	for text, reason := range p.skip {
		t.Logf("%s: not running %q: %s", p.path, text, reason)
		steps = slices.DeleteFunc(steps, containing(text))
	}
	if len(steps) == 0 {
		t.Fatalf("%s has no commands to run", p.path)
	}
	if p.before != "" {
		steps = slices.Insert(steps, 0, pages.Step{Commands: p.before})
	}
	return steps
}

func containing(text string) func(pages.Step) bool {
	return func(step pages.Step) bool { return strings.Contains(step.Commands, text) }
}

// failures returns the exit codes that the shell's trap should collect for a step.
func (p page) failures(step pages.Step) string {
	for text, code := range p.exitCodes {
		if step.Line > 0 && strings.Contains(step.Commands, text) {
			return strconv.Itoa(code) + " "
		}
	}
	return ""
}

func (s *sandbox) runShell(t *testing.T, script string) error {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "-c", script)
	shell.WaitDelay = time.Second
	shell.Env = append(slices.Clone(s.env), "KUBECACHEDIR="+t.TempDir(), "TMPDIR="+t.TempDir())
	shell.Dir = t.TempDir()
	for _, folder := range []string{"cluster", "examples"} {
		must(t, os.CopyFS(filepath.Join(shell.Dir, folder), os.DirFS(filepath.Join(needs.Checkout(), folder))))
	}
	if output, err := shell.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}
