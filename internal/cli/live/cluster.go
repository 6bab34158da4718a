// Package live gives the commands typed access to the user's cluster, with the user's own rights.
package live

import (
	"context"
	"fmt"

	"github.com/pkg/errors"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Cluster is a client that reads from the API server, with no cache.
type Cluster struct {
	client.Client

	Config *rest.Config
}

// Connect makes no call.
func Connect(config *rest.Config) (*Cluster, error) {
	c, err := client.New(config, client.Options{Scheme: Scheme})
	return &Cluster{Client: c, Config: config}, errors.Wrap(err, "cannot use the kubeconfig")
}

// Object returns nil if the object does not exist, or its kind is not installed.
func (c *Cluster) Object(ctx context.Context, key Key) (client.Object, error) {
	o := key.Kind.New()
	err := c.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Name}, o)
	if kerrors.IsNotFound(err) || apimeta.IsNoMatchError(err) {
		return nil, nil
	}
	if err != nil {
		return nil, c.Explain(err, Right{Verb: "get", Resource: key.Kind.Resource(), Namespace: key.Namespace})
	}
	o.GetObjectKind().SetGroupVersionKind(key.Kind.GroupVersionKind)
	return o, nil
}

// Objects lists a kind in a namespace, or in all if that is empty. The selector may be nil.
// It returns nothing for a kind that is not installed.
func (c *Cluster) Objects(ctx context.Context, kind Kind, namespace string, selector labels.Selector) ([]client.Object, error) {
	if !kind.Namespaced() {
		namespace = ""
	}
	var all []client.Object
	err := pager.New(func(ctx context.Context, page metav1.ListOptions) (runtime.Object, error) {
		empty, _ := Scheme.New(kind.GroupVersion().WithKind(kind.Kind + "List"))
		list, _ := empty.(client.ObjectList)
		return list, c.List(ctx, list, &client.ListOptions{Namespace: namespace, LabelSelector: selector, Limit: page.Limit, Continue: page.Continue})
	}).EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		o, _ := item.(client.Object)
		o.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
		all = append(all, o)
		return nil
	})
	if apimeta.IsNoMatchError(err) {
		return nil, nil
	}
	return all, c.Explain(err, Right{Verb: "list", Resource: kind.Resource(), Namespace: namespace})
}

// CheckInstalled returns an error unless the cluster has the provider's CRDs. It tells an empty
// namespace from the wrong cluster.
func (c *Cluster) CheckInstalled() error {
	_, err := c.RESTMapper().RESTMapping(ProviderConfig.GroupKind(), ProviderConfig.Version)
	if apimeta.IsNoMatchError(err) {
		return errors.Errorf("provider-appstack is not installed in the cluster at %s; install it, or choose another cluster with --context", c.Config.Host)
	}
	return errors.Wrapf(err, "cannot read the cluster at %s; check the kubeconfig and its context", c.Config.Host)
}

// A Right is what a call needs.
type Right struct {
	Verb     string
	Resource schema.GroupResource
	// Namespace is empty for the whole cluster.
	Namespace string
}

func (r Right) String() string {
	if r.Namespace == "" {
		return fmt.Sprintf("%s %s across the cluster", r.Verb, r.Resource)
	}
	return fmt.Sprintf("%s %s in namespace %s", r.Verb, r.Resource, r.Namespace)
}

// A ForbiddenError names a right that the user lacks.
type ForbiddenError struct{ Right }

func (e *ForbiddenError) Error() string { return "you may not " + e.String() }

// IsForbidden reports whether err is a ForbiddenError.
func IsForbidden(err error) bool {
	var forbidden *ForbiddenError
	return errors.As(err, &forbidden)
}

// Explain says which call has failed. It returns a ForbiddenError if the user lacks the right.
func (c *Cluster) Explain(err error, needed Right) error {
	if kerrors.IsForbidden(err) {
		return &ForbiddenError{needed}
	}
	return errors.Wrapf(err, "cannot %s", needed)
}
