//go:build real

package real_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/needs"
)

// Parts of the steps that have no command, and that the test does itself.
const (
	saveAgainStep  = "save the import with --manage from the cluster again"
	applySavedStep = "Apply the file that you saved"
)

var (
	// migrationStep matches a step's text, and its commands.
	migrationStep = regexp.MustCompile(`(?m)^ ?\d+\. (.*)\n((?: {6}.*\n)*)`)
	// migrationWarning matches a warning about the content of a binding's Secret.
	migrationWarning = regexp.MustCompile(`(?m)warning: .*ServiceBinding (\S+): spec\.(?:secretTemplate|serviceInstanceName): `)
)

// A migrationPlan is what appstack import printed.
type migrationPlan struct {
	manifests []*unstructured.Unstructured
	steps     []printedStep
	messages  string
}

type printedStep struct{ text, commands string }

// warned has the namespace/name of each binding whose Secret is warned of.
func (p migrationPlan) warned() map[string]bool {
	warned := map[string]bool{}
	for _, m := range migrationWarning.FindAllStringSubmatch(p.messages, -1) {
		warned[m[1]] = true
	}
	return warned
}

func (m *migration) runImport(flags ...string) migrationPlan {
	m.Helper()
	var out, messages bytes.Buffer
	cmd := m.Command("appstack", append([]string{"import", "--cluster"}, flags...)...)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+m.Kubeconfig)
	cmd.Stdout, cmd.Stderr = &out, &messages
	if err := cmd.Run(); err != nil {
		m.Fatalf("appstack import: %v\n%s", err, &messages)
	}
	manifests, err := sandbox.Decode(out.Bytes())
	m.Must(err)
	plan := migrationPlan{manifests: manifests, messages: messages.String()}
	for _, step := range migrationStep.FindAllStringSubmatch(plan.messages, -1) {
		plan.steps = append(plan.steps, printedStep{text: step[1], commands: step[2]})
	}
	return plan
}

// find returns the index of the step that says part.
func (m *migration) find(plan migrationPlan, part string) int {
	m.Helper()
	i := slices.IndexFunc(plan.steps, func(s printedStep) bool { return strings.Contains(s.text, part) })
	if i < 0 {
		m.Fatalf("no step says %q in:\n%s", part, plan.messages)
	}
	return i
}

// correct replaces the templates that the provider refuses, as the import's warnings ask.
func (m *migration) correct(plan migrationPlan) {
	m.Helper()
	for _, u := range plan.manifests {
		i := slices.IndexFunc(m.bindings, func(b migrated) bool { return b.Name == u.GetName() && b.correction != "" })
		if i >= 0 {
			m.Must(unstructured.SetNestedField(u.Object, m.bindings[i].correction, "spec", "forProvider", "secretTemplate"))
		}
	}
}

// apply gives the manifests to the test's provider.
func (m *migration) apply(plan migrationPlan) {
	m.Helper()
	for _, u := range plan.manifests {
		meta.AddLabels(u, map[string]string{harness.Label: m.Namespace})
	}
	m.Must(sandbox.Apply(m.Context(), m.Client, plan.manifests...))
}

// follow runs the commands of some of plan's steps as they were printed, in the checkout.
func (m *migration) follow(plan migrationPlan, steps []printedStep) {
	m.Helper()
	tools := filepath.Dir(harness.Kubectl(m))
	env := append(os.Environ(), "KUBECONFIG="+m.Kubeconfig, "KUBECACHEDIR="+m.TempDir(), "PATH="+tools+":"+os.Getenv("PATH"))
	for _, step := range steps {
		if strings.Contains(step.text, applySavedStep) {
			m.apply(plan)
		}
		shell := exec.CommandContext(m.Context(), "sh", "-ec", step.commands)
		shell.Dir, shell.Env = needs.Checkout(), env
		if output, err := shell.CombinedOutput(); err != nil {
			m.Fatalf("%s\n%s%v: %s", step.text, step.commands, err, output)
		}
		m.stopIfScaledDown()
	}
}
