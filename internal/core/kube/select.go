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

// Peek is Get with no watch, for an object that a selector's watch covers.
func (n Namespace) Peek(ctx context.Context, r Resource, name string) (*unstructured.Unstructured, error) {
	u, err := n.client(r).Get(ctx, name, metav1.GetOptions{})
	if err != nil && !absent(err, name) {
		return nil, n.explainRead(ctx, err, r)
	}
	return u, nil
}

// Select is List for any label selector. It watches only what that matches.
func (n Namespace) Select(ctx context.Context, r Resource, selector string) ([]unstructured.Unstructured, error) {
	var items []unstructured.Unstructured
	err := n.watching(ctx, r, selector, func() error {
		list, err := n.client(r).List(ctx, metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return n.explainRead(ctx, err, r)
		}
		items = list.Items
		return nil
	})
	return items, err
}

// SelectMetadata is Select for objects that are too large to read on every pass.
func (n Namespace) SelectMetadata(ctx context.Context, r Resource, selector string) ([]metav1.ObjectMeta, error) {
	var items []metav1.ObjectMeta
	err := n.watching(ctx, r, selector, func() error {
		return n.Scan(ctx, r, metav1.ListOptions{LabelSelector: selector}, func(o *metav1.ObjectMeta) { items = append(items, *o) })
	})
	return items, err
}

// Scan visits the metadata of objects a page at a time, and watches nothing.
func (n Namespace) Scan(ctx context.Context, r Resource, options metav1.ListOptions, visit func(*metav1.ObjectMeta)) error {
	options.Limit = pageSize
	for {
		page, err := n.metadata.Resource(r).Namespace(n.Name).List(ctx, options)
		if err != nil {
			return n.explainRead(ctx, err, r)
		}
		for i := range page.Items {
			visit(&page.Items[i].ObjectMeta)
		}
		if options.Continue = page.Continue; options.Continue == "" {
			return nil
		}
	}
}

func (n Namespace) watching(ctx context.Context, r Resource, selector string, read func() error) error {
	scope := watch.Scope{Resource: r, Namespace: n.Name, Selector: selector}
	n.watches.Expect(ctx, scope, watch.Anything)
	if err := read(); err != nil {
		return err
	}
	n.watches.Start(ctx, scope)
	return nil
}
