package plan

import (
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/cli/output"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
)

// maxFields is how many changed fields of a mesh get a line each.
const maxFields = 15

// listRefs counts the objects, and names the first few.
func listRefs(refs []install.Ref) string {
	var names []string
	for _, ref := range refs {
		names = append(names, ref.String())
	}
	return output.Count(len(refs), "object") + ": " + strings.Join(cut(names), ", ")
}

// describe says what happens to the mesh, with the removals first.
func (m *meshPlan) describe(v *install.Preview) {
	m.describeRemovals(v)
	m.describeFields(v.RemovedFields, "removed field")
	for _, workload := range v.Restarted {
		m.effectf("The pods of %s roll.", workload)
	}
	m.describeTags(v)
	if len(v.Changed) > 0 {
		m.describeVersion()
	}
	if m.observer.NamespaceMissing && len(v.Created) > 0 {
		m.effectf("Namespace %s is created.", m.observer.Target.Namespace)
	}
	if len(v.Created) > 0 {
		m.effectf("It creates %s.", listRefs(v.Created))
	}
	if len(v.Changed) > 0 {
		m.effectf("It changes %s.", listRefs(v.Changed))
	}
	m.describeFields(v.ChangedFields, "changed field")
	if len(v.HelmReleases) > 0 {
		m.effectf("Helm forgets its releases %s.", listSome(slices.Compact(slices.Sorted(slices.Values(v.HelmReleases)))))
	}
	if slices.ContainsFunc(v.Changed, isInjectorConfig) && !m.upgrades() {
		m.effectf("Running sidecars keep what they were injected with until their pods restart.")
	}
	if m.Action == Update && len(v.Created)+len(v.Changed)+len(v.Deleted) == 0 {
		m.effectf("Only the provider's records on the mesh change now, and no pod rolls.")
	}
}

func isInjectorConfig(ref install.Ref) bool {
	return ref.Kind == "ConfigMap" && strings.HasPrefix(ref.Name, "istio-sidecar-injector")
}

func (m *meshPlan) describeRemovals(v *install.Preview) {
	if len(v.Deleted) > 0 {
		m.effectf("It deletes %s.", listRefs(v.Deleted))
	}
	if len(v.Released) > 0 {
		m.effectf("It leaves behind, as CRDs or for another revision, %s.", listRefs(v.Released))
	}
	if v.HasDependents {
		m.describeProxies()
	}
}

// describeProxies is for the removal of an istiod or a ztunnel.
func (m *meshPlan) describeProxies() {
	switch attached := int(m.next.Status.AtProvider.AttachedProxies); {
	case attached == 0:
	case m.next.Spec.ForProvider.Force:
		m.effectf("With force, the removal does not wait for the pods that depend on it. The mesh has %s attached.", output.Count(attached, "pod"))
	default:
		m.effectf("The removal waits for as long as pods depend on it. The mesh has %s attached.", output.Count(attached, "pod"))
	}
}

func (m *meshPlan) describeFields(lines []string, noun string) {
	for _, line := range lines[:min(len(lines), maxFields)] {
		m.effectf("%s", line)
	}
	if more := len(lines) - maxFields; more > 0 {
		m.effectf("The list leaves out %s.", output.Count(more, noun))
	}
}

func (m *meshPlan) upgrades() bool {
	running := m.next.Status.AtProvider.Version
	return running != "" && running != m.next.Spec.ForProvider.Version
}

func (m *meshPlan) describeVersion() {
	if status := m.next.Status.AtProvider; m.upgrades() {
		m.effectf("Istio goes from %s to %s. Sidecars keep their version until their pods restart; the mesh has %s attached.",
			status.Version, m.next.Spec.ForProvider.Version, output.Count(int(status.AttachedProxies), "pod"))
	}
}

func describeTag(tag string) string {
	if tag == install.DefaultTag {
		return "the default revision"
	}
	return "the tag " + tag
}

func (m *meshPlan) describeTags(v *install.Preview) {
	for _, tag := range v.LostTags {
		m.effectf("It gives up %s. New pods that ask for that are no longer injected by this revision.", describeTag(tag))
	}
	if v.Wait != nil {
		m.effectf("It goes on injecting while the provider is %s.", v.Wait)
	}
	for _, h := range v.GainedTags {
		from := ""
		if h.From != "" {
			from = " from revision " + h.From
		}
		m.effectf("It takes %s%s. Running pods move to it only when they restart.", describeTag(h.Tag), from)
		if h.WaitsFor != "" {
			m.effectf("That waits for %s.", h.WaitsFor)
		}
	}
}

// describeUnseenTeardown goes by the status, since the objects could not be read for some reason.
func (m *meshPlan) describeUnseenTeardown(why error) {
	var components []string
	for _, c := range m.next.Status.AtProvider.Components {
		components = append(components, c.Name)
	}
	if len(components) > 0 {
		m.effectf("It deletes the objects of %s. CRDs stay, and so does what another revision shares.", listSome(components))
	}
	m.describeProxies()
	m.unknownf("Its objects were not read, since %s.", why)
}
