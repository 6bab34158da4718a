package importer

import (
	"maps"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

const elasticsearchKind = "Elasticsearch"

// A cluster is an operator's spec, from which a converter extracts the fields that we model. The
// rest becomes the overrides, so nothing can be lost.
type cluster struct {
	v1alpha1.SearchClusterParameters

	// given is the original spec, and rest is what has not been extracted.
	given, rest tree.Map
	// name is that of the operator's object, and pools the key of its list of pools.
	name, pools string
	// annotations are for the operator's object, beside those of its own metadata.
	annotations map[string]string
}

func newCluster(op v1alpha1.Operator, name, pools string, spec tree.Map) *cluster {
	c := &cluster{name: name, pools: pools, given: runtime.DeepCopyJSON(spec), rest: runtime.DeepCopyJSON(spec)}
	c.Operator = op
	dropEmpty("", c.rest)
	return c
}

// extractPools converts each pool. The fields that convert leaves become the pool's overrides.
func (c *cluster) extractPools(convert func(i int, rest tree.Map) v1alpha1.NodePool) {
	for i, rest := range tree.Maps(c.rest, c.pools) {
		pool := convert(i, rest)
		pool.Overrides = raw(rest)
		c.NodePools = append(c.NodePools, pool)
	}
	delete(c.rest, c.pools)
}

// readCluster checks the types of the fields in T, which the converter extracts. It returns nil
// for a cluster that is not to be imported.
func readCluster[T any](o *object, op v1alpha1.Operator, pools string) (*cluster, T) {
	if mark := operator.MarkOf(o); mark != "" {
		o.notef("", "skipped, since it belongs to the SearchCluster %s already", mark)
		return nil, *new(T)
	}
	typed, ok := decodeSubset[T](o, "spec")
	spec := tree.Read[tree.Map](o.in.Node, "spec")
	if !ok {
		return nil, typed
	}
	if listed := len(tree.Get[[]any](spec, pools)); listed == 0 || listed != len(tree.Maps(spec, pools)) {
		o.failf("spec."+pools, "needs at least one pool, and no empty item")
		return nil, typed
	}
	return newCluster(op, o.Name, pools, spec), typed
}

// emit gives the source's labels and annotations to the operator's object.
func (c *cluster) emit(o *object, from origins) {
	metadata := o.metadata(o.fixedNamespace())
	c.annotations = metadata.Annotations
	metadata.Annotations = nil
	c.emitAs(o, metadata, maps.Clone(metadata.Labels), from)
}

func (c *cluster) emitAs(o *object, metadata metav1.ObjectMeta, labels map[string]string, from origins) {
	c.Overrides = raw(c.rest)
	if len(labels)+len(c.annotations) > 0 {
		c.ObjectMetadata = &v1alpha1.ObjectMetadata{Labels: labels, Annotations: c.annotations}
	}
	meta.SetExternalName(&metadata, c.name)
	c.dryRun(o, metadata.Namespace)
	o.run.needs.rbac.Insert("rbac-search.yaml")
	config := o.run.needs.config(o.run.config(), "kubernetes", metadata.Namespace)
	o.emit(v1alpha1.GroupVersion.WithKind(v1alpha1.SearchClusterKind), &v1alpha1.SearchCluster{
		ObjectMeta: metadata,
		Spec:       v1alpha1.SearchClusterSpec{ManagedResourceSpec: o.managed(config, nil), ForProvider: c.SearchClusterParameters},
	}, from)
}

// dryRun plans the adoption with the provider's own planner, and warns of what that would change or refuse.
func (c *cluster) dryRun(o *object, namespace string) {
	live := &unstructured.Unstructured{Object: tree.Map{"spec": c.given}}
	live.SetNamespace(namespace)
	live.SetName(c.name)
	if m := c.ObjectMetadata; m != nil {
		live.SetLabels(m.Labels)
		live.SetAnnotations(m.Annotations)
	}
	request := operator.Request{Spec: c.SearchClusterParameters, Trusted: true}
	adoption := request.Update(live)
	if len(adoption.Drift) > 0 && adoption.Object != nil {
		o.warnf("spec", "managing it changes the operator's object: %s", adoption.Drift.String())
	}
	resource := operator.For(c.Operator).Traits().Resources[0]
	if plan := request.Create(resource, namespace, c.name); plan.Blocked != nil {
		o.warnf("spec", "the provider would refuse to make this cluster again, and may refuse to edit it: %v", plan.Blocked)
	}
	request.Trusted = false
	if untrusted := request.Update(live); untrusted.Object == nil && adoption.Object != nil {
		o.needsTrust = "points into another namespace"
	}
}

func leaveSearch([]*object) []Step {
	return []Step{{Text: "Leave the search operators running, and do NOT delete their objects: that deletes the clusters. Only stop Helm, Git or whatever else applies them, without letting it prune them."}}
}
