package reference

import (
	"context"
	"fmt"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache/informertest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/watch"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

var (
	namespaced    = schema.GroupVersion{Group: "namespaced.test", Version: "v1"}
	clusterScoped = schema.GroupVersion{Group: "cluster.test", Version: "v1"}

	subnets = Target{
		Kind:   "Subnet",
		Groups: []string{namespaced.Group, clusterScoped.Group, "uninstalled.test"},
		Value:  func(u *unstructured.Unstructured) string { return u.GetAnnotations()["id"] },
		Ready:  "to have an ID",
		RBAC:   "rbac.yaml",
	}
	controlledByStack = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Stack", Name: "stack", UID: "stack", Controller: new(true)}}

	always   = &xpv2.Policy{Resolve: new(xpv2.ResolvePolicyAlways)}
	optional = &xpv2.Policy{Resolution: new(xpv2.ResolutionPolicyOptional)}
)

func subnet(namespace, name, id, tier string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(namespaced.WithKind("Subnet"))
	if namespace == "" {
		u.SetGroupVersionKind(clusterScoped.WithKind("Subnet"))
	}
	u.SetNamespace(namespace)
	u.SetName(name)
	u.SetAnnotations(map[string]string{"id": id})
	u.SetLabels(map[string]string{"tier": tier})
	return u
}

// newResolver returns a Resolver for a fixed set of Subnets, and more. It may not get one named "forbidden".
func newResolver(t *testing.T, more ...client.Object) *Resolver {
	t.Helper()
	controlled := subnet("team-a", "b", "id-b", "private")
	controlled.SetOwnerReferences(controlledByStack)
	deleting := subnet("team-a", "deleting", "id-deleting", "private")
	deleting.SetFinalizers([]string{"example.org/finalizer"})
	deleting.SetDeletionTimestamp(new(metav1.Now()))

	mapper := apimeta.NewDefaultRESTMapper([]schema.GroupVersion{namespaced, clusterScoped})
	mapper.Add(namespaced.WithKind("Subnet"), apimeta.RESTScopeNamespace)
	mapper.Add(clusterScoped.WithKind("Subnet"), apimeta.RESTScopeRoot)
	forbid := func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
		if key.Name == "forbidden" {
			return kerrors.NewForbidden(schema.GroupResource{}, key.Name, nil)
		}
		return c.Get(ctx, key, obj, opts...)
	}
	reader := fake.NewClientBuilder().WithScheme(runtime.NewScheme()).WithInterceptorFuncs(interceptor.Funcs{Get: forbid}).WithObjects(
		controlled,
		deleting,
		subnet("team-a", "a", "id-a", "private"),
		subnet("team-a", "pending", "", "public"),
		subnet("team-b", "foreign", "id-foreign", "private"),
		subnet("", "global", "id-global", "global"),
		subnet("team-a", "twin", "id-namespaced", "twin"),
		subnet("", "twin", "id-cluster", "twin"),
	).WithObjects(more...).Build()

	scheme := runtime.NewScheme()
	if err := metav1.AddMetaToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	return NewResolver(reader, mapper, watch.NewHub(&informertest.FakeInformers{Scheme: scheme}, scheme))
}

type refs = []v1alpha1.Reference

func byNames(names ...string) Field {
	var f Field
	for _, name := range names {
		f.Refs = append(f.Refs, v1alpha1.Reference{Name: name})
	}
	return f
}

func tier(value string) *v1alpha1.Selector {
	return &v1alpha1.Selector{Selector: xpv2.Selector{MatchLabels: map[string]string{"tier": value}}}
}

// A consumer is a resource in team-a with one field that references can fill.
type consumer struct {
	metav1.ObjectMeta

	subnets []string
}

func newConsumer() *consumer {
	return &consumer{ObjectMeta: metav1.ObjectMeta{Namespace: "team-a", OwnerReferences: controlledByStack}}
}

func (c *consumer) resolve(t *testing.T, r *Resolver, f Field) error {
	t.Helper()
	f.Name = "subnets"
	f.Target = subnets
	f.Filled = len(c.subnets) > 0
	f.Fill = func(values []string) { c.subnets = values }
	return r.Resolve(t.Context(), c, []Field{f})
}

// A result is the field's values joined by commas, and the error's class and text.
type result struct {
	values string
	class  fault.Class
	err    string
}

func (c *consumer) check(t *testing.T, err error, want result) {
	t.Helper()
	if got := strings.Join(c.subnets, ","); got != want.values {
		t.Errorf("want the values %q, got %q", want.values, got)
	}
	if (err == nil) != (want.err == "") || fault.Of(err).Class != want.class || !strings.Contains(fmt.Sprint(err), want.err) {
		t.Errorf("want the error %q of class %q, got %v of class %q", want.err, want.class, err, fault.Of(err).Class)
	}
}

func filled(values string) result { return result{values: values} }
func waiting(err string) result   { return result{class: fault.Waiting, err: err} }
func invalid(err string) result   { return result{class: fault.Invalid, err: err} }

