package operatorsim

import (
	"context"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const protection = "kubernetes.io/pvc-protection"

func volume(size resource.Quantity, class *string) corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		StorageClassName: class,
		Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
	}
}

// claim returns a pool's claim, which it creates if need be. Its spec never changes,
// because the API server resizes only bound claims.
func (rec *reconciliation) claim(ctx context.Context, name string, labels map[string]string, owners []metav1.OwnerReference,
	spec corev1.PersistentVolumeClaimSpec,
) (*corev1.PersistentVolumeClaim, error) {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: rec.meta(name)}
	err := rec.Get(ctx, client.ObjectKeyFromObject(claim), claim)
	if kerrors.IsNotFound(err) {
		claim.Labels, claim.OwnerReferences, claim.Spec = labels, owners, spec
		if len(spec.AccessModes) == 0 {
			claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
		}
		err = rec.Create(ctx, claim)
	}
	// The API server adds a finalizer whose controller does not run in the sandbox.
	if err == nil && slices.Contains(claim.Finalizers, protection) {
		before := claim.DeepCopy()
		controllerutil.RemoveFinalizer(claim, protection)
		// An update would conflict with the garbage collector, and nothing tries again once the cluster is gone.
		err = rec.Patch(ctx, claim, client.MergeFrom(before))
	}
	if err == nil && !reflect.DeepEqual(claim.OwnerReferences, owners) {
		claim.OwnerReferences = owners
		err = rec.Update(ctx, claim)
	}
	return claim, err
}

// prune deletes the objects of a list's kind that have the labels and are not wanted.
func (rec *reconciliation) prune(ctx context.Context, list client.ObjectList, labels map[string]string, wanted []string) error {
	if err := rec.List(ctx, list, client.InNamespace(rec.Namespace), client.MatchingLabels(labels)); err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		if object, isObject := item.(client.Object); isObject && !slices.Contains(wanted, object.GetName()) {
			return client.IgnoreNotFound(rec.Delete(ctx, object))
		}
		return nil
	})
}
