package importer

import (
	"cmp"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

type awsReference struct {
	Name      string       `json:"name"`
	Namespace string       `json:"namespace"`
	Policy    *xpv2.Policy `json:"policy"`
}

type awsSelector struct {
	xpv2.Selector

	Namespace string `json:"namespace"`
}

// inEffect returns whichever of a field's references and its selector decided its value.
func inEffect(o *object, what string, hasValue bool, refs []awsReference, selector *awsSelector) ([]awsReference, *awsSelector) {
	if selector == nil || len(refs) == 0 {
		return refs, selector
	}
	// Crossplane writes references together with the value, and gives them no policy.
	hasPolicy := slices.ContainsFunc(refs, func(ref awsReference) bool { return ref.Policy != nil })
	filledIn := hasValue && !hasPolicy
	if filledIn || selector.Policy.IsResolvePolicyAlways() {
		o.notef(forProvider, "references to the %s are not copied, since Crossplane fills them in from the selector; when you edit the selector, remove its value from your manifest too", what)
		return nil, selector
	}
	o.warnf(forProvider, "the selector for the %s is not imported, since a reference overrides it", what)
	return refs, nil
}

// singleInEffect is inEffect for a field that takes one reference.
func singleInEffect(o *object, what string, hasValue bool, ref *awsReference, selector *awsSelector) (*awsReference, *awsSelector) {
	if ref == nil {
		return nil, selector
	}
	refs, selector := inEffect(o, what, hasValue, []awsReference{*ref}, selector)
	if refs == nil {
		return nil, selector
	}
	return ref, selector
}

// A referenceConverter converts the references of a profile that will be in the namespace destination.
type referenceConverter struct {
	*object

	destination string
}

// apiVersion keeps a reference within its provider's API group, because another provider may
// have a resource of the same name.
func (r referenceConverter) apiVersion(service, namespace string) string {
	r.run.needs.rbac.Insert("rbac-aws-references.yaml")
	if there := cmp.Or(namespace, r.Namespace, r.destination); there != r.destination {
		r.warnf(forProvider, "a reference to %s in namespace %s cannot be followed from %s; check that its value is filled in", service, there, r.destination)
	}
	return service + strings.TrimPrefix(r.source.Group, "eks") + "/v1beta1"
}

func (r referenceConverter) reference(service string, ref *awsReference) *appstack.Reference {
	if ref == nil {
		return nil
	}
	return &appstack.Reference{APIVersion: r.apiVersion(service, ref.Namespace), Name: ref.Name, Policy: ref.Policy}
}

func (r referenceConverter) selector(service string, s *awsSelector) *appstack.Selector {
	if s == nil {
		return nil
	}
	if s.MatchControllerRef != nil && *s.MatchControllerRef {
		r.warnf(forProvider, "a selector of %s has matchControllerRef, which matches only within a Composition; check that its value is filled in", service)
	}
	return &appstack.Selector{APIVersion: r.apiVersion(service, s.Namespace), Selector: s.Selector}
}
