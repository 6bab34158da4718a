// Package manual runs the manual's commands in the real appstack sandbox, as a reader
// would, and compares their output with what the pages show.
package manual

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// patience only ends a test that hangs. The pages' own commands do the waiting.
const patience = 10 * time.Minute

var exportLine = regexp.MustCompile(`export KUBECONFIG=.*`)

func TestMain(m *testing.M) { os.Exit(harness.Main(m, nil)) }

// A sandbox is a running appstack sandbox, whose examples are Ready.
type sandbox struct {
	// output is what it printed as it started.
	output string
	// setUp is the line that it tells the user to paste.
	setUp string
	env   []string
}

// startSandbox runs the program until the test ends. Its mesh uses the built-in stand-in for Istio.
func startSandbox(t *testing.T) *sandbox {
	t.Helper()
	noRelease := httptest.NewServer(http.NotFoundHandler())
	defer noRelease.Close()
	cmd, err := harness.Command("appstack", "sandbox", "--timeout", patience.String(), "--istio-release", noRelease.URL+"/istio.tar.gz")
	must(t, err)
	cmd.Env = append(cmd.Env, "PATH="+filepath.Dir(harness.Kubectl(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	program, err := process.Start(cmd, t.TempDir())
	must(t, err)
	t.Cleanup(func() { program.Stop(os.Interrupt) })

	for !strings.Contains(program.Output(), "Ctrl-C stops") {
		select {
		case <-program.Exited():
			t.Fatalf("the sandbox exited:\n%s", program.Output())
		case <-time.After(100 * time.Millisecond):
		}
	}
	output := program.Output()
	printedTable := strings.Contains(output, "The mesh uses")
	if !printedTable || strings.Contains(output, "not everything is Ready") {
		t.Fatal(output)
	}
	setUp := exportLine.FindString(output)
	if setUp == "" {
		t.Fatalf("the sandbox printed no line that sets KUBECONFIG:\n%s", output)
	}
	return &sandbox{output: output, setUp: setUp, env: cmd.Env}
}

// needControllerManager skips a test that needs garbage collection, or the roles view, edit and admin.
func needControllerManager(t *testing.T) {
	t.Helper()
	if harness.Kubernetes().ControllerManager == "" {
		harness.Missing(t, "kube-controller-manager is not installed")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
