package importer

import (
	"fmt"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/sets"

	mesh "github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// dryRunQuery also shows errors, because a resource that was never observed shows no difference.
const dryRunQuery = `kubectl get appstack -A -o custom-columns='KIND:.kind,NAMESPACE:.metadata.namespace,NAME:.metadata.name,` +
	`UP-TO-DATE:.status.conditions[?(@.type=="UpToDate")].status,DIFFERENCE:.status.conditions[?(@.type=="UpToDate")].message,` +
	`ERROR:.status.conditions[?(@.type=="Synced")].message'`

const leftoversQuery = `kubectl get controlplanes.mesh.appstack.crossplane.io -A -o custom-columns='NAMESPACE:.metadata.namespace,NAME:.metadata.name,WARNINGS:.status.atProvider.warnings'`

const removeFinalizers = `--type merge -p '{"metadata":{"finalizers":null}}'`

// A Step is something for the user to do, with the commands that do it if they are known.
type Step struct {
	Text     string
	Commands []string
}

// A controller runs some of the sources.
type controller int

const (
	sapOperator controller = iota
	awsProvider
	ackController
	istioOperator
	helm
	jaegerOperator
	searchOperator
)

// prerequisites are the configs and RBAC that the manifests need.
type prerequisites struct {
	// sections and trusted are by the title of a config.
	sections, trusted map[string]sets.Set[string]
	rbac              sets.Set[string]
}

func newPrerequisites() prerequisites {
	return prerequisites{sections: map[string]sets.Set[string]{}, trusted: map[string]sets.Set[string]{}, rbac: sets.New[string]()}
}

// config records that a namespace adopts with a section of a config, and returns ref.
func (n prerequisites) config(ref *xpv2.ProviderConfigReference, section, namespace string) *xpv2.ProviderConfigReference {
	title := titleOf(ref.Kind, namespace, ref.Name)
	if ref.Kind == appstack.ClusterProviderConfigKind {
		title = titleOf(ref.Kind, "", ref.Name)
		insert(n.trusted, title, namespace)
	}
	insert(n.sections, title, section)
	return ref
}

func insert(byTitle map[string]sets.Set[string], title, item string) {
	if byTitle[title] == nil {
		byTitle[title] = sets.New[string]()
	}
	byTitle[title].Insert(item)
}

func (n prerequisites) steps() []Step {
	var steps []Step
	for _, title := range tree.Keys(n.sections) {
		settings := sets.List(n.sections[title])
		var caution string
		if namespaces := n.trusted[title]; namespaces != nil {
			listed := strings.Join(sets.List(namespaces), ", ")
			settings = append(settings, fmt.Sprintf("allowedNamespaces: [%[1]s]; trustedNamespaces: [%[1]s]", listed))
			caution = " If it exists, its lists must also have the namespaces that rely on it now."
		}
		steps = append(steps, Step{Text: fmt.Sprintf("Have a %s with these settings: %s.", title, strings.Join(settings, "; ")) + caution})
	}
	if len(n.rbac) > 0 {
		steps = append(steps, Step{Text: "Give the provider its rights:", Commands: []string{"kubectl apply -f cluster/" + strings.Join(sets.List(n.rbac), " -f cluster/")}})
	}
	return steps
}

func (r *run) steps() []Step {
	if len(r.outputs) == 0 {
		return nil
	}
	steps := append(r.needs.steps(),
		Step{
			Text:     "Apply this import without --manage, which only observes. Read what would change, and correct the manifests until you agree. Where UP-TO-DATE is neither True nor False, nothing was compared:",
			Commands: []string{dryRunQuery},
		},
	)
	if r.needs.rbac.Has("rbac-mesh.yaml") {
		steps = append(steps, Step{Text: "Save each mesh's warnings. They name the objects that were installed with it, that its spec does not render, and that will stay:", Commands: []string{leftoversQuery}})
	}
	// A mesh has no policies of its own for --manage to keep, so one edit does the same as a second import.
	manage := Step{Text: `In the manifests that you applied, change the policy Observe to "*", and apply them again.`}
	if !r.importsOnlyMeshes() {
		steps = append(steps, Step{Text: "Save this import with --manage, and with those corrections, while the old objects are still there. Do not apply it yet."})
		manage = Step{Text: "Apply the file that you saved with --manage."}
	}
	if slices.ContainsFunc(r.objects, func(o *object) bool { return o.leavesController && o.source.from != searchOperator }) {
		steps = append(steps, Step{Text: "Suspend whatever applies the old objects, such as Argo CD, Flux or a pipeline that runs Helm. Do NOT uninstall or prune them: that deletes the real thing. After the last step, take them out of Git without pruning."})
	}
	for from, leave := range []func([]*object) []Step{
		sapOperator: r.sap.leave, awsProvider: leaveAWS, ackController: leaveACK,
		istioOperator: leaveIstio, helm: leaveHelm, jaegerOperator: leaveJaeger, searchOperator: leaveSearch,
	} {
		old := slices.DeleteFunc(slices.Clone(r.objects), func(o *object) bool { return !o.leavesController || o.source.from != controller(from) })
		if len(old) > 0 {
			steps = append(steps, leave(old)...)
		}
	}
	steps = append(steps, manage)
	return slices.Concat(steps, r.sap.afterwards(), r.removeTrust())
}

func (r *run) importsOnlyMeshes() bool {
	return !slices.ContainsFunc(r.outputs, func(out *output) bool { return out.kind.Group != mesh.Group })
}

// removalSteps returns the steps that delete the old objects, once their controller has stopped.
func removalSteps(old []*object, what, kept string) []Step {
	return []Step{
		{Text: fmt.Sprintf("Remove the finalizers from the old %s:", what), Commands: kubectl(old, "patch", removeFinalizers)},
		{
			Text:     "Check that each shows <none>. If a finalizer has come back, the controller still runs and would delete the real thing, so do NOT go on:",
			Commands: kubectl(old, "get", "-o custom-columns=NAME:.metadata.name,FINALIZERS:.metadata.finalizers"),
		},
		{Text: fmt.Sprintf("Delete them with --cascade=orphan, which keeps %s:", kept), Commands: kubectl(old, "delete", "--cascade=orphan")},
	}
}
