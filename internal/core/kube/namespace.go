package kube

import (
	"context"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/watch"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A Resource is a kind, as URLs name it.
type Resource = schema.GroupVersionResource

// A Namespace reads and writes objects in one namespace of a cluster. Reads go to the API server,
// and enqueue the calling resource when their result changes. Errors are written for users.
type Namespace struct {
	*Cluster

	// Name is empty for cluster-scoped objects, and for lists across namespaces.
	Name string
	// RBAC is the file that grants the rights that the caller needs.
	RBAC string
}

func (n Namespace) client(r Resource) dynamic.ResourceInterface {
	return n.objects.Resource(r).Namespace(n.Name)
}

// Get returns nil if the object does not exist.
func (n Namespace) Get(ctx context.Context, r Resource, name string) (*unstructured.Unstructured, error) {
	// A user's annotation can hold a name that no object can have, and that is unsafe in a URL.
	if len(rest.IsValidPathSegmentName(name)) > 0 {
		return nil, nil
	}
	scope := watch.Scope{Resource: r, Namespace: n.Name}
	n.watches.Expect(ctx, scope, name)
	u, err := n.GetUnwatched(ctx, r, name)
	if err != nil {
		return nil, err
	}
	n.watches.Start(ctx, scope)
	return u, nil
}

// List returns the objects that have a label, given as key=value.
func (n Namespace) List(ctx context.Context, r Resource, label string) ([]unstructured.Unstructured, error) {
	// No object has such a label, and the API server would read it as more terms.
	if _, value, _ := strings.Cut(label, "="); len(validation.IsValidLabelValue(value)) > 0 {
		return nil, nil
	}
	return n.list(ctx, label, watch.Scope{Resource: r, Namespace: n.Name}, label)
}

// list reads the objects that match selector, and watches those of scope that match filter.
func (n Namespace) list(ctx context.Context, selector string, scope watch.Scope, filter string) ([]unstructured.Unstructured, error) {
	n.watches.Expect(ctx, scope, filter)
	list, err := n.client(scope.Resource).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, n.explainRead(ctx, err, scope.Resource)
	}
	n.watches.Start(ctx, scope)
	return list.Items, nil
}

// Secret returns nil if the Secret does not exist.
func (n Namespace) Secret(ctx context.Context, name string) (*corev1.Secret, error) {
	if !n.Local() {
		return Read[corev1.Secret](ctx, n, corev1.SchemeGroupVersion.WithResource("secrets"), name)
	}
	secret, err := n.secrets.Get(ctx, client.ObjectKey{Namespace: n.Name, Name: name})
	return secret, errors.Wrapf(client.IgnoreNotFound(err), "cannot get Secret %s/%s", n.Name, name)
}

// Read is Get into a type that has the fields of interest.
func Read[T any](ctx context.Context, n Namespace, r Resource, name string) (*T, error) {
	u, err := n.Get(ctx, r, name)
	if u == nil {
		return nil, err
	}
	return As[T](u)
}

// As decodes an object into a type that has the fields of interest.
func As[T any](u *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, typed) != nil {
		return nil, fault.Invalidf("%s %q has a field of the wrong type; correct it", u.GetKind(), u.GetName())
	}
	return typed, nil
}

// Create rejects unknown fields, which the API server would otherwise drop.
func (n Namespace) Create(ctx context.Context, r Resource, u *unstructured.Unstructured) error {
	_, err := n.client(r).Create(ctx, u, metav1.CreateOptions{FieldManager: owner.FieldManager, FieldValidation: metav1.FieldValidationStrict})
	if isObjectNotFound(err, n.Name) {
		return fault.Missing(fault.Waitingf("waiting for namespace %q to exist in the cluster %s", n.Name, n.Account))
	}
	return n.explain(err, "create", r)
}

// Update returns a Waiting fault if the object has changed since it was read.
func (n Namespace) Update(ctx context.Context, r Resource, u *unstructured.Unstructured) error {
	_, err := n.client(r).Update(ctx, u, metav1.UpdateOptions{FieldManager: owner.FieldManager, FieldValidation: metav1.FieldValidationStrict})
	return n.explain(err, "update", r)
}

// DryRun returns the error that Update would, or Create for an object that was never stored.
func (n Namespace) DryRun(ctx context.Context, r Resource, u *unstructured.Unstructured) error {
	dryRun := []string{metav1.DryRunAll}
	if u.GetResourceVersion() == "" {
		_, err := n.client(r).Create(ctx, u, metav1.CreateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
		return n.explain(err, "create", r)
	}
	_, err := n.client(r).Update(ctx, u, metav1.UpdateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
	return n.explain(err, "update", r)
}

// Delete deletes the object that was read, and never a newer one of the same name.
func (n Namespace) Delete(ctx context.Context, r Resource, o metav1.Object) error {
	return n.delete(ctx, r, o.GetName(), metav1.NewUIDPreconditions(string(o.GetUID())))
}

func (n Namespace) delete(ctx context.Context, r Resource, name string, only *metav1.Preconditions) error {
	options := metav1.DeleteOptions{Preconditions: only, PropagationPolicy: new(metav1.DeletePropagationBackground)}
	if err := n.client(r).Delete(ctx, name, options); !isObjectNotFound(err, name) {
		return n.explain(err, "delete", r)
	}
	return nil
}
