package status

import (
	"fmt"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/lib/near"
)

var fixes = map[state]string{
	revocationPending: "Treat the old credential as valid. Remove what holds the revocation up, and check that a provider runs.",
	expired:           "Remove what holds its renewal up, or replace it with appstack credentials rotate.",
	paused:            "Give managementPolicies an action.",
	unseen:            "If this lasts, check that a provider runs (kubectl get providers), and that its --selector matches the labels.",
	deleting:          "Wait. If this lasts, remove what holds the deletion up.",
	denied:            "Have the target's owner grant that verb, before the credentials are revoked.",
	namespaceDeleted:  "Delete the resource, or have the target's namespace restored.",
	missing:           "Create it, or correct the name in the resources that wait for it.",
	invalid:           "Make the change that the message asks for. An edit is tried at once.",
	badCredentials:    "Correct the config, or put working credentials in its Secret. They take effect at once.",
	throttled:         "Wait. If this lasts, look for other users of the same login, or lengthen the provider's --poll.",
	failing:           "Check the network and the external system. The provider keeps trying.",
	waiting:           "Wait. If this lasts, check what it waits for.",
	unavailable:       "Look at it in the external system.",
}

// fix says what to do about the node's problem.
func (n *node) fix(kubectlFlags string) string {
	switch {
	case n.hidden && n.problem.state != missing && inventory.IsOurs(n.key):
		return "Tell its owner, since you may not read it. " + fixes[n.problem.state]
	case n.problem.state == denied && strings.Contains(n.problem.cause, "may not "+access.Escalate):
		return fmt.Sprintf("Keep to this namespace's own indices, which begin with %q or %q, or ask the cluster's owner for a grant. "+
			"The verb escalate is the last resort, since it allows every right.", n.key.Namespace+".", n.key.Namespace+"_")
	case n.problem.state == paused && meta.IsPaused(n.object):
		return "Resume it: " + kubectl("annotate", n.key, kubectlFlags) + " " + meta.AnnotationKeyReconciliationPaused + "-"
	case n.problem.state == unavailable && n.object != nil:
		return fixes[unavailable] + " Its events may say more: " + kubectl("describe", n.key, kubectlFlags)
	default:
		return fixes[n.problem.state]
	}
}

// suggestName returns a suffix with a near name for an object that is missing, or "".
func suggestName(key live.Key, nodes []*node) string {
	var beside []string
	for _, n := range nodes {
		if n.object != nil && n.key.Kind == key.Kind && n.key.Namespace == key.Namespace {
			beside = append(beside, n.key.Name)
		}
	}
	if meant := near.Name(key.Name, beside); meant != "" {
		return "; did you mean " + meant + "?"
	}
	return ""
}

// kubectl is for a resource that exists, whose name needs no quotes. Other projects have kinds of the same names.
func kubectl(verb string, key live.Key, flags string) string {
	return strings.Join([]string{"kubectl" + flags, "-n", key.Namespace, verb, key.Kind.Resource().String(), key.Name}, " ")
}
