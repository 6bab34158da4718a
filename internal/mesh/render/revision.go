package render

import (
	"cmp"
	"reflect"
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

// DefaultValidator is the name of the webhook configuration for config that names no revision.
const DefaultValidator = "istiod-default-validator"

// withRevision adds the revision to a name as a suffix, if there is a revision.
func (r *render) withRevision(name string) string {
	if revision := r.text("revision"); revision != "" {
		return name + "-" + revision
	}
	return name
}

// addDefaultTag makes a named revision inject the pods that name no revision. An istiod with no
// revision needs no tag for that.
func (r *render) addDefaultTag(isDefault *bool) {
	istiod := r.part(pilot)
	tags := tree.Get[[]any](r.values, "revisionTags")
	tagged := slices.Contains(tags, any(defaultName))
	switch named := r.text("revision") != ""; {
	case istiod == nil:
	case tagged && !named:
		r.invalidf(r.origin("revisionTags", ""), "with no revision, the tag default makes a second injector for the same pods; remove the tag")
	case !tagged && named && isDefault != nil && *isDefault:
		istiod.extraValues = tree.Map{"revisionTags": slices.Concat(tags, []any{defaultName})}
	}
}

// addDefaultValidator makes this istiod validate the config that names no revision. The profiles
// disable that webhook, because istioctl adds it after an install.
func (r *render) addDefaultValidator(p *part, isDefault *bool, others []Component) {
	wanted := r.text("revision") == "" && !tree.Get[bool](r.values, "global.operatorManageWebhooks")
	if isDefault != nil {
		wanted = *isDefault
	}
	// The webhook needs an istiod that validates.
	validates := slices.ContainsFunc(others, func(c Component) bool {
		return slices.ContainsFunc(c.Objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == validatingWebhooks })
	})
	if wanted && validates && r.text("defaultRevision") == "" {
		p.extraValues = tree.Map{"defaultRevision": cmp.Or(r.text("revision"), defaultName)}
	}
}

// noRevision returns a selector for the objects that name no revision.
func noRevision() tree.Map {
	return tree.Map{"matchExpressions": []any{tree.Map{"key": LabelRevision, "operator": "DoesNotExist"}}}
}

// narrowDefaultValidator adds the object selector that istioctl install gives the default validator.
// The base chart has none, so a default istiod that is down would block every revision's config.
func narrowDefaultValidator(objects []*unstructured.Unstructured) {
	for _, o := range objects {
		for _, hook := range defaultValidatorHooks(o) {
			if hook["objectSelector"] == nil {
				hook["objectSelector"] = noRevision()
			}
		}
	}
}

// WidenDefaultValidator removes the selector that a render adds to the default validator.
func WidenDefaultValidator(o *unstructured.Unstructured) {
	for _, hook := range defaultValidatorHooks(o) {
		if reflect.DeepEqual(hook["objectSelector"], noRevision()) {
			delete(hook, "objectSelector")
		}
	}
}

func defaultValidatorHooks(o *unstructured.Unstructured) []tree.Map {
	if o.GetKind() != validatingWebhooks || o.GetName() != DefaultValidator {
		return nil
	}
	return tree.Maps(o.Object, "webhooks")
}

// deactivateDefaultInjector turns off the injector of an istiod that has no revision and is not
// the default, because it would inject the same pods as the tag default.
func (r *render) deactivateDefaultInjector(isDefault *bool, components []Component) {
	if isDefault == nil || *isDefault || r.text("revision") != "" {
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

// Deactivate makes an injector match no pod, as istioctl does.
func Deactivate(injector *unstructured.Unstructured) {
	for _, hook := range tree.Maps(injector.Object, "webhooks") {
		for _, selector := range []string{"namespaceSelector", "objectSelector"} {
			hook[selector] = tree.Map{"matchLabels": tree.Map{labelDeactivated: "never-match"}}
		}
	}
}
