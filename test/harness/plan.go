package harness

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/sandbox/controlplane"
)

// A Planned is what appstack plan says of one resource.
type Planned struct {
	Name, Action               string
	Effects, Unknown, Warnings []string
}

// PlanOf runs appstack plan on a manifest, as an administrator unless the flags have --as. It
// returns the item of a name, and fails the test if the output has a planted secret.
func (e *Env) PlanOf(name, manifest string, flags ...string) Planned {
	e.Helper()
	home := e.TempDir()
	kubeconfig := filepath.Join(home, "kubeconfig")
	e.Must(controlplane.WriteKubeconfig(e.Admin, kubeconfig))
	cmd := e.Command("appstack", append([]string{"plan", "-f", "-", "-o", "json"}, flags...)...)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+kubeconfig, "HOME="+home, "XDG_CACHE_HOME="+home)
	cmd.Stdin = strings.NewReader(strings.ReplaceAll(manifest, "$NS", e.Namespace))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	// A plan with changes exits with 1, so only the output tells whether it was made.
	stdout, runErr := cmd.Output()
	e.CheckNoSecretIn(string(stdout), stderr.String())

	var list struct{ Items []Planned }
	if json.Unmarshal(stdout, &list) != nil {
		e.Fatalf("appstack plan: %v\n%s", runErr, &stderr)
	}
	at := slices.IndexFunc(list.Items, func(p Planned) bool { return p.Name == name })
	if at < 0 {
		e.Fatalf("the plan has no %s:\n%s", name, stdout)
	}
	return list.Items[at]
}

// CheckPlan fails the test unless a plan has an action, and says each of some things.
func (e *Env) CheckPlan(p Planned, action string, says ...string) {
	e.Helper()
	said := strings.Join(slices.Concat(p.Effects, p.Unknown, p.Warnings), "\n")
	e.Logf("the plan is %s:\n%s", p.Action, said)
	e.Check(Diff("the action", action, p.Action))
	for _, text := range says {
		if !strings.Contains(said, text) {
			e.Errorf("the plan does not say %q", text)
		}
	}
}
