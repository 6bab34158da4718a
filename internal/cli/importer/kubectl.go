package importer

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// namesPerCommand keeps a command readable, and within any shell's limit.
const namesPerCommand = 20

// A target is an object as kubectl names it. Its parts are printed unquoted, so they must be valid Kubernetes names.
type target struct{ namespace, resource, name string }

// commands returns the kubectl commands that apply a verb to the targets.
func commands(targets []target, verb, flags string) []string {
	groups := map[string][]string{}
	for _, t := range targets {
		command := "kubectl"
		if t.namespace != "" {
			command += " -n " + t.namespace
		}
		command += " " + verb + " " + t.resource
		groups[command] = append(groups[command], t.name)
	}
	var all []string
	for _, command := range tree.Keys(groups) {
		for names := range slices.Chunk(sets.List(sets.New(groups[command]...).Delete("")), namesPerCommand) {
			all = append(all, strings.Join(slices.Concat([]string{command}, names, []string{flags}), " "))
		}
	}
	return all
}

// kubectl returns the commands that apply a verb to old objects. It qualifies their kinds, because ours have the same names.
func kubectl(objects []*object, verb, flags string) []string {
	var targets []target
	for _, o := range objects {
		namespace := o.namespace()
		// These may be cluster-scoped, or may only ever have been a file for istioctl.
		if o.source.from == awsProvider || o.source.from == istioOperator {
			namespace = o.Namespace
		}
		targets = append(targets, target{namespace, o.source.plural + "." + o.source.Group, o.Name})
	}
	return commands(targets, verb, flags)
}

func (out *output) target() target {
	return target{out.namespace, strings.ToLower(out.kind.String()), out.name}
}
