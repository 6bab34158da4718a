package operator

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// The keys that we set on an operator's object. These are stored formats.
const (
	// keyOwner holds the mark as an annotation, and its digest as a label.
	keyOwner         = appstack.Group + "/owner"
	annotationFields = v1alpha1.Group + "/fields"
	// annotationCreated tells an object that we made from one that was adopted.
	annotationCreated = v1alpha1.Group + "/created"
	// annotationURL lets credentials be revoked after the SearchCluster has gone.
	annotationURL = v1alpha1.Group + "/url"
)

// MarkOf returns the mark on an operator's object.
func MarkOf(o metav1.Object) owner.Mark { return owner.Mark(o.GetAnnotations()[keyOwner]) }

// OwnerLabel is the key of the label that every marked object has.
const OwnerLabel = keyOwner

// MarkLabel returns the label of the objects with a mark, as key=value.
func MarkLabel(mark owner.Mark) string { return keyOwner + "=" + mark.Digest() }

// OwnersURL returns the address that the SearchCluster last gave, if it gave one.
func OwnersURL(o metav1.Object) string { return o.GetAnnotations()[annotationURL] }

// A draft is an operator's form of a spec, before the user's overrides for the whole.
type draft struct {
	// object and defaults have the key spec, and may have metadata. An adopted cluster
	// gets no defaults, because they would change how it is reached or run.
	object, defaults tree
	// records are annotations for our own use.
	records map[string]string
}

// A Plan is the write that makes an operator's object what a spec asks for.
type Plan struct {
	// Object is to be written, if there is Drift or Upkeep.
	Object *unstructured.Unstructured
	// Drift is where the object differs from the spec, and Upkeep where our records on it do.
	Drift, Upkeep drift.Report
	// Blocked says why Object must not be written.
	Blocked error
	// Change names a change that takes several writes, of which Object is the next.
	Change string
}

// A Request is the desired state of a SearchCluster's object.
type Request struct {
	Spec v1alpha1.SearchClusterParameters
	Mark owner.Mark
	// Trusted allows overrides that point into other namespaces.
	Trusted bool
	// Protected keeps the volumes, also if someone deletes the operator's object.
	Protected bool
	// Existed says that the resource had an object before, whose volumes a new one takes up.
	Existed bool
	Now     time.Time
}

// Create plans a new object of one of the operator's API resources.
func (r Request) Create(resource schema.GroupVersionResource, namespace, name string) Plan {
	traits := For(r.Spec.Operator).Traits()
	if len(name) > traits.maxName || !legalName.MatchString(name) {
		return Plan{Blocked: fault.Invalidf("%s needs a name of at most %d small letters, digits and dashes that begins with a letter, and %q is none; correct the annotation %s", traits.Title, traits.maxName, name, meta.AnnotationKeyExternalName)}
	}
	blank := &unstructured.Unstructured{}
	blank.SetGroupVersionKind(resource.GroupVersion().WithKind(traits.Kind))
	blank.SetNamespace(namespace)
	blank.SetName(name)
	return r.plan(blank, nil)
}

// Update plans from the live object.
func (r Request) Update(live *unstructured.Unstructured) Plan { return r.plan(live, live) }

func (r Request) plan(base, live *unstructured.Unstructured) Plan {
	operator := For(r.Spec.Operator)
	last := recordedFields(base)
	var d draft
	err := checkPaths(r.Spec)
	if err == nil {
		d, err = operator.render(base.GetName(), r.Spec, live)
	}
	records := map[string]string{annotationURL: r.Spec.URL, annotationCreated: "true"}
	if adopted(live) {
		d.defaults = nil
		records[annotationCreated] = ""
	}
	var want tree
	if err == nil {
		want, err = r.override(overlay(d.defaults, d.object), base.GetNamespace())
	}
	if err == nil {
		want, err = r.withImplied(want, base, live, last)
	}
	if err != nil {
		return Plan{Drift: drift.Report{"spec: it cannot be put in the operator's terms"}, Blocked: err}
	}

	if r.Protected {
		retainVolumes(want)
	}

	m := &merger{}
	p := Plan{Object: (&unstructured.Unstructured{Object: m.trees("", want, base.Object, last)}).DeepCopy()}
	records[annotationFields] = asText(fieldsOf(want))
	maps.Copy(records, d.records)
	p.Drift = m.drift
	p.Upkeep = r.mark(p.Object, records)
	if len(p.Drift) > 0 {
		before := live
		if live == nil && r.Existed {
			// A fault that the cluster had already must not keep it from coming back.
			before = p.Object
		}
		p.Blocked = checkObject(operator, p.Object, before, r.Spec.AllowDowngrade)
	}
	if p.Blocked == nil && live != nil && r.Spec.Operator == v1alpha1.OperatorOpenShift {
		p.Blocked = removeOneAtATime(&p, live)
	}
	return p
}

