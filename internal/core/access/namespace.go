package access

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// ExplainDenial rewords a denial whose namespace is being deleted, since no RoleBinding can be made
// there. Only a consumer that knew the namespace is told that it is gone, so that no tenant can probe for names.
func (r *Reviewer) ExplainDenial(ctx context.Context, review *Review, knewNamespace bool) {
	link := review.deniedLink
	var state string
	switch terminating, err := r.terminating(ctx, link.Key.Namespace); {
	case terminating:
		state = "is being deleted"
	case kerrors.IsNotFound(err) && knewNamespace:
		state = "has been deleted"
	default:
		return
	}
	review.NamespaceDeleted = true
	review.Denial = fault.Invalidf("namespace %q %s, and with it the access to %s %s; delete this resource, or have that namespace restored",
		link.Key.Namespace, state, link.Resource, link.Key)
}

// ExplainGrant adds a remark if the target's namespace is being deleted. A ClusterRoleBinding outlasts that.
func (r *Reviewer) ExplainGrant(ctx context.Context, review *Review, namespace string) {
	if terminating, _ := r.terminating(ctx, namespace); terminating {
		review.Remark = fmt.Sprintf("namespace %q is being deleted, and may wait for the consumers of its resources; delete this resource", namespace)
	}
}

// terminating reports whether a namespace is being deleted.
func (r *Reviewer) terminating(ctx context.Context, name string) (bool, error) {
	namespace := &corev1.Namespace{}
	if err := r.live.Get(ctx, client.ObjectKey{Name: name}, namespace); !kerrors.IsForbidden(err) {
		return namespace.DeletionTimestamp != nil, err
	}
	// An earlier release's RBAC has no right to read namespaces. The refusal of a dry run tells as much.
	probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: name, GenerateName: "appstack-dry-run-"}}
	err := r.client.Create(ctx, probe, client.DryRunAll)
	return kerrors.HasStatusCause(err, corev1.NamespaceTerminatingCause), err
}
