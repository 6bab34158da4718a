package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestKubectlPluginAndCompletion(t *testing.T) {
	e := oneNamespace(t)
	dir := t.TempDir()
	for _, name := range []string{"appstack", "kubectl-appstack", "kubectl_complete-appstack"} {
		e.Must(os.Symlink(e.Command("appstack").Path, filepath.Join(dir, name)))
	}
	run := func(program string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Env = append(os.Environ(), "PATH="+dir+":"+os.Getenv("PATH"), "KUBECONFIG="+e.Kubeconfig, "HOME="+dir)
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	kubectl := harness.Kubectl(t)
	e.Check(lacks("the help", run(kubectl, "appstack", "catalog", "--help"), "Usage: kubectl appstack catalog", "kubectl appstack catalog xsuaa"))
	e.Check(lacks("the error", run(kubectl, "appstack", "-n", e.Namespace, "catalog", "--config", "absent"), "no such ProviderConfig in namespace "+e.Namespace))
	e.Check(lacks("kubectl's completions", run(kubectl, "__complete", "appstack", "orp"), "orphans\n:4\n"))
	e.Check(lacks("bash's completer", run("bash", "-c", `source <(appstack completion bash); complete -p appstack; COMP_LINE="appstack orp" appstack`), "-C 'appstack' appstack", "orphans"))
}
