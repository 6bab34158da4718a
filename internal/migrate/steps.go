package migrate

import (
	"fmt"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/sets"

	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/istio/tree"
)

// namesPerCommand keeps a command readable, and within any shell's limit.
const namesPerCommand = 20

// dryRunQuery shows errors too, since a resource that was never observed has no difference either.
const dryRunQuery = `kubectl get appstack -A -o custom-columns='KIND:.kind,NAMESPACE:.metadata.namespace,NAME:.metadata.name,` +
	`UP-TO-DATE:.status.conditions[?(@.type=="UpToDate")].status,DIFFERENCE:.status.conditions[?(@.type=="UpToDate")].message,` +
	`ERROR:.status.conditions[?(@.type=="Synced")].message'`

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
	istioOperator
	jaegerOperator
	searchOperator
)

// needs are what must be there before the manifests can work.
type needs struct {
	// sections and trusted are by the title of a config.
	sections, trusted map[string]sets.Set[string]
	rbac              sets.Set[string]
}

func newNeeds() needs {
	return needs{sections: map[string]sets.Set[string]{}, trusted: map[string]sets.Set[string]{}, rbac: sets.New[string]()}
}

// config records that a namespace adopts through a section of a config, and returns that.
func (n needs) config(ref *xpv2.ProviderConfigReference, section, namespace string) *xpv2.ProviderConfigReference {
	title := titleOf(ref.Kind, namespace, ref.Name)
	if ref.Kind == appstack.ClusterProviderConfigKind {
		title = titleOf(ref.Kind, "", ref.Name)
		n.trusted[title] = n.trusted[title].Union(sets.New(namespace))
	}
	n.sections[title] = n.sections[title].Union(sets.New(section))
	return ref
}

func (n needs) steps() []Step {
	var steps []Step
	for _, title := range tree.Keys(n.sections) {
		settings := sets.List(n.sections[title])
		if namespaces := n.trusted[title]; namespaces != nil {
			settings = append(settings, fmt.Sprintf("trustedNamespaces: [%s]", strings.Join(sets.List(namespaces), ", ")))
		}
		steps = append(steps, Step{Text: fmt.Sprintf("Have a %s with these settings: %s.", title, strings.Join(settings, "; "))})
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
		Step{Text: "Save this import with --manage, and with those corrections, while the old objects are still there. Do not apply it yet."},
	)
	if slices.ContainsFunc(r.objects, func(o *object) bool { return o.leaves && o.source.from != searchOperator }) {
		steps = append(steps, Step{Text: "Suspend whatever applies the old objects, such as Argo CD, Flux or a pipeline that runs Helm. Do NOT uninstall or prune them: that deletes the real thing. Take them out of Git once they are deleted below."})
	}
	for from, leave := range []func([]*object) []Step{
		sapOperator: r.sap.leave, awsProvider: leaveAWS, istioOperator: leaveIstio, jaegerOperator: leaveJaeger, searchOperator: leaveSearch,
	} {
		if old := slices.DeleteFunc(slices.Clone(r.objects), func(o *object) bool { return !o.leaves || o.source.from != controller(from) }); len(old) > 0 {
			steps = append(steps, leave(old)...)
		}
	}
	return append(append(steps, Step{Text: "Apply the file that you saved with --manage."}), r.sap.afterwards()...)
}

// release returns the steps that follow the stopping of a controller.
func release(old []*object, what, kept string) []Step {
	return []Step{
		{Text: fmt.Sprintf("Remove the finalizers from the old %s:", what), Commands: kubectl(old, "patch", `--type merge -p '{"metadata":{"finalizers":null}}'`)},
		{
			Text:     "Check that each shows <none>. If a finalizer has come back, the controller still runs and would delete the real thing, so do NOT go on:",
			Commands: kubectl(old, "get", "-o custom-columns=NAME:.metadata.name,FINALIZERS:.metadata.finalizers"),
		},
		{Text: fmt.Sprintf("Delete them with --cascade=orphan, which keeps %s:", kept), Commands: kubectl(old, "delete", "--cascade=orphan")},
	}
}

// kubectl returns the commands that apply a verb to objects. Kinds are qualified, since ours have the same names.
func kubectl(objects []*object, verb, flags string) []string {
	groups := map[string]sets.Set[string]{}
	for _, o := range objects {
		command, namespace := "kubectl", o.home()
		// These may be cluster-scoped, or may only ever have been a file for istioctl.
		if o.source.from == awsProvider || o.source.from == istioOperator {
			namespace = o.Namespace
		}
		if namespace != "" {
			command += " -n " + namespace
		}
		if command = fmt.Sprintf("%s %s %s.%s", command, verb, o.source.plural, o.source.Group); groups[command] == nil {
			groups[command] = sets.New[string]()
		}
		groups[command].Insert(o.Name)
	}
	var commands []string
	for _, command := range tree.Keys(groups) {
		for names := range slices.Chunk(sets.List(groups[command].Delete("")), namesPerCommand) {
			commands = append(commands, strings.Join(slices.Concat([]string{command}, names, []string{flags}), " "))
		}
	}
	return commands
}
