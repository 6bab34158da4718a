package importer

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/cli/validate"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const forProvider = "spec.forProvider"

// An output is a manifest, with the object that it was converted from.
type output struct {
	kind            schema.GroupKind
	namespace, name string
	encoded         []byte

	from    *object
	origins origins
}

// origins maps a path in our resource to the path in the source that its fields came from.
type origins map[string]string

func (m origins) trace(path string) string {
	for above := path; above != ""; above = input.Parent(above) {
		if origin, known := m[above]; known {
			return origin + strings.TrimPrefix(path, above)
		}
	}
	return path
}

// managed returns the part of a spec that every kind has. limited has the source's management
// policies, or is nil if the source had all of them.
func (o *object) managed(config *xpv2.ProviderConfigReference, limited xpv2.ManagementPolicies) xpv2.ManagedResourceSpec {
	if limited != nil && !slices.Contains(limited, xpv2.ManagementActionUpdate) {
		o.needsTrust = "may not update its object, and so cannot mark it as its own"
	}
	spec := xpv2.ManagedResourceSpec{ProviderConfigReference: config}
	switch {
	case !o.run.Manage || o.adoptsNothing:
		spec.ManagementPolicies = onlyObserve()
	case limited != nil:
		spec.ManagementPolicies = limited
	default:
		spec.ManagementPolicies = xpv2.ManagementPolicies{xpv2.ManagementActionAll}
	}
	return spec
}

func onlyObserve() xpv2.ManagementPolicies {
	return xpv2.ManagementPolicies{xpv2.ManagementActionObserve}
}

func allButDelete() xpv2.ManagementPolicies {
	return xpv2.ManagementPolicies{xpv2.ManagementActionObserve, xpv2.ManagementActionCreate, xpv2.ManagementActionUpdate, xpv2.ManagementActionLateInitialize}
}

func (r *run) config() *xpv2.ProviderConfigReference {
	return cmp.Or(r.Config, &xpv2.ProviderConfigReference{Kind: appstack.ClusterProviderConfigKind, Name: "default"})
}

func (o *object) output(kind schema.GroupVersionKind, typed metav1.Object, from origins) *output {
	u := &unstructured.Unstructured{}
	if err := tree.Convert(typed, &u.Object); err != nil {
		o.failf("", "cannot be printed: %v", err)
	}
	delete(u.Object, "status")
	u.SetGroupVersionKind(kind)
	encoded, _ := json.Marshal(u.Object) // It has just been decoded from JSON.
	return &output{kind: kind.GroupKind(), namespace: u.GetNamespace(), name: u.GetName(), encoded: encoded, from: o, origins: from}
}

func (out *output) decode() *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	_ = json.Unmarshal(out.encoded, &u.Object) // output encoded it.
	return u
}

func (out *output) key() string { return titleOf(out.kind.Kind, out.namespace, out.name) }

// emit adds the resource that replaces o to the result.
func (o *object) emit(kind schema.GroupVersionKind, typed metav1.Object, from origins) {
	o.leavesController = true
	if meta.IsPaused(typed) {
		o.needsTrust = cmp.Or(o.needsTrust, "is paused, and so has adopted nothing")
	}
	out := o.output(kind, typed, from)
	first := o.run.taken[out.key()]
	if first != nil && bytes.Equal(first.encoded, out.encoded) {
		o.notef("", "skipped, since it is the same as the one at %s", first.from.in.At(""))
		return
	}
	if first != nil {
		typed.SetName(o.run.freeName(*out))
		out = o.output(kind, typed, from)
		o.warnf("", "is named %s, since the one at %s has taken its name; if both stand for the same thing, apply only one", out.name, first.from.in.At(""))
	}
	o.run.add(out)
}

// freeName returns the name of an output with the first number that is not taken.
func (r *run) freeName(out output) string {
	key := out.key()
	name := out.name
	for r.taken[out.key()] != nil {
		r.suffixes[key] = max(r.suffixes[key], 1) + 1
		out.name = owner.Suffixed(name, strconv.Itoa(r.suffixes[key]), validation.DNS1123SubdomainMaxLength)
	}
	return out.name
}

func (r *run) add(out *output) {
	r.taken[out.key()] = out
	r.outputs = append(r.outputs, out)
}

// validate fails the run for whatever the API server would refuse, and names its line in the source.
func (r *run) validate(ctx context.Context) error {
	for _, out := range r.outputs {
		u := out.decode()
		errs, err := validate.Create(ctx, u)
		if err != nil {
			return err
		}
		errs = append(errs, apivalidation.ValidateObjectMetaAccessor(u, out.namespace != "", apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))...)
		for _, e := range errs {
			// The value is left out, because it can be a whole spec.
			_, detail, _ := strings.Cut(e.Detail, e.Field+" in body ")
			r.failf("%s: %s: cannot be imported, since the API server would refuse the %s's %s: %s",
				out.from.in.At(out.origins.trace(e.Field)), titleOf(out.from.source.Kind, out.from.Namespace, out.from.Name),
				out.kind.Kind, e.Field, cmp.Or(detail, e.Detail, e.Type.String()))
		}
	}
	return nil
}
