package orphans

import (
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

// resources are the cluster's managed resources, whatever config they name.
type resources map[live.Key]live.Managed

// addResources reads the kinds' resources into the report.
func (r *Report) addResources(ctx context.Context, kinds []live.Kind) error {
	for _, kind := range kinds {
		if err := r.readResources(ctx, kind, r.resources); err != nil {
			return err
		}
	}
	return nil
}

// readResources reads all namespaces if it may, since a resource in any can take an object over.
func (r *Report) readResources(ctx context.Context, kind live.Kind, into resources) error {
	cluster, namespace := r.options.Cluster, r.options.Namespace
	all, err := cluster.Objects(ctx, kind, "", nil)
	if live.IsForbidden(err) && namespace != "" {
		r.skipf("resources outside namespace %s, which you may not list: one may be observing an object, or about to take it over", namespace)
		all, err = cluster.Objects(ctx, kind, namespace, nil)
	}
	if err != nil {
		return err
	}
	for _, o := range all {
		if mg, ok := o.(live.Managed); ok {
			into[live.KeyOf(o)] = mg
		}
	}
	return nil
}

// A claim is a mark that a resource of a kind owns, or the ID of an object that it points to.
type claim struct {
	kind live.Kind
	mark owner.Mark
	id   string
}

type claims struct{ sets.Set[claim] }

// claims errs on the side of the resource: it asks neither whether a take-over is allowed, nor
// which account the resource's config leads to.
func (all resources) claims(ownerID string) claims {
	c := claims{sets.New[claim]()}
	for key, mg := range all {
		own := owner.NewClaim(mg, ownerID, true)
		recorded := mg.GetAnnotations()[v1alpha1.AnnotationOwnerID]
		// Until a take-over is complete, the annotation has the former ownerID.
		if recorded == "" || recorded == ownerID || own.TakeOver != "" {
			c.Insert(claim{kind: key.Kind, mark: own.Mark})
		}
		if own.TakeOver != "" {
			c.Insert(claim{kind: key.Kind, mark: own.TakeOver})
		}
		if id := observedID(mg); id != "" {
			c.Insert(claim{kind: key.Kind, id: id})
		}
	}
	return c
}

// observedID returns the ID of the object that a resource shows, which may have another's mark.
func observedID(mg live.Managed) string {
	if profile, ok := mg.(*eksv1alpha1.FargateProfile); ok {
		return profile.Status.AtProvider.FargateProfileArn
	}
	if live.KeyOf(mg).Kind == live.SearchCluster {
		return mg.GetNamespace() + "/" + meta.GetExternalName(mg)
	}
	return meta.GetExternalName(mg)
}

// cover reports whether an object has a resource.
func (c claims) cover(o *Orphan) bool {
	owned := slices.ContainsFunc(o.marks, func(m owner.Mark) bool { return c.Has(claim{kind: o.kind, mark: m}) })
	return owned || c.Has(claim{kind: o.kind, id: o.ID})
}
