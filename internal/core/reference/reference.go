// Package reference fills fields of a spec from resources of other providers,
// which it reads as unstructured objects, since their CRDs may be absent.
package reference

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/watch"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A Target is the kind that a field refers to.
type Target struct {
	Kind string
	// Groups are the API groups that may define the kind. No other is ever read.
	Groups []string
	// Value returns the field's value from a referenced resource, or "" if it has none yet.
	Value func(*unstructured.Unstructured) string
	// Ready says in messages what is waited for until then, as in "to be ACTIVE".
	Ready string
	// RBAC is the file that lets the provider read the kind.
	RBAC string
}

// waitFor returns the wait for a referent that has no value yet.
func (t Target) waitFor(referent *unstructured.Unstructured) error {
	return fault.Waitingf("waits for %s %q %s", t.Kind, referent.GetName(), t.Ready)
}

// A Field is a part of a spec that references or a selector can fill.
type Field struct {
	// Name is the field's name under spec.forProvider.
	Name   string
	Target Target
	// Refs win over Selector.
	Refs     []v1alpha1.Reference
	Selector *v1alpha1.Selector
	// Many takes every match of Selector. Without it, several matches are an error.
	Many bool
	// Filled says that the field has a value.
	Filled bool
	Fill   func(values []string)
}

// One returns a single optional reference as a Field's Refs.
func One(ref *v1alpha1.Reference) []v1alpha1.Reference {
	if ref == nil {
		return nil
	}
	return []v1alpha1.Reference{*ref}
}

func (f Field) policies() []*xpv2.Policy {
	if len(f.Refs) == 0 {
		return []*xpv2.Policy{f.Selector.Policy}
	}
	policies := make([]*xpv2.Policy, len(f.Refs))
	for i, ref := range f.Refs {
		policies[i] = ref.Policy
	}
	return policies
}

func (f Field) digest() string {
	if len(f.Refs) == 0 {
		return f.selectorDigest()
	}
	var parts []string
	for _, ref := range f.Refs {
		parts = append(parts, ref.APIVersion, ref.Name)
	}
	return owner.Hash(parts...)
}

func (f Field) selectorDigest() string {
	parts := []string{f.Selector.APIVersion, labels.Set(f.Selector.MatchLabels).String()}
	if matchesController(f.Selector) {
		parts = append(parts, "controller")
	}
	return owner.Hash(parts...)
}

// checkOverriddenSelector rejects an edit to a selector that references override, since it could
// have no effect. It records the selector in after, as it was when the references were last edited.
func (f Field) checkOverriddenSelector(before, after map[string]string) error {
	if len(f.Refs) == 0 || f.Selector == nil {
		return nil
	}
	key := f.Name + ".selector"
	last, known := before[key]
	sameReferences := before[f.Name] == f.digest()
	if known && sameReferences && last != f.selectorDigest() {
		after[key] = last
		return fault.Invalidf("the selector for %s was edited, but a reference overrides it; remove the reference or the selector", f.Name)
	}
	after[key] = f.selectorDigest()
	return nil
}

// A Resolver follows references.
type Resolver struct {
	reader client.Reader
	mapper apimeta.RESTMapper
	hub    *watch.Hub
}

// NewResolver returns a Resolver that reads through the uncached reader.
func NewResolver(reader client.Reader, mapper apimeta.RESTMapper, hub *watch.Hub) *Resolver {
	return &Resolver{reader: reader, mapper: mapper, hub: hub}
}

// Resolve fills each field of from that is empty, whose references were edited,
// or whose policy is Always. A field is filled whole or not at all. Resolve
// changes from in memory only, and may do so even when it returns an error.
func (r *Resolver) Resolve(ctx context.Context, from metav1.Object, fields []Field) error {
	// These map each field to the digest of the references that it was resolved from.
	before := map[string]string{}
	after := map[string]string{}
	// A damaged annotation is treated as absent.
	_ = json.Unmarshal([]byte(from.GetAnnotations()[v1alpha1.AnnotationResolvedReferences]), &before)

	var waits []string
	// missing is the first of the waits that is for something that does not exist.
	var missing *fault.MissingError
	var failure error
	for _, f := range fields {
		if len(f.Refs) == 0 && f.Selector == nil {
			continue
		}
		overridden := f.checkOverriddenSelector(before, after)
		failure = cmp.Or(failure, overridden)
		last, known := before[f.Name]
		edited := known && last != f.digest()
		upToDate := f.Filled && !edited
		after[f.Name] = f.digest()
		if upToDate && !slices.ContainsFunc(f.policies(), (*xpv2.Policy).IsResolvePolicyAlways) {
			continue
		}

		values, err := r.values(ctx, from, f)
		switch {
		case err == nil && len(values) > 0:
			f.Fill(values)
			continue
		case upToDate && (err == nil || fault.Is(err, fault.Waiting)):
			// The current value is kept until the referenced resource is back.
			continue
		case fault.Is(err, fault.Waiting):
			waits = append(waits, f.Name+" "+err.Error())
			missing = cmp.Or(missing, fault.AsMissing(err))
		case err != nil && failure == nil:
			failure = errors.WithMessagef(err, "cannot resolve %s", f.Name)
		}
		// The old digest is kept, so that the next reconcile tries again.
		after[f.Name] = last
		if !known {
			delete(after, f.Name)
		}
	}
	record(from, after)

	if failure != nil || len(waits) == 0 {
		return failure
	}
	wait := fault.Waitingf("%s", strings.Join(waits, "; "))
	if missing != nil {
		return fault.MissingLike(wait, missing.Suggest)
	}
	return wait
}

func record(from metav1.Object, digests map[string]string) {
	if len(digests) == 0 {
		meta.RemoveAnnotations(from, v1alpha1.AnnotationResolvedReferences)
		return
	}
	encoded, _ := json.Marshal(digests) //nolint:errchkjson // A map of strings always encodes.
	meta.AddAnnotations(from, map[string]string{v1alpha1.AnnotationResolvedReferences: string(encoded)})
}

// values returns nothing, and no error, when only optional references are missing.
func (r *Resolver) values(ctx context.Context, from metav1.Object, f Field) ([]string, error) {
	referents, err := r.referents(ctx, from, f)
	if err != nil {
		return nil, err
	}
	var values []string
	for _, referent := range referents {
		value := f.Target.Value(referent)
		if value == "" {
			return nil, f.Target.waitFor(referent)
		}
		if !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values, nil
}

func (r *Resolver) referents(ctx context.Context, from metav1.Object, f Field) ([]*unstructured.Unstructured, error) {
	optional := func(p *xpv2.Policy, err error) bool {
		return p.IsResolutionPolicyOptional() && fault.Is(err, fault.Waiting)
	}
	if len(f.Refs) == 0 {
		found, err := r.bySelector(ctx, from, f.Target, f.Selector)
		if optional(f.Selector.Policy, err) {
			return nil, nil
		}
		if len(found) > 1 && !f.Many {
			return f.keepCurrent(from, found)
		}
		return found, err
	}

	var all []*unstructured.Unstructured
	for _, ref := range f.Refs {
		found, err := r.byName(ctx, from, f.Target, ref)
		if err != nil && !optional(ref.Policy, err) {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}
