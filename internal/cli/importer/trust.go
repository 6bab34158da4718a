package importer

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// removeTrust returns the last steps. A trusted namespace can take over any object in a config's
// account, so it stays trusted only for a resource that cannot work otherwise.
func (r *run) removeTrust() []Step {
	var adopting []target
	users := map[string][]*output{}
	for _, out := range r.outputs {
		manifest := out.decode().Object
		config := tree.Get[string](manifest, "spec.providerConfigRef.name")
		kind := tree.Get[string](manifest, "spec.providerConfigRef.kind")
		if config == "" || kind != appstack.ClusterProviderConfigKind {
			continue
		}
		users[config] = append(users[config], out)
		if out.from.needsTrust == "" && !out.from.adoptsNothing {
			adopting = append(adopting, out.target())
		}
	}

	var steps []Step
	if len(adopting) > 0 {
		steps = append(steps, Step{
			Text:     "Wait until the resources have adopted their objects. If one does not, its condition Synced says why:",
			Commands: commands(adopting, "wait", "--for condition=UpToDate --timeout 10m"),
		})
	}
	for _, config := range tree.Keys(users) {
		steps = append(steps, r.removeTrustOf(config, users[config]))
	}
	return steps
}

func (r *run) removeTrustOf(config string, users []*output) Step {
	all := sets.New[string]()
	staying := sets.New[string]()
	reasons := sets.New[string]()
	for _, out := range users {
		all.Insert(out.namespace)
		if out.from.needsTrust != "" {
			staying.Insert(out.namespace)
			reasons.Insert(out.key() + " " + out.from.needsTrust)
		}
	}
	leaving := sets.List(all.Difference(staying))
	title := titleOf(appstack.ClusterProviderConfigKind, "", config)
	printed := r.taken[title]

	text := fmt.Sprintf("A trusted namespace can take over any object that %s reaches.", title)
	if len(staying) > 0 {
		text += fmt.Sprintf(" Keep %s in its trustedNamespaces only as long as %s.", strings.Join(sets.List(staying), ", "), strings.Join(sets.List(reasons), ", or "))
	}
	if len(leaving) == 0 {
		return Step{Text: text}
	}
	text += fmt.Sprintf(" Remove %s from its trustedNamespaces", strings.Join(leaving, ", "))
	if printed == nil {
		// The rest of the list is unknown, so a patch could drop a namespace that needs its trust.
		return Step{Text: text + ", unless you had another reason to list them."}
	}
	// Namespaces that the config trusted before this import keep their trust.
	for _, namespace := range tree.Get[[]any](printed.decode().Object, "spec.trustedNamespaces") {
		staying.Insert(fmt.Sprint(namespace))
	}
	staying.Delete(leaving...)
	remaining := "null"
	if len(staying) > 0 {
		remaining = `["` + strings.Join(sets.List(staying), `","`) + `"]`
	}
	return Step{
		Text:     text + ", in the file that you saved and in the cluster:",
		Commands: commands([]target{printed.target()}, "patch", `--type merge -p '{"spec":{"trustedNamespaces":`+remaining+`}}'`),
	}
}
