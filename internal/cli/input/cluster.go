package input

import (
	"context"
	"fmt"

	"github.com/pkg/errors"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/pager"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// A Cluster lists resources, and never writes.
type Cluster struct {
	// Forbidden names each list request that the cluster did not allow.
	Forbidden []string

	mapper   apimeta.RESTMapper
	objects  dynamic.Interface
	metadata metadata.Interface
}

// A Query says what to list.
type Query struct {
	Kind schema.GroupKind
	// Namespace is empty for all, and does not apply to a cluster-scoped kind.
	Namespace string
	// Name, if set, selects one resource.
	Name string
	// Selector, if set, selects by labels.
	Selector string
	// OnlyNames fetches no content. It is for Secrets.
	OnlyNames bool
}

// Connect discovers which kinds a cluster serves.
func Connect(config *rest.Config) (*Cluster, error) {
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	groups, err := restmapper.GetAPIGroupResources(memory.NewMemCacheClient(client))
	if err != nil {
		return nil, errors.Wrapf(err, "cannot read the cluster at %s; check the kubeconfig and its context", config.Host)
	}
	c := &Cluster{mapper: restmapper.NewDiscoveryRESTMapper(groups)}
	c.objects, err = dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	c.metadata, err = metadata.NewForConfig(config)
	return c, err
}

// Serves reports whether a kind is installed.
func (c *Cluster) Serves(kind schema.GroupKind) bool {
	_, err := c.mapper.RESTMapping(kind)
	return err == nil
}

// List returns nothing for a kind that is not installed, or that may not be listed.
func (c *Cluster) List(ctx context.Context, q Query) ([]Resource, error) {
	mapping, err := c.mapper.RESTMapping(q.Kind)
	if apimeta.IsNoMatchError(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == apimeta.RESTScopeNameRoot {
		q.Namespace = ""
	}
	options := metav1.ListOptions{LabelSelector: q.Selector}
	if q.Name != "" {
		options.FieldSelector = "metadata.name=" + q.Name
	}
	var all []Resource
	err = pager.New(func(ctx context.Context, page metav1.ListOptions) (runtime.Object, error) {
		if q.OnlyNames {
			return c.metadata.Resource(mapping.Resource).Namespace(q.Namespace).List(ctx, page)
		}
		return c.objects.Resource(mapping.Resource).Namespace(q.Namespace).List(ctx, page)
	}).EachListItem(ctx, options, func(item runtime.Object) error {
		all = append(all, Resource{Node: tree.NodeOf(fieldsOf(item, mapping.GroupVersionKind)), source: "cluster"})
		return nil
	})
	if kerrors.IsForbidden(err) {
		where := "in namespace " + q.Namespace
		if q.Namespace == "" {
			where = "across the cluster"
		}
		c.Forbidden = append(c.Forbidden, fmt.Sprintf("%s %s", mapping.Resource.GroupResource(), where))
		return nil, nil
	}
	return all, errors.Wrapf(err, "cannot list %s", mapping.Resource.GroupResource())
}

func fieldsOf(item runtime.Object, kind schema.GroupVersionKind) tree.Map {
	u, whole := item.(*unstructured.Unstructured)
	if named, ok := item.(metav1.Object); ok && !whole {
		// Keep only the name, because kubectl's last-applied annotation can hold a Secret's values.
		u = &unstructured.Unstructured{}
		u.SetNamespace(named.GetNamespace())
		u.SetName(named.GetName())
	}
	u.SetGroupVersionKind(kind)
	return u.Object
}
