package kube

import (
	"context"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/core/watch"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const (
	// FieldManager owns the fields that the provider sets. It is a stored format.
	FieldManager = "provider-appstack"

	maxQuote = 600
	// misshapen begins the HTTP 500 that answers an apply with an unknown or mistyped field.
	misshapen = "failed to create typed patch object"
)

// ErrUnserved says that a cluster does not have a kind's CRD.
var ErrUnserved = errors.New("the kind is not installed")

// A Resource is a kind, as URLs name it.
type Resource = schema.GroupVersionResource

// A Namespace reads and writes others' objects. Reads go to the API server, and wake
// the calling resource when what they asked for changes. Errors are worded for users.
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
	// A user's annotation can hold what no object is named, and no path can carry.
	if len(rest.IsValidPathSegmentName(name)) > 0 {
		return nil, nil
	}
	scope := watch.Scope{Resource: r, Namespace: n.Name}
	n.watches.Expect(ctx, scope, name)
	u, err := n.client(r).Get(ctx, name, metav1.GetOptions{})
	if err != nil && !absent(err, name) {
		return nil, n.explainRead(ctx, err, r)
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
	scope := watch.Scope{Resource: r, Namespace: n.Name}
	n.watches.Expect(ctx, scope, label)
	list, err := n.client(r).List(ctx, metav1.ListOptions{LabelSelector: label})
	if err != nil {
		return nil, n.explainRead(ctx, err, r)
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

// Create refuses unknown fields, which the API server would otherwise drop.
func (n Namespace) Create(ctx context.Context, r Resource, u *unstructured.Unstructured) error {
	_, err := n.client(r).Create(ctx, u, metav1.CreateOptions{FieldManager: FieldManager, FieldValidation: metav1.FieldValidationStrict})
	if absent(err, n.Name) {
		return fault.Waitingf("waiting for namespace %q to exist in the cluster %s", n.Name, n.Account)
	}
	return n.explain(err, "create", r)
}

// Update is a wait if the object has changed since it was read.
func (n Namespace) Update(ctx context.Context, r Resource, u *unstructured.Unstructured) error {
	_, err := n.client(r).Update(ctx, u, metav1.UpdateOptions{FieldManager: FieldManager, FieldValidation: metav1.FieldValidationStrict})
	return n.explain(err, "update", r)
}

// Delete deletes the object that was read, and no later namesake.
func (n Namespace) Delete(ctx context.Context, r Resource, o metav1.Object) error {
	return n.delete(ctx, r, o.GetName(), metav1.NewUIDPreconditions(string(o.GetUID())))
}

func (n Namespace) delete(ctx context.Context, r Resource, name string, only *metav1.Preconditions) error {
	options := metav1.DeleteOptions{Preconditions: only, PropagationPolicy: new(metav1.DeletePropagationBackground)}
	if err := n.client(r).Delete(ctx, name, options); !absent(err, name) {
		return n.explain(err, "delete", r)
	}
	return nil
}

// absent tells a missing object from a missing kind, and from a server that is no API server.
func absent(err error, name string) bool {
	status := new(kerrors.StatusError)
	return kerrors.IsNotFound(err) && !kerrors.IsUnexpectedServerError(err) && errors.As(err, &status) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == name
}

// explainRead asks discovery, since rights are checked before a kind is looked up.
func (n Namespace) explainRead(ctx context.Context, err error, r Resource) error {
	if r.Group == "" || !kerrors.IsNotFound(err) && !kerrors.IsForbidden(err) {
		return n.explain(err, "read", r)
	}
	if served, unknown := n.Serves(ctx, r); unknown == nil && !served {
		return ErrUnserved
	}
	return n.explain(err, "read", r)
}

func (n Namespace) explain(err error, verb string, r Resource) error {
	if err == nil {
		return nil
	}
	what, status := r.GroupResource().String(), new(kerrors.StatusError)
	if !errors.As(err, &status) {
		return errors.WithMessagef(outbound.Explain(err), "cannot %s %s", verb, what)
	}
	said := text.Shorten(status.ErrStatus.Message, maxQuote)
	// RBAC's refusal differs from an admission webhook's in its words alone.
	unauthorised := kerrors.IsForbidden(err) && strings.Contains(said, " cannot ") && strings.Contains(said, " in API group ")
	switch {
	case kerrors.IsUnauthorized(err):
		return fault.Invalidf("the cluster %s does not accept the credentials; renew the kubeconfig", n.Account)
	case kerrors.IsTooManyRequests(err):
		return fault.Throttledf(0, "the cluster %s asks for fewer calls", n.Account)
	case kerrors.IsUnexpectedServerError(err):
		return errors.Errorf("cannot %s %s: the cluster %s answered with HTTP %d", verb, what, n.Account, status.ErrStatus.Code)
	case unauthorised && n.Local():
		return fault.Invalidf("the provider may not %s %s; apply %s", verb, what, n.RBAC)
	case unauthorised && n.Name == "":
		return fault.Invalidf("the kubeconfig's user may not %s %s across the cluster; grant it the rules of %s", verb, what, n.RBAC)
	case unauthorised:
		return fault.Invalidf("the kubeconfig's user may not %s %s in namespace %q; grant it the rules of %s", verb, what, n.Name, n.RBAC)
	case kerrors.IsConflict(err), kerrors.IsAlreadyExists(err), kerrors.IsNotFound(err):
		return fault.Waitingf("waiting to read %s again, since they have just changed", what)
	case kerrors.IsInvalid(err), kerrors.IsBadRequest(err), kerrors.IsForbidden(err), kerrors.IsRequestEntityTooLargeError(err),
		strings.HasPrefix(said, misshapen):
		return fault.Invalidf("the cluster refuses to %s the object: %s; correct the spec", verb, said)
	default:
		return errors.Errorf("cannot %s %s: %s", verb, what, said)
	}
}
