package importer

import (
	"cmp"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

var (
	// trackingKey matches the keys by which a tool tracks its own objects. The tool would prune a
	// copy that has them, and that would delete the external resource.
	trackingKey = regexp.MustCompile(`^(app\.kubernetes\.io/(managed-by|instance)|argocd\.argoproj\.io/(tracking-id|instance|installation-id)|helm\.sh/chart|` +
		`config\.k8s\.io/owning-inventory|tanka\.dev/environment|kluctl\.io/discriminator|` +
		`crossplane\.io/(composite|claim-name|claim-namespace|composition-resource-name))$|` +
		`^(meta\.helm\.sh|\w+\.toolkit\.fluxcd\.io|kapp\.k14s\.io|objectset\.rio\.cattle\.io|applyset\.kubernetes\.io|config(management|sync)\.gke\.io)/`)
	// bookkeepingKey matches what controllers and kubectl record for their own use.
	bookkeepingKey = regexp.MustCompile(`^(` + regexp.QuoteMeta(corev1.LastAppliedConfigAnnotation) + `|banzaicloud\.com/last-applied|crossplane\.io/external-create-\w+|` +
		`upjet\.(crossplane|upbound)\.io/.*|(common|association)\.k8s\.elastic\.co/.*|elasticsearch\.k8s\.elastic\.co/(cluster-uuid|initial-master-nodes|remote-clusters)|` +
		`eck\.k8s\.elastic\.co/orchestration-hints|opensearch\.org/(migrat|source-uid|cert-ownership).*)$`)
	// settingKey matches the settings of the old controllers.
	settingKey = regexp.MustCompile(`^(services\.cloud\.sap\.com|install\.istio\.io|jaegertracing\.io|services\.k8s\.aws)/`)
)

// takeAnnotation returns an annotation and removes it, so that it is neither copied nor warned of.
func (o *object) takeAnnotation(key string) (string, bool) {
	value, present := o.Annotations[key]
	delete(o.Annotations, key)
	return value, present
}

// fixedNamespace returns the namespace of a resource that must be where its source is.
func (o *object) fixedNamespace() string {
	switch asked := o.run.Namespace; {
	case o.Namespace == "":
		return o.anyNamespace()
	case asked != "" && asked != o.Namespace:
		o.warnf("metadata.namespace", "is kept in spite of --namespace, since what it adopts is in that namespace")
	}
	return o.Namespace
}

// anyNamespace returns the namespace of a resource that may be anywhere.
func (o *object) anyNamespace() string {
	if o.run.Namespace == "" && o.Namespace == "" {
		o.notef("", "has no namespace, so it goes into %s; choose another with --namespace", metav1.NamespaceDefault)
	}
	return cmp.Or(o.run.Namespace, o.namespace())
}

// metadata returns our resource's metadata. It copies or reports all of the source's metadata
// that no converter has taken, and reports its status.
func (o *object) metadata(namespace string) metav1.ObjectMeta {
	copied := sets.New("name", "namespace", "labels", "annotations")
	for key, value := range o.in.Get("metadata").Map() {
		if value != nil && !copied.Has(key) {
			o.run.omitted.Insert("metadata." + key)
		}
	}
	if len(o.in.Get("status").Keys()) > 0 {
		o.run.omitted.Insert("status")
	}
	for _, owner := range o.OwnerReferences {
		// An owner that is imported too is covered by the steps.
		if group, _, _ := strings.Cut(owner.APIVersion, "/"); o.run.find(group, owner.Kind, o.namespace(), owner.Name) == nil {
			o.warnf("metadata.ownerReferences", "%s %s owns it, and may restore, edit or delete it; stop that, in a way that does not delete this object", owner.Kind, owner.Name)
		}
	}
	return metav1.ObjectMeta{Namespace: namespace, Name: o.Name, Labels: o.userKeys("metadata.labels", o.Labels), Annotations: o.userKeys("metadata.annotations", o.Annotations)}
}

// userKeys returns the labels or annotations that the user set.
func (o *object) userKeys(path string, all map[string]string) map[string]string {
	kept := map[string]string{}
	var tracking []string
	for _, key := range tree.Keys(all) {
		switch {
		case bookkeepingKey.MatchString(key):
			o.run.omitted.Insert(key)
		case trackingKey.MatchString(key):
			tracking = append(tracking, key)
		case settingKey.MatchString(key):
			o.warnf(tree.Field(path, key), "is not imported, since it means nothing to this provider")
		default:
			kept[key] = all[key]
		}
	}
	if len(tracking) > 0 {
		o.warnf(path, "%s not copied, since a tool such as Helm or Argo CD would take the copy for its own; make that let go of the original without deleting it", strings.Join(tracking, ", "))
	}
	return kept
}
