package integration

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// startSandbox runs the command outside the checkout, and checks at the end that
// it left its temporary folder empty.
func startSandbox(e *harness.Env, args ...string) (*process.Process, *exec.Cmd) {
	e.Helper()
	tmp := e.TempDir()
	cmd := e.Command("appstack", append([]string{"sandbox"}, args...)...)
	cmd.Env = append(cmd.Env, "TMPDIR="+tmp)
	e.Cleanup(func() {
		left, _ := filepath.Glob(filepath.Join(tmp, "*"))
		e.Check(harness.Diff("files left", nil, left))
	})
	return e.Run(cmd), cmd
}

// noRelease is a URL at which nothing listens any more.
func noRelease() string {
	server := httptest.NewServer(nil)
	server.Close()
	return "--istio-release=" + server.URL + "/istio.tar.gz"
}

// exitCode waits for the exit; signal 0 is never delivered.
func exitCode(p *process.Process) int { return p.Stop(syscall.Signal(0)) }

func TestSandboxOnce(t *testing.T) {
	folder := istiotest.Folder(t, "1.30.3")
	checkSandboxOnce(harness.New(t), "--istio-release="+folder, "The mesh uses the Istio release in "+folder)
}

func TestSandboxOnceWithNoNetwork(t *testing.T) {
	checkSandboxOnce(harness.New(t), noRelease(), "The mesh uses the built-in stand-in")
}

// checkSandboxOnce expects all six kinds to become Ready, and the output to name the release.
func checkSandboxOnce(e *harness.Env, releaseFlag, says string) {
	e.Helper()
	sandbox, _ := startSandbox(e, "--once", releaseFlag)
	e.Check(harness.Diff("exit code", 0, exitCode(sandbox)))
	e.Check(lacks("the output", sandbox.Output(), says, "ClusterProviderConfig default: Available"))
	for _, row := range []string{`team-a +\S*apps`, `team-a +\S*batch`, `team-b +\S*apps`, `team-a +serviceinstance\S*auth`, `team-a +servicebinding\S*auth`, `team-b +\S*login`,
		`platform +searchcluster\S*logs`, `team-a +association\S*shop-logs`, `team-b +association\S*reports`, `platform +controlplane\S*mesh`} {
		if !regexp.MustCompile(`(?m)^` + row + ` +True +True `).MatchString(sandbox.Output()) {
			e.Errorf("the table lacks %s:\n%s", row, sandbox.Output())
		}
	}
}

func TestSandboxOnceFailsWithTheConditions(t *testing.T) {
	e := harness.New(t)
	sandbox, _ := startSandbox(e, "--once", "--timeout=1ms", noRelease())
	e.Check(harness.Diff("exit code", 1, exitCode(sandbox)))
	e.Check(lacks("the output", sandbox.Output(), "not everything is Ready and Synced after 1ms", "FargateProfile team-a/batch: Ready="))
}

func TestSandboxInterrupted(t *testing.T) {
	e := harness.New(t)
	sandbox, cmd := startSandbox(e, noRelease())
	e.Must(sandbox.Await(t.Context(), func(context.Context) bool { return strings.Contains(sandbox.Output(), "Ctrl-C stops") }))
	kubeconfig := regexp.MustCompile(`KUBECONFIG=(\S+)`).FindStringSubmatch(sandbox.Output())[1]
	table, err := exec.CommandContext(t.Context(), harness.Kubectl(t), "--kubeconfig", kubeconfig, "--cache-dir", t.TempDir(), "get", "managed", "-A").CombinedOutput()
	e.Must(err)
	e.Check(lacks("kubectl get managed", string(table), "READY", "batch"))

	children := childrenOf(e, cmd.Process.Pid)
	if len(children) < 2 {
		t.Fatalf("want etcd and kube-apiserver, found the processes %v", children)
	}
	e.Check(harness.Diff("exit code", 0, sandbox.Stop(os.Interrupt)))
	for _, pid := range children {
		if syscall.Kill(pid, 0) == nil {
			t.Errorf("process %d outlived the sandbox", pid)
		}
	}
}

func childrenOf(e *harness.Env, parent int) []int {
	e.Helper()
	out, err := exec.CommandContext(e.Context(), "ps", "-A", "-o", "pid=,ppid=").Output()
	e.Must(err)
	var children []int
	for line := range strings.Lines(string(out)) {
		var pid, ppid int
		if _, err := fmt.Sscan(line, &pid, &ppid); err == nil && ppid == parent {
			children = append(children, pid)
		}
	}
	return children
}
