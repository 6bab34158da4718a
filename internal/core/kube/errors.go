package kube

import (
	"context"
	"strings"

	"github.com/pkg/errors"
	kerrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const (
	maxQuote = 600
	// schemaMismatch begins the HTTP 500 that answers an apply with an unknown or mistyped field.
	schemaMismatch = "failed to create typed patch object"
)

// ErrNotServed says that a cluster does not have a kind's CRD.
var ErrNotServed = errors.New("the kind is not installed")

// isObjectNotFound tells a missing object from a missing kind, and from the 404 of a
// server that is not an API server.
func isObjectNotFound(err error, name string) bool {
	status := new(kerrors.StatusError)
	if !errors.As(err, &status) || !kerrors.IsNotFound(err) || kerrors.IsUnexpectedServerError(err) {
		return false
	}
	return status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == name
}

func (n Namespace) foreignReply() error {
	return errors.Errorf("the cluster %s does not answer as a Kubernetes API server; check the kubeconfig's server", n.Account)
}

// explainRead is explain for a read, and returns ErrNotServed for a missing kind. It asks
// discovery on a 403 too, because the API server checks rights before it looks up a kind.
func (n Namespace) explainRead(ctx context.Context, err error, r Resource) error {
	mayLackKind := kerrors.IsNotFound(err) || kerrors.IsForbidden(err)
	if r.Group == "" || !mayLackKind {
		return n.explain(err, "read", r)
	}
	if served, discoveryErr := n.Serves(ctx, r); discoveryErr == nil && !served {
		return ErrNotServed
	}
	return n.explain(err, "read", r)
}

// explain turns an error of the API server into a fault that tells the user what to do.
func (n Namespace) explain(err error, verb string, r Resource) error {
	if err == nil {
		return nil
	}
	what := r.GroupResource().String()
	status := new(kerrors.StatusError)
	if !errors.As(err, &status) {
		return errors.WithMessagef(outbound.Explain(err), "cannot %s %s", verb, what)
	}
	message := text.Shorten(status.ErrStatus.Message, maxQuote)
	// Only the message tells a denial by RBAC from one by an admission webhook.
	deniedByRBAC := kerrors.IsForbidden(err) && strings.Contains(message, " cannot ") && strings.Contains(message, " in API group ")
	switch {
	case kerrors.IsUnauthorized(err):
		return n.rejection()
	case kerrors.IsTooManyRequests(err):
		return fault.Throttledf(0, "the cluster %s asks for fewer calls", n.Account)
	case kerrors.IsUnexpectedServerError(err):
		return errors.Errorf("cannot %s %s: the cluster %s answered with HTTP %d", verb, what, n.Account, status.ErrStatus.Code)
	case kerrors.IsForbidden(err) && n.ofUser:
		return &ForbiddenError{verb: verb, what: what, namespace: n.Name}
	case deniedByRBAC && n.Local():
		return fault.Invalidf("the provider may not %s %s; apply %s", verb, what, n.RBAC)
	case deniedByRBAC && n.Name == "":
		return fault.AboutCredentials(fault.Invalidf("the kubeconfig's user may not %s %s across the cluster; grant it the rules of %s", verb, what, n.RBAC))
	case deniedByRBAC:
		return fault.AboutCredentials(fault.Invalidf("the kubeconfig's user may not %s %s in namespace %q; grant it the rules of %s", verb, what, n.Name, n.RBAC))
	case kerrors.IsConflict(err), kerrors.IsAlreadyExists(err), kerrors.IsNotFound(err):
		return fault.Waitingf("waiting to read %s again, since they have just changed", what)
	case kerrors.IsInvalid(err), kerrors.IsBadRequest(err), kerrors.IsForbidden(err), kerrors.IsRequestEntityTooLargeError(err),
		strings.HasPrefix(message, schemaMismatch):
		return fault.Invalidf("the cluster refuses to %s the object: %s; correct the spec", verb, message)
	default:
		return errors.Errorf("cannot %s %s: %s", verb, what, message)
	}
}
