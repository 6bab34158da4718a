package searchcluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

const maxNamed = 10

func claims() kube.Resource { return corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims") }

func (e *external) observeDeleted(ctx context.Context, mg *resource) (lifecycle.Observation, error) {
	exists, name := lifecycle.Observation{ResourceExists: true}, mg.Annotations[v1alpha1.AnnotationObject]
	switch live := e.found.Object; {
	case live != nil && e.admit() != nil:
		return lifecycle.Observation{}, nil //nolint:nilerr // It is someone else's, and so are its volumes.
	case live != nil && meta.WasDeleted(live):
		return exists, fault.Queuedf("waiting for %s to let go of %s %q", e.operator.Traits().Title, live.GetKind(), live.GetName())
	case live != nil:
		follow(mg, live.GetName())
		return exists, e.awaitAssociations(ctx, mg)
	case mg.Spec.ForProvider.VolumePolicy != v1alpha1.VolumesDelete || name == "":
		return lifecycle.Observation{}, nil
	}
	// A tenant can edit the annotation, to name a cluster that is someone else's.
	if namesake, err := locate.Find(ctx, e.ns, e.operator, name, owner.Claim{}); err != nil || namesake.Object != nil {
		return lifecycle.Observation{}, err
	}
	var err error
	e.volumes, err = e.volumesOf(ctx, name)
	return lifecycle.Observation{ResourceExists: len(e.volumes) > 0}, err
}

// volumesOf returns a cluster's claims, but not those that are already on their way out.
func (e *external) volumesOf(ctx context.Context, name string) ([]unstructured.Unstructured, error) {
	var all []unstructured.Unstructured
	for _, key := range e.operator.Traits().VolumeLabels {
		some, err := e.ns.List(ctx, claims(), key+"="+name)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return slices.DeleteFunc(all, func(u unstructured.Unstructured) bool { return meta.WasDeleted(&u) }), nil
}

// awaitAssociations keeps the cluster while applications use it, and so that their
// credentials do not live on in retained volumes.
func (e *external) awaitAssociations(ctx context.Context, mg *resource) error {
	if err := e.env.Hub.Object(ctx, &v1alpha1.Association{}, client.ObjectKey{Namespace: mg.Namespace}); apimeta.IsNoMatchError(err) {
		return nil
	}
	all := &v1alpha1.AssociationList{}
	if err := e.env.Cache.List(ctx, all, client.UnsafeDisableDeepCopy); err != nil {
		return errors.Wrap(err, "cannot list Associations")
	}
	var names []string
	for i := range all.Items {
		a := &all.Items[i]
		ref := a.Spec.ForProvider.TargetRef
		if ref != nil && ref.Kind == v1alpha1.TargetSearchCluster && ref.Name == mg.Name && cmp.Or(ref.Namespace, a.Namespace) == mg.Namespace && a.Status.AtProvider.ID != "" {
			names = append(names, a.Namespace+"/"+a.Name)
		}
	}
	if slices.Sort(names); len(names) == 0 {
		return nil
	}
	if more := len(names) - maxNamed; more > 0 {
		names = append(names[:maxNamed], fmt.Sprintf("and %d more", more))
	}
	return fault.Waitingf("waiting for these Associations to be deleted, or to lose their access: %s", strings.Join(names, ", "))
}

func (e *external) Delete(ctx context.Context, mg *resource) (managed.ExternalDelete, error) {
	done := managed.ExternalDelete{AdditionalDetails: managed.AdditionalDetails{"delete": meta.GetExternalName(mg)}}
	for i := range e.volumes {
		if err := e.ns.Delete(ctx, claims(), &e.volumes[i]); err != nil {
			return done, err
		}
	}
	if e.found.Object == nil {
		return done, nil
	}
	if mg.Spec.ForProvider.VolumePolicy != v1alpha1.VolumesDelete {
		if err := e.retainVolumes(ctx); err != nil {
			return done, err
		}
	}
	return done, e.ns.Delete(ctx, e.found.Resource, e.found.Object)
}

// retainVolumes does not count on the operator having seen the policy, which may have
// been edited a moment ago.
func (e *external) retainVolumes(ctx context.Context) error {
	live := e.found.Object
	if kept := operator.KeepVolumes(live); kept != nil {
		if err := e.ns.Update(ctx, e.found.Resource, kept); err != nil {
			return err
		}
	}
	volumes, err := e.volumesOf(ctx, live.GetName())
	for _, volume := range volumes {
		owners := volume.GetOwnerReferences()
		if others := slices.DeleteFunc(slices.Clone(owners), func(o metav1.OwnerReference) bool { return o.UID == live.GetUID() }); len(others) < len(owners) {
			volume.SetOwnerReferences(others)
			err = cmp.Or(err, e.ns.Update(ctx, claims(), &volume))
		}
	}
	return err
}
