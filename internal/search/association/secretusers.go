package association

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
)

// UsersOfSecret reports whether any Association's target is a Secret that describes a
// search cluster, and whether any of those Associations is being deleted.
func UsersOfSecret(ctx context.Context, c client.Reader, secret client.ObjectKey) (used, leaving bool, err error) {
	all := &v1alpha1.AssociationList{}
	if err := c.List(ctx, all, client.InNamespace(secret.Namespace), client.UnsafeDisableDeepCopy); err != nil && !apimeta.IsNoMatchError(err) {
		return false, false, errors.Wrap(err, "cannot list Associations")
	}
	for i := range all.Items {
		ref := all.Items[i].Spec.ForProvider.TargetRef
		if ref != nil && ref.Kind == v1alpha1.TargetSecret && ref.Name == secret.Name {
			used = true
			leaving = leaving || meta.WasDeleted(&all.Items[i])
		}
	}
	return used, leaving, nil
}
