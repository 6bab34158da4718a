package searchcluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/pkg/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/target"
)

// maxNamed is how many Associations a message names.
const maxNamed = 10

func (e *external) observeDeleted(ctx context.Context, mg *resource) (lifecycle.Observation, error) {
	live := e.found.Object
	if live == nil {
		return e.observeVolumes(ctx, mg)
	}
	if ours := operator.Admit(e.claim, live) == nil; !ours {
		// The object is another owner's, and so are its volumes.
		return lifecycle.Observation{}, nil
	}
	if meta.WasDeleted(live) {
		wait := fault.Queuedf("waiting for %s to let go of %s %q", e.operator.Traits().Title, live.GetKind(), live.GetName())
		return lifecycle.Observation{ResourceExists: true, Blocked: wait}, nil
	}
	recordObjectName(mg, live.GetName())
	consumers, err := e.consumers(ctx, mg)
	return lifecycle.Observation{ResourceExists: true, Blocked: awaitConsumers(consumers)}, err
}

// observeVolumes finds the volumes to delete after the object is gone.
func (e *external) observeVolumes(ctx context.Context, mg *resource) (lifecycle.Observation, error) {
	name := mg.Annotations[v1alpha1.AnnotationObject]
	if mg.Spec.ForProvider.VolumePolicy != v1alpha1.VolumesDelete || name == "" {
		return lifecycle.Observation{}, nil
	}
	// A tenant can edit the annotation, to name a cluster that is someone else's.
	other, err := locate.Find(ctx, e.ns, e.operator, name, owner.Claim{})
	if err != nil || other.Object != nil {
		return lifecycle.Observation{}, err
	}
	e.volumes, err = e.found.Volumes(ctx, name)
	return lifecycle.Observation{ResourceExists: len(e.volumes) > 0}, err
}

// consumers returns the names of the Associations that have a credential for the cluster.
func (e *external) consumers(ctx context.Context, mg *resource) ([]string, error) {
	if err := e.env.Hub.Object(ctx, &v1alpha1.Association{}, client.ObjectKey{Namespace: mg.Namespace}); apimeta.IsNoMatchError(err) {
		return nil, nil
	}
	all := &v1alpha1.AssociationList{}
	if err := e.env.Cache.List(ctx, all, client.UnsafeDisableDeepCopy); err != nil {
		return nil, errors.Wrap(err, "cannot list Associations")
	}
	var names []string
	for i := range all.Items {
		a := &all.Items[i]
		ref := a.Spec.ForProvider.TargetRef
		targetsCluster := ref != nil && ref.Kind == v1alpha1.TargetSearchCluster && target.Key(a) == client.ObjectKeyFromObject(mg)
		if targetsCluster && a.Status.AtProvider.ID != "" {
			names = append(names, a.Namespace+"/"+a.Name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// awaitConsumers keeps the cluster while applications use it. Their credentials would
// otherwise survive in retained volumes.
func awaitConsumers(names []string) error {
	if len(names) == 0 {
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
		if err := e.ns.Delete(ctx, locate.VolumeClaims, &e.volumes[i]); err != nil {
			return done, err
		}
	}
	if e.found.Object == nil {
		return done, nil
	}
	if mg.Spec.ForProvider.VolumePolicy != v1alpha1.VolumesDelete {
		if err := e.found.RetainVolumes(ctx); err != nil {
			return done, err
		}
	}
	return done, e.ns.Delete(ctx, e.found.Resource, e.found.Object)
}
