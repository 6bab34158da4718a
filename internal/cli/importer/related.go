package importer

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

var namespaceKind = schema.GroupKind{Kind: "Namespace"}

// A resourceKey identifies a resource of the input.
type resourceKey struct {
	kind            schema.GroupKind
	namespace, name string
}

func (k resourceKey) String() string { return titleOf(k.kind.Kind, k.namespace, k.name) }

// keepRelated keeps a resource that is not imported if converters read its kind, and reports whether it did.
func (r *run) keepRelated(kind schema.GroupKind, resource input.Resource) bool {
	key := resourceKey{kind: kind, name: tree.Read[string](resource.Node, "metadata.name")}
	clusterScoped := []schema.GroupKind{namespaceKind, clusterConfigKind}
	namespaced := []schema.GroupKind{configKind, ackCluster.kind, ackRole.kind, ackSubnet.kind}
	switch {
	case slices.Contains(namespaced, kind):
		key.namespace = cmp.Or(tree.Read[string](resource.Node, "metadata.namespace"), r.Namespace, metav1.NamespaceDefault)
	case !slices.Contains(clusterScoped, kind):
		return false
	}
	r.related[key] = resource
	return true
}
