//go:build upgrade

package upgrade

import (
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// A snapshot is all that an upgrade must leave as it is.
type snapshot struct {
	// fixed has the Secrets, the external objects and the counts of external writes.
	fixed objects
	// resources has the managed resources, which may gain fields.
	resources objects
}

func (s *scenario) snapshot() snapshot {
	s.Helper()
	taken := snapshot{fixed: s.externalObjects(), resources: objects{}}
	writes := map[string]int{}
	for _, system := range s.systems {
		maps.Copy(writes, system.writes())
	}
	taken.fixed["count of calls"] = fieldsOf(writes)

	for _, secret := range s.secrets() {
		f := fields{}
		f.add("type", secret.Object["type"])
		f.add("data", secret.Object["data"])
		labels := secret.GetLabels()
		// An upgrade adds this one, so that tools can select the Secret.
		delete(labels, v1alpha1.LabelPublishedBy)
		if len(labels) > 0 {
			f.add("labels", labels)
		}
		f.add("annotations", secret.GetAnnotations())
		taken.fixed[id(secret)] = f
	}
	for _, resource := range s.resources() {
		atProvider, _, err := unstructured.NestedMap(resource.Object, "status", "atProvider")
		s.Must(err)
		f := fields{}
		f.add("annotations", lastingAnnotations(resource))
		f.add("finalizers", resource.GetFinalizers())
		f.add("spec", resource.Object["spec"])
		f.add("status.atProvider", atProvider)
		taken.resources[id(resource)] = f
	}
	return taken
}

func (s *scenario) externalObjects() objects {
	s.Helper()
	all := objects{}
	for _, system := range s.systems {
		maps.Copy(all, system.objects())
	}
	return all
}

func (s *scenario) objectNames() sets.Set[string] { return sets.KeySet(s.externalObjects()) }

// lastingAnnotations leaves out those that only record when something happened.
func lastingAnnotations(resource *unstructured.Unstructured) map[string]string {
	annotations := resource.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return key == meta.AnnotationKeyReconcileRequestedAt || strings.HasPrefix(key, "crossplane.io/external-create-")
	})
	return annotations
}

// changes describes how now differs from the snapshot, or returns "".
func (before snapshot) changes(now snapshot) string {
	all := slices.Concat(before.fixed.lost(now.fixed), before.fixed.gained(now.fixed), before.resources.lost(now.resources))
	slices.Sort(all)
	return strings.ReplaceAll(strings.Join(all, "\n"), longName, "long-…-end")
}
