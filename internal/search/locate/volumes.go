package locate

import (
	"cmp"
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// VolumeClaims is the resource of PersistentVolumeClaims.
var VolumeClaims = corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")

// Volumes returns a cluster's PersistentVolumeClaims, except those that are being deleted.
func (c *Cluster) Volumes(ctx context.Context, name string) ([]unstructured.Unstructured, error) {
	var all []unstructured.Unstructured
	for _, key := range c.Operator.Traits().VolumeLabels {
		some, err := c.List(ctx, VolumeClaims, key+"="+name)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return slices.DeleteFunc(all, func(u unstructured.Unstructured) bool { return meta.WasDeleted(&u) }), nil
}

// RetainVolumes removes the object from its volumes' owners. The operator would do that too,
// but it may not have seen a policy that was edited a moment ago.
func (c *Cluster) RetainVolumes(ctx context.Context) error {
	live := c.Object
	if kept := operator.KeepVolumes(live); kept != nil {
		if err := c.Update(ctx, c.Resource, kept); err != nil {
			return err
		}
	}
	volumes, err := c.Volumes(ctx, live.GetName())
	isCluster := func(o metav1.OwnerReference) bool { return o.UID == live.GetUID() }
	for _, volume := range volumes {
		if owners := volume.GetOwnerReferences(); slices.ContainsFunc(owners, isCluster) {
			volume.SetOwnerReferences(slices.DeleteFunc(owners, isCluster))
			updateErr := c.Update(ctx, VolumeClaims, &volume)
			err = cmp.Or(err, updateErr)
		}
	}
	return err
}
