package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/internal/core/watch"
)

// pageSize keeps a reply well within its limit.
const pageSize = 500

// In returns another namespace of the same cluster.
func (n Namespace) In(name string) Namespace {
	n.Name = name
	return n
}

// GetUnwatched is like Get but starts no watch, for an object that a selector's watch covers.
func (n Namespace) GetUnwatched(ctx context.Context, r Resource, name string) (*unstructured.Unstructured, error) {
	u, err := n.client(r).Get(ctx, name, metav1.GetOptions{})
	if err != nil && !isObjectNotFound(err, name) {
		return nil, n.explainRead(ctx, err, r)
	}
	return u, nil
}

// Select is like List, for any label selector. It watches only the objects that match.
func (n Namespace) Select(ctx context.Context, r Resource, selector string) ([]unstructured.Unstructured, error) {
	return n.list(ctx, selector, watch.Scope{Resource: r, Namespace: n.Name, Selector: selector}, watch.Anything)
}

// SelectMetadata is like Select, for objects that are too large to read on every reconcile.
func (n Namespace) SelectMetadata(ctx context.Context, r Resource, selector string) ([]metav1.ObjectMeta, error) {
	scope := watch.Scope{Resource: r, Namespace: n.Name, Selector: selector}
	n.watches.Expect(ctx, scope, watch.Anything)
	var items []metav1.ObjectMeta
	collect := func(o *metav1.ObjectMeta) { items = append(items, *o) }
	if err := n.Scan(ctx, r, metav1.ListOptions{LabelSelector: selector}, collect); err != nil {
		return nil, err
	}
	n.watches.Start(ctx, scope)
	return items, nil
}

// Scan visits the metadata of objects a page at a time, and watches nothing.
func (n Namespace) Scan(ctx context.Context, r Resource, options metav1.ListOptions, visit func(*metav1.ObjectMeta)) error {
	options.Limit = pageSize
	for {
		page, err := n.metadata.Resource(r).Namespace(n.Name).List(ctx, options)
		if err != nil {
			return n.explainRead(ctx, err, r)
		}
		// This client takes any JSON object for an empty list.
		if page.ResourceVersion == "" {
			return n.foreignReply()
		}
		for i := range page.Items {
			visit(&page.Items[i].ObjectMeta)
		}
		if page.Continue == "" {
			return nil
		}
		options.Continue = page.Continue
	}
}