// recordedFields returns the fields that we last set on an object.
func recordedFields(o metav1.Object) fields {
	var last fields
	// A damaged annotation is treated as absent.
	_ = json.Unmarshal([]byte(o.GetAnnotations()[annotationFields]), &last)
	if totalPathLength(last, 0) > maxObjectPaths {
		return nil
	}
	return last
}

// adopted reports whether there is an object, and someone else made it.
func adopted(live *unstructured.Unstructured) bool {
	return live != nil && live.GetAnnotations()[annotationCreated] == ""
}

// withImplied adds the operator's implied fields to want, where that has none of its own.
func (r Request) withImplied(want tree, base, live *unstructured.Unstructured, last fields) (tree, error) {
	next := &unstructured.Unstructured{Object: (&merger{}).trees("", want, base.Object, last)}
	implied, err := For(r.Spec.Operator).implied(next, live, r.Now)
	if len(implied) == 0 {
		return want, err
	}
	// want comes first for the order of its lists, and last for its values.
	return overlay(overlay(want, implied), want), nil
}

// override merges the user's metadata and overrides into an object.
func (r Request) override(object tree, namespace string) (tree, error) {
	user := cmp.Or(r.Spec.ObjectMetadata, &v1alpha1.ObjectMetadata{})
	if err := checkMetadata(*user); err != nil {
		return nil, err
	}
	overrides, err := parseTree("overrides", r.Spec.Overrides)
	if err != nil {
		return nil, err
	}
	// ECK would make a credential on the cluster that these point to, and by default reviews nothing.
	for _, key := range []string{"monitoring", "remoteClusters"} {
		if other := otherNamespace(overrides[key], namespace); other != "" && !r.Trusted {
			return nil, fault.Invalidf("overrides.%s points into namespace %q, which needs this namespace in the ClusterProviderConfig's trustedNamespaces; ask for that, or use secretName with an Association's Secret", key, other)
		}
	}
	return overlay(object, tree{"metadata": toTree(user), "spec": overrides}), nil
}

// otherNamespace returns a namespace that value names, other than own.
func otherNamespace(value any, own string) string {
	children, _ := value.([]any)
	if t, ok := value.(tree); ok {
		if name, _ := t["namespace"].(string); name != "" && name != own {
			return name
		}
		children = slices.Collect(maps.Values(t))
	}
	found := ""
	for _, child := range children {
		found = max(found, otherNamespace(child, own))
	}
	return found
}

func checkMetadata(m v1alpha1.ObjectMetadata) error {
	for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(m.Labels)), maps.Keys(m.Annotations)) {
		if strings.Contains(strings.ToLower(key), appstack.Group+"/") {
			return fault.Invalidf("objectMetadata has a key under %s/, which is reserved for the provider; choose another", appstack.Group)
		}
	}
	path := field.NewPath("objectMetadata")
	var faults []string
	for _, f := range slices.Concat(metav1validation.ValidateLabels(m.Labels, path.Child("labels")), apivalidation.ValidateAnnotations(m.Annotations, path.Child("annotations"))) {
		faults = append(faults, f.Error())
	}
	if len(faults) > 0 {
		return fault.Invalidf("%s; correct it", slices.Min(faults))
	}
	return nil
}

// mark sets our annotations and the owner mark on an object, and reports whether any changed.
func (r Request) mark(u *unstructured.Unstructured, records map[string]string) drift.Report {
	var upkeep drift.Report
	for key, value := range records {
		if u.GetAnnotations()[key] != value {
			upkeep = drift.Report{"the record of our settings is out of date"}
		}
		meta.AddAnnotations(u, map[string]string{key: value})
		if value == "" {
			meta.RemoveAnnotations(u, key)
		}
	}
	if MarkOf(u) != r.Mark || u.GetLabels()[keyOwner] != r.Mark.Digest() {
		upkeep = drift.Report{"owner mark: want " + string(r.Mark)}
	}
	meta.AddLabels(u, map[string]string{keyOwner: r.Mark.Digest()})
	meta.AddAnnotations(u, map[string]string{keyOwner: string(r.Mark)})
	return upkeep
}

// renderPools returns the operator's form of each pool, with the pool's overrides.
func renderPools[P any](pools []v1alpha1.NodePool, render func(pool v1alpha1.NodePool, config tree) (P, error)) ([]any, error) {
	rendered := make([]any, len(pools))
	for i, pool := range pools {
		config, err := parseTree("the config of pool "+pool.Name, pool.Config)
		if err != nil {
			return nil, err
		}
		overrides, err := parseTree("the overrides of pool "+pool.Name, pool.Overrides)
		if err != nil {
			return nil, err
		}
		typed, err := render(pool, config)
		if err != nil {
			return nil, err
		}
		rendered[i] = overlay(toTree(typed), overrides)
	}
	if !keyed(rendered) {
		return nil, fault.Invalidf("the pools' overrides give two of them the same name or ID, or one none; correct them")
	}
	return rendered, nil
}