func TestResolveEmptyField(t *testing.T) {
	sameController := tier("private")
	sameController.MatchControllerRef = new(true)
	optionalSelector := tier("none")
	optionalSelector.Policy = optional
	twinIn := func(apiVersion string) Field { return Field{Refs: refs{{APIVersion: apiVersion, Name: "twin"}}} }
	cases := map[string]struct {
		field Field
		want  result
	}{
		"NoReference":      {Field{}, filled("")},
		"InOrderOnce":      {byNames("b", "a", "b"), filled("id-b,id-a")},
		"ClusterScoped":    {byNames("global"), filled("id-global")},
		"OtherNamespace":   {byNames("foreign"), waiting(`subnets waits for Subnet "foreign" to exist`)},
		"NotReady":         {byNames("pending"), waiting(`waits for Subnet "pending" to have an ID`)},
		"AllOrNothing":     {byNames("a", "absent"), waiting(`"absent" to exist`)},
		"OptionalIsAbsent": {Field{Refs: refs{{Name: "a"}, {Name: "absent", Policy: optional}}}, filled("id-a")},
		"Forbidden":        {byNames("forbidden"), invalid("apply rbac.yaml")},

		"InTwoGroups":       {byNames("twin"), invalid("set apiVersion to one of them")},
		"GroupChosen":       {twinIn("cluster.test/v1"), filled("id-cluster")},
		"GroupNotInstalled": {twinIn("uninstalled.test/v1"), waiting("no installed provider serves uninstalled.test/v1")},
		"GroupNotListed":    {twinIn("v1"), invalid("with one of the groups")},

		"OnlyMatch":        {Field{Selector: sameController}, filled("id-b")},
		"EveryLiveMatch":   {Field{Selector: tier("private"), Many: true}, filled("id-a,id-b")},
		"SameController":   {Field{Selector: sameController, Many: true}, filled("id-b")},
		"NoMatch":          {Field{Selector: tier("none")}, waiting("a Subnet with the labels {tier=none} to exist")},
		"OptionalNoMatch":  {Field{Selector: optionalSelector}, filled("")},
		"InvalidLabel":     {Field{Selector: tier("a,b")}, invalid("not valid Kubernetes labels")},
		"RefsOverSelector": {Field{Refs: refs{{Name: "b"}}, Selector: tier("global")}, filled("id-b")},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			c := newConsumer()
			c.check(t, c.resolve(t, newResolver(t), tc.field), tc.want)
		})
	}
}

// Each case resolves a field, lets the user set its value to "manual", and resolves it again.
func TestResolveFilledField(t *testing.T) {
	alwaysRef := func(name string) Field { return Field{Refs: refs{{Name: name, Policy: always}}} }
	overriding := func(name, selected string) Field { return Field{Refs: refs{{Name: name}}, Selector: tier(selected)} }
	cases := map[string]struct {
		before, after Field
		want          result
	}{
		"Unchanged":         {byNames("a"), byNames("a"), filled("manual")},
		"NeverResolved":     {Field{}, byNames("a"), filled("manual")},
		"RefEdited":         {byNames("a"), byNames("b"), filled("id-b")},
		"RefEditedToAbsent": {byNames("a"), byNames("absent"), result{"manual", fault.Waiting, "to exist"}},
		"SelectorEdited":    {Field{Selector: tier("private"), Many: true}, Field{Selector: tier("global")}, filled("id-global")},
		"Always":            {alwaysRef("a"), alwaysRef("a"), filled("id-a")},
		"AlwaysButAbsent":   {alwaysRef("absent"), alwaysRef("absent"), filled("manual")},

		"OverriddenSelectorEdited": {overriding("a", "private"), overriding("a", "global"), result{"manual", fault.Invalid, "a reference overrides it"}},
		"BothEdited":               {overriding("a", "private"), overriding("b", "global"), filled("id-b")},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := newResolver(t)
			c := newConsumer()
			if err := c.resolve(t, r, tc.before); err != nil && !fault.Is(err, fault.Waiting) {
				t.Fatal(err)
			}
			c.subnets = []string{"manual"}
			// A failure must not be recorded as resolved, so a repeat gives the same result.
			for range 2 {
				c.check(t, c.resolve(t, r, tc.after), tc.want)
			}
		})
	}
}

// The annotation is a stored format, so these digests may never change.
func TestResolvedReferencesAnnotation(t *testing.T) {
	cases := map[string]struct {
		stored string
		field  Field
		want   string
	}{
		"Ref":             {"", byNames("a"), `{"subnets":"022a6979"}`},
		"Selector":        {"", Field{Selector: tier("private"), Many: true}, `{"subnets":"25526da5"}`},
		"RefAndSelector":  {"", Field{Refs: refs{{Name: "a"}}, Selector: tier("private")}, `{"subnets":"022a6979","subnets.selector":"25526da5"}`},
		"Damaged":         {"{", byNames("a"), `{"subnets":"022a6979"}`},
		"Unresolved":      {"", byNames("absent"), ""},
		"EditUnresolved":  {`{"subnets":"old"}`, byNames("absent"), `{"subnets":"old"}`},
		"ReferenceIsGone": {`{"subnets":"old"}`, Field{}, ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			c := newConsumer()
			c.Annotations = map[string]string{v1alpha1.AnnotationResolvedReferences: tc.stored}
			if err := c.resolve(t, newResolver(t), tc.field); err != nil && !fault.Is(err, fault.Waiting) {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tc.want, c.Annotations[v1alpha1.AnnotationResolvedReferences]); diff != "" {
				t.Errorf("annotation (-want +got):\n%s", diff)
			}
		})
	}
}
