package importer

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// defaultRevision names both a tag, and the revision that has no name.
const defaultRevision = "default"

var injectorKind = schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"}

// revisionTags has the revision of each tag in the input.
type revisionTags map[string]string

// record keeps a resource if it is the injector of a tag, and reports whether it did.
func (t revisionTags) record(resource input.Resource) bool {
	if kindOf(resource) != injectorKind {
		return false
	}
	labels := tree.Read[tree.Map](resource.Node, "metadata.labels")
	tag := asText(labels[render.LabelTag])
	if tag != "" {
		t[tag] = asText(labels[render.LabelRevision])
	}
	return tag != ""
}

// defaultFromTag returns the defaultRevision that leaves the tag default where it is, or nil if
// the field's own default does.
func (o *object) defaultFromTag(revision string) *bool {
	holder, known := o.run.tags[defaultRevision]
	named := revision != defaultRevision
	switch {
	case known && named && holder == revision:
		o.notef("", "gets defaultRevision: true, since it has the tag default")
		return new(true)
	case known && !named && holder != revision:
		o.notef("", "gets defaultRevision: false, since revision %s has the tag default", holder)
		return new(false)
	case !known && named && o.source.from == istioOperator:
		o.notef("", "istioctl gives the tag default to the first revision that it installs; if this one has it, set defaultRevision: true, "+
			"or import it together with the output of: kubectl get mutatingwebhookconfiguration istio-revision-tag-default -o yaml")
	}
	return nil
}

// warnOfRevisionDefault warns of the one revision whose objects a ControlPlane names otherwise.
func warnOfRevisionDefault(o *object, path string, spec tree.Map) {
	if cmp.Or(istioValue(spec, "revision"), asText(spec["revision"])) == defaultRevision {
		o.warnf(path, "default means no revision to a ControlPlane, so managing it starts istiod beside istiod-default, which stays; "+
			"save the objects that the dry run's warnings list, and delete them once the mesh is Ready and its pods have restarted")
	}
}
