package credentials

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
)

// restartableKinds are those that kubectl rollout restart takes.
var restartableKinds = []string{"Deployment", "StatefulSet", "DaemonSet"}

// RestartCommands returns a kubectl command for each known workload that a sent revocation leaves
// with a dead credential. kubeconfig and kubeContext are empty unless the user gave them as flags.
func (r *Request) RestartCommands(kubeconfig, kubeContext string) []string {
	if r.action != Revoke {
		return nil
	}
	kubectl := "kubectl"
	if kubeconfig != "" {
		kubectl += " --kubeconfig " + shellWord(kubeconfig)
	}
	if kubeContext != "" {
		kubectl += " --context " + shellWord(kubeContext)
	}
	commands := sets.New[string]()
	for _, e := range r.entries {
		wasSent := e.sent.annotation != ""
		if !wasSent || e.state == Skipped || e.holder == nil || providerRestarts(e.holder) {
			continue
		}
		for _, workload := range e.workloads {
			kind, name, _ := strings.Cut(workload, " ")
			if slices.Contains(restartableKinds, kind) {
				commands.Insert(kubectl + " -n " + e.key.Namespace + " rollout restart " + shellWord(strings.ToLower(kind)+"/"+name))
			}
		}
	}
	return sets.List(commands)
}

func providerRestarts(holder inventory.Holder) bool {
	settings := holder.ConsumerSettings()
	return settings != nil && settings.Policy == v1alpha1.ConsumersRestart && obstacleOf(holder) == ""
}

var plainWord = regexp.MustCompile(`^[\w./:@-]+$`)

// shellWord quotes what a shell would interpret. A pod's owner reference may give any text as a workload's name.
func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
