package render

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// Istio's own labels.
const (
	LabelRevision    = "istio.io/rev"
	LabelTag         = "istio.io/tag"
	labelDeactivated = "istio.io/deactivated"
)

// revised returns a name with the revision's suffix, if there is one.
func (r *render) revised(name string) string {
	if revision := r.text("revision"); revision != "" {
		return name + "-" + revision
	}
	return name
}

// addDefaultTag lets a named revision inject where no revision is named. An istiod
// with no revision does so by itself.
func (r *render) addDefaultTag(asked *bool) {
	istiod, tags := r.part(pilot), tree.Get[[]any](r.values, "revisionTags")
	tagged := slices.Contains(tags, any(defaultName))
	switch named := r.text("revision") != ""; {
	case istiod == nil:
	case tagged && !named:
		r.invalidf(r.origin("revisionTags", ""), "with no revision, the tag default makes a second injector for the same pods; remove the tag")
	case !tagged && named && asked != nil && *asked:
		istiod.extraValues = tree.Map{"revisionTags": slices.Concat(tags, []any{defaultName})}
	}
}

// addDefaultValidator has base send the config that names no revision to this istiod.
// The profiles turn that off, because istioctl adds the webhook after an install.
func (r *render) addDefaultValidator(p *part, asked *bool, others []Component) {
	wanted := r.text("revision") == "" && !tree.Get[bool](r.values, "global.operatorManageWebhooks")
	if asked != nil {
		wanted = *asked
	}
	// With no istiod that validates, the webhook would lead nowhere.
	validates := slices.ContainsFunc(others, func(c Component) bool {
		return slices.ContainsFunc(c.Objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == validatingWebhooks })
	})
	if wanted && validates && r.text("defaultRevision") == "" {
		p.extraValues = tree.Map{"defaultRevision": cmp.Or(r.text("revision"), defaultName)}
	}
}

// giveUpDefault turns off the injector of an istiod that has no revision and is not the
// default, since it answers for the same pods as the tag default.
func (r *render) giveUpDefault(asked *bool, components []Component) {
	if asked == nil || *asked || r.text("revision") != "" {
		return
	}
	for _, c := range components {
		for _, o := range c.Objects {
			if IsDefaultInjector(o) {
				Deactivate(o)
				r.warnf("", "with no revision and defaultRevision false, this istiod injects no new pods")
			}
		}
	}
}

// IsDefaultInjector reports whether o is an active injector for pods that name no
// revision: the tag default, or that of an istiod with no revision.
func IsDefaultInjector(o *unstructured.Unstructured) bool {
	labels := o.GetLabels()
	return o.GetKind() == mutatingWebhooks && cmp.Or(labels[LabelTag], labels[LabelRevision]) == defaultName &&
		slices.ContainsFunc(tree.Maps(o.Object, "webhooks"), func(hook tree.Map) bool {
			return tree.Get[tree.Map](hook, "objectSelector.matchLabels")[labelDeactivated] == nil
		})
}

// Deactivate makes an injector match no pod, in istioctl's way.
func Deactivate(injector *unstructured.Unstructured) {
	for _, hook := range tree.Maps(injector.Object, "webhooks") {
		for _, selector := range []string{"namespaceSelector", "objectSelector"} {
			hook[selector] = tree.Map{"matchLabels": tree.Map{labelDeactivated: "never-match"}}
		}
	}
}
