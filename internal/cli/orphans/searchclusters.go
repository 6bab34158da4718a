package orphans

import (
	"cmp"
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

func (r *Report) listSearch(ctx context.Context) ([]*Orphan, error) {
	kubernetes, err := r.kubernetes(ctx)
	if err != nil {
		return nil, err
	}
	clusters, err := r.listSearchClusters(ctx, kubernetes)
	if err != nil {
		return nil, err
	}
	var all []*Orphan
	if r.wants(live.SearchCluster) {
		r.searchedf("the search operators' objects in %s", kubernetes.Account)
		r.skipf("volumes that deleted search clusters have left, since they have no mark")
		for _, c := range clusters {
			all = append(all, newOrphan(live.SearchCluster, c.title(), c.Object.GetName(), kubernetes.Account, c, operator.MarkOf(c.Object)))
		}
	}
	if !r.wants(live.Association) {
		return all, nil
	}
	r.skipf("credentials on search servers that no SearchCluster of this ownerID has made or adopted")
	for _, c := range clusters {
		credentials, err := r.listCredentials(ctx, c)
		if err != nil {
			// The other clusters can still be searched.
			r.Failures = append(r.Failures, errors.WithMessagef(err, "cannot search for credentials on %s", c.title()))
		}
		all = append(all, credentials...)
	}
	return all, nil
}

// listSearchClusters returns the operators' objects that carry the ownerID, with a resource or not.
func (r *Report) listSearchClusters(ctx context.Context, kubernetes *kube.Cluster) ([]*searchCluster, error) {
	var all []*searchCluster
	for _, name := range []searchv1alpha1.Operator{searchv1alpha1.OperatorECK, searchv1alpha1.OperatorOpenSearch, searchv1alpha1.OperatorOpenShift} {
		op := operator.For(name)
		// The OpenSearch operator copies an object from its former API group to the present one.
		seen := sets.New[string]()
		for _, resource := range op.Traits().Resources {
			objects, err := locate.In(kubernetes, r.options.Namespace).Select(ctx, resource, operator.OwnerLabel)
			if err != nil && !errors.Is(err, kube.ErrNotServed) {
				return nil, err
			}
			for _, o := range objects {
				found := &locate.Cluster{Namespace: locate.In(kubernetes, o.GetNamespace()), Operator: op, Resource: resource, Object: &o}
				c := &searchCluster{Cluster: found, operatorName: name, report: r}
				if r.hasOwnerID(operator.MarkOf(&o)) && !seen.Has(c.title()) {
					seen.Insert(c.title())
					all = append(all, c)
				}
			}
		}
	}
	return all, nil
}

// A searchCluster is an operator's object.
type searchCluster struct {
	*locate.Cluster

	operatorName searchv1alpha1.Operator
	report       *Report
}

func (c *searchCluster) title() string { return c.Object.GetNamespace() + "/" + c.Object.GetName() }

func (c *searchCluster) exists(ctx context.Context) (bool, error) {
	o, err := c.GetUnwatched(ctx, c.Resource, c.Object.GetName())
	if o == nil {
		return false, err
	}
	if o.GetUID() != c.Object.GetUID() || operator.MarkOf(o) != operator.MarkOf(c.Object) {
		return true, errChanged
	}
	c.Object = o
	return true, nil
}

// delete keeps the volumes, as a SearchCluster does by default.
func (c *searchCluster) delete(ctx context.Context) error {
	if err := c.checkUnused(ctx); err != nil {
		return err
	}
	if err := c.RetainVolumes(ctx); err != nil {
		return err
	}
	return c.Delete(ctx, c.Resource, c.Object)
}

// checkUnused refuses to delete a cluster on which an Association has a credential.
func (c *searchCluster) checkUnused(ctx context.Context) error {
	consumers := resources{}
	if err := c.report.readResources(ctx, live.Association, consumers); err != nil {
		return err
	}
	_, _, formerResource := operator.MarkOf(c.Object).Split()
	for key, mg := range consumers {
		a, ok := mg.(*searchv1alpha1.Association)
		if !ok || a.Spec.ForProvider.TargetRef == nil || a.Status.AtProvider.ID == "" {
			continue
		}
		ref := a.Spec.ForProvider.TargetRef
		viaResource := ref.Kind == searchv1alpha1.TargetSearchCluster && ref.Name == formerResource
		direct := ref.Kind == searchv1alpha1.TargetElasticsearch && ref.Name == c.Object.GetName()
		if cmp.Or(ref.Namespace, a.Namespace) == c.Object.GetNamespace() && (viaResource || direct) {
			return errors.Errorf("%s has a credential on it; delete that first", key)
		}
	}
	return nil
}

func (c *searchCluster) describe(_ context.Context, d *draft) error {
	if meta.WasDeleted(c.Object) {
		return errors.New("it is being deleted")
	}
	view, err := c.Operator.Read(c.Object)
	if err != nil {
		return err
	}
	mg := &searchv1alpha1.SearchCluster{}
	meta.SetExternalName(mg, c.Object.GetName())
	spec := &mg.Spec.ForProvider
	spec.Operator = c.operatorName
	spec.URL = operator.OwnersURL(c.Object)
	if c.operatorName != searchv1alpha1.OperatorOpenShift {
		spec.Version = view.Version
	}
	for _, pool := range view.Pools {
		described := searchv1alpha1.NodePool{Name: pool.Name, Count: pool.Count, Roles: slices.Clone(pool.Roles)}
		if pool.Size != "" {
			described.Storage = &searchv1alpha1.Storage{Size: searchv1alpha1.Quantity(pool.Size), ClassName: pool.Class}
		}
		spec.NodePools = append(spec.NodePools, described)
	}
	d.resource = mg
	d.observeOnly("Its grants are lost. Its resources, config and overrides are not printed, since they may hold secrets. Without them the provider would remove them.")
	return nil
}
