//go:build real

package istiod_test

import (
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// These share no code with the provider's comparison, which they check.
var (
	// notAChange matches what the API server and the controllers maintain, and the owner mark.
	notAChange = regexp.MustCompile(`^(status|metadata\.(managedFields|resourceVersion|generation)` +
		`|metadata\.(labels|annotations)\.(mesh\.appstack\.crossplane\.io/(role|record)|deprecated\.daemonset\.template\.generation))$`)
	bookkeeping = regexp.MustCompile(`^(metadata\.labels\.(app\.kubernetes\.io/.*|helm\.sh/chart|release|istio\.io/rev|.*operator\.istio\.io/.*)` +
		`|metadata\.annotations\.(meta\.helm\.sh/.*|mesh\.appstack\.crossplane\.io/helm-gateway)|data\.(original|merged)-values)$`)
	itemKey = regexp.MustCompile(`\[[^]]*\]`)
)

// A snapshot is a mesh at one time. Its maps are by kind, namespace and name.
type snapshot struct {
	objects map[string]tree.Map
	// pods has the name of each workload's pod.
	pods map[string]string
}

func (f *fixture) snapshot() snapshot {
	f.Helper()
	s := snapshot{objects: map[string]tree.Map{}, pods: map[string]string{}}
	for _, kind := range install.Kinds() {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		if err := f.Client.List(f.Context(), list); !apimeta.IsNoMatchError(err) {
			f.Must(err)
		}
		for _, o := range list.Items {
			labels := o.GetLabels()
			if labels["app.kubernetes.io/part-of"] == "istio" || labels[install.Label] == "object" {
				s.objects[o.GetKind()+" "+path.Join(o.GetNamespace(), o.GetName())] = o.Object
			}
		}
	}
	pods := &corev1.PodList{}
	f.Must(f.Client.List(f.Context(), pods, client.HasLabels{"app.kubernetes.io/name"}))
	for _, pod := range pods.Items {
		if workload := metav1.GetControllerOf(&pod); workload != nil {
			s.pods[workload.Kind+" "+pod.Namespace+"/"+workload.Name] += pod.Name
		}
	}
	return s
}

// changedPaths returns the paths at which two values differ, without the keys of list items.
func changedPaths(at string, before, after any) []string {
	if notAChange.MatchString(at) || reflect.DeepEqual(before, after) {
		return nil
	}
	beforeFields := fieldsOf(before)
	afterFields := fieldsOf(after)
	if len(beforeFields)+len(afterFields) == 0 {
		return []string{itemKey.ReplaceAllString(at, "")}
	}
	var paths []string
	for _, key := range sets.List(sets.KeySet(beforeFields).Union(sets.KeySet(afterFields))) {
		paths = append(paths, changedPaths(strings.TrimPrefix(at+key, "."), beforeFields[key], afterFields[key])...)
	}
	return paths
}

// fieldsOf returns the children of a map or a list, by what follows its path in theirs.
func fieldsOf(value any) tree.Map {
	children := tree.Map{}
	switch value := value.(type) {
	case tree.Map:
		for key, child := range value {
			children["."+key] = child
		}
	case []any:
		for i, item := range value {
			key := fmt.Sprint(i)
			if fields, _ := item.(tree.Map); fields["name"] != nil {
				key = fmt.Sprint(fields["name"])
			}
			children["["+key+"]"] = item
		}
	}
	return children
}

// A dryRun is the lines of an UpToDate message. It remembers which have come true.
type dryRun struct {
	lines []string
	met   sets.Set[string]
}

func (d *dryRun) has(matches func(line string) bool) bool {
	found := slices.DeleteFunc(slices.Clone(d.lines), func(line string) bool { return !matches(line) })
	d.met.Insert(found...)
	return len(found) > 0
}

func (d *dryRun) says(want string) bool { return d.has(func(line string) bool { return line == want }) }

// names reports whether a line is about a field, about one above it, or about one within its text.
func (d *dryRun) names(object, field string) bool {
	if strings.HasSuffix(object, "istio-sidecar-injector") && strings.Contains(field, "Selector.") {
		return d.says(object + ": want an active injector, have a deactivated one")
	}
	return d.has(func(line string) bool {
		subject, _, _ := strings.Cut(line, ": want ")
		named, ok := strings.CutPrefix(itemKey.ReplaceAllString(subject, ""), object+" ")
		related := strings.HasPrefix(field+".", named+".") || strings.HasPrefix(named, field+".")
		return ok && related
	})
}

// manage hands an observed mesh to its ControlPlane, while pods are created in the namespace shop. It
// expects the dry run to have named each change and no other, and returns the workloads that restart.
func (f *fixture) manage(cp *v1alpha1.ControlPlane, revision string) (restarted []string) {
	f.Helper()
	f.Eventually(func() string {
		f.Must(f.Reload(cp))
		return harness.Diff("the generation that was compared", cp.Generation, cp.GetCondition(xpv2.TypeUpToDate).ObservedGeneration)
	})
	f.Await(cp, harness.Is(xpv2.TypeSynced, xpv2.ReasonReconcileSuccess))
	message := cp.GetCondition(xpv2.TypeUpToDate).Message
	f.Logf("the dry run:\n%s\nits warnings: %q", strings.ReplaceAll(message, "; ", "\n"), cp.Status.AtProvider.Warnings)
	d := &dryRun{lines: slices.DeleteFunc(strings.Split(message, "; "), func(line string) bool { return line == "" }), met: sets.New[string]()}

	before := f.snapshot()
	pods := f.createPods()
	pods.await(revision)
	f.Edit(cp, func() { cp.Spec.ManagementPolicies = xpv2.ManagementPolicies{xpv2.ManagementActionAll} })
	f.awaitAdoption(cp)
	pods.await(revision)
	pods.finish()
	after := f.snapshot()

	var unnamed []string
	for _, workload := range tree.Keys(before.pods) {
		if before.pods[workload] == after.pods[workload] {
			continue
		}
		restarted = append(restarted, workload)
		if !d.says(workload + ": its pods restart") {
			unnamed = append(unnamed, "the restart of "+workload)
		}
	}
	changes, counted, missed := d.compare(before, after)
	unnamed = append(unnamed, missed...)
	d.has(func(line string) bool { return strings.HasPrefix(line, "Helm forgets its releases ") })
	countsRight := d.has(func(line string) bool { return strings.Contains(line, fmt.Sprintf(": %d fields of ", counted)) })
	if message != "" && !countsRight {
		unnamed = append(unnamed, fmt.Sprintf("%d fields of bookkeeping", counted))
	}
	f.Logf("%d objects: %d changes and %d restarts, of which %d were not named; %d fields of bookkeeping", len(after.objects), changes, len(restarted), len(unnamed), counted)
	f.Check(harness.Diff("changes that the dry run did not name", nil, unnamed))
	f.Check(harness.Diff("lines of the dry run that did not come true", []string{}, sets.List(sets.New(d.lines...).Difference(d.met))))
	return restarted
}

// awaitAdoption waits for each step in turn, since a busy machine takes most of one wait to apply the CRDs.
func (f *fixture) awaitAdoption(cp *v1alpha1.ControlPlane) {
	f.Helper()
	for _, o := range []client.Object{
		&apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "serviceentries.networking.istio.io"}},
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: istioSystem, Name: "istio-reader-service-account"}},
	} {
		f.Eventually(func() string {
			f.Must(f.Reload(o))
			return harness.Diff(o.GetName()+" has an owner mark", true, install.Marked(o))
		})
	}
	f.AwaitSettled(cp)
}

// compare counts the changes to objects and those that are bookkeeping, and returns the ones that no line names.
func (d *dryRun) compare(before, after snapshot) (changes, counted int, unnamed []string) {
	expect := func(named bool, what string) {
		changes++
		if !named {
			unnamed = append(unnamed, what)
		}
	}
	for _, object := range sets.List(sets.KeySet(before.objects).Union(sets.KeySet(after.objects))) {
		switch {
		case before.objects[object] == nil:
			expect(d.says(object+": want it, have none"), "the creation of "+object)
			continue
		case after.objects[object] == nil:
			expect(d.says(object+": want none, have it"), "the deletion of "+object)
			continue
		}
		for _, field := range changedPaths("", before.objects[object], after.objects[object]) {
			named := d.names(object, field)
			if !named && bookkeeping.MatchString(field) {
				counted++
			} else {
				expect(named, object+" "+field)
			}
		}
	}
	return changes, counted, unnamed
}
