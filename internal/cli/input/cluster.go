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
	// Refused names each list that the cluster did not allow.
	Refused []string

	mapper   apimeta.RESTMapper
	objects  dynamic.Interface
	metadata metadata.Interface
}

// A Query says what to list.
type Query struct {
	Kind schema.GroupKind
	// Namespace is empty for all, and does not apply to a cluster-scoped kind.
	Namespace string
	// Name, if set, is the only one wanted.
	Name string
	// OnlyNames fetches no content, as befits Secrets.
	OnlyNames bool
}

// Connect finds out which kinds a cluster serves.
func Connect(config *rest.Config) (*Cluster, error) {
	kinds, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	groups, err := restmapper.GetAPIGroupResources(memory.NewMemCacheClient(kinds))
	if err != nil {
		return nil, errors.Wrapf(err, "cannot read the cluster at %s; check the kubeconfig and its context", config.Host)
	}
	c := &Cluster{mapper: restmapper.NewDiscoveryRESTMapper(groups)}
	if c.objects, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	c.metadata, err = metadata.NewForConfig(config)
	return c, err
}

// List returns nothing for a kind that is not installed, or that may not be listed.
func (c *Cluster) List(ctx context.Context, q Query) ([]Resource, error) {
	mapping, err := c.mapper.RESTMapping(q.Kind)
	if apimeta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == apimeta.RESTScopeNameRoot {
		q.Namespace = ""
	}
	options := metav1.ListOptions{}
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
		all = append(all, Resource{Value: fieldsOf(item, mapping.GroupVersionKind), source: "cluster"})
		return nil
	})
	if kerrors.IsForbidden(err) {
		where := "in namespace " + q.Namespace
		if q.Namespace == "" {
			where = "across the cluster"
		}
		c.Refused = append(c.Refused, fmt.Sprintf("%s %s", mapping.Resource.GroupResource(), where))
		return nil, nil
	}
	return all, errors.Wrapf(err, "cannot list %s", mapping.Resource.GroupResource())
}

func fieldsOf(item runtime.Object, kind schema.GroupVersionKind) tree.Map {
	u, whole := item.(*unstructured.Unstructured)
	if named, ok := item.(metav1.Object); ok && !whole {
		// The rest of a Secret's metadata can hold its values, as kubectl last applied them.
		u = &unstructured.Unstructured{}
		u.SetNamespace(named.GetNamespace())
		u.SetName(named.GetName())
	}
	u.SetGroupVersionKind(kind)
	return u.Object
}
