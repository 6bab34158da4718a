package target

import (
	"cmp"
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/grant"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// searchClusterResolver resolves a SearchCluster. The Association uses that resource's provider config.
type searchClusterResolver struct{ refAccount }

func (searchClusterResolver) Links(env *lifecycle.Env, a *v1alpha1.Association) access.Target {
	key := Key(a)
	sc := &v1alpha1.SearchCluster{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	sc.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.SearchClusterKind))
	moreLinks := func(ctx context.Context) ([]access.Link, error) {
		if key.Namespace == a.Namespace {
			return nil, nil
		}
		grants, exists, err := readGrants(ctx, env, sc.DeepCopy())
		if err != nil {
			return nil, err
		}
		if !exists && grant.MayRestOnOne(a) {
			// The owner has withdrawn nothing. The credential ends as any does whose target is gone.
			return nil, nil
		}
		return grant.Links(a, searchClusters(), key, grants), nil
	}
	return access.Target{Object: sc, Links: []access.Link{{Verb: access.Use, Resource: searchClusters(), Key: key}}, MoreLinks: moreLinks}
}

func searchClusters() schema.GroupResource {
	return v1alpha1.GroupVersion.WithResource("searchclusters").GroupResource()
}

// readGrants also watches the SearchCluster, so that an edit of its grants is reviewed at once.
func readGrants(ctx context.Context, env *lifecycle.Env, sc *v1alpha1.SearchCluster) (grants []v1alpha1.Grant, exists bool, err error) {
	key := client.ObjectKeyFromObject(sc)
	err = env.Hub.Object(ctx, sc, key)
	if err == nil {
		err = env.Cache.Get(ctx, key, sc)
	}
	if kerrors.IsNotFound(err) || apimeta.IsNoMatchError(err) {
		return nil, false, nil
	}
	return sc.Spec.ForProvider.Grants, true, errors.Wrapf(err, "cannot get SearchCluster %s", key)
}

func (searchClusterResolver) Resolve(ctx context.Context, r Request) (*Target, error) {
	sc, exists := r.Config.Target.(*v1alpha1.SearchCluster)
	if !exists && r.Association.Status.AtProvider.ID != "" && r.Env.Uninstaller.Uninstalled(ctx, v1alpha1.GroupVersion.WithKind(v1alpha1.SearchClusterKind)) {
		// The cluster still runs, so the credential is not to be revoked.
		return nil, fault.Waitingf("waiting for the kind %s to be installed again", v1alpha1.SearchClusterKind)
	}
	if !exists {
		return nil, r.searchClusterNotFound()
	}
	if !r.rightsAreReviewed() {
		return nil, fault.Waitingf("waiting for the grants of %s %s to be reviewed", v1alpha1.SearchClusterKind, r.key())
	}
	c, err := r.clusterOf(ctx, sc)
	if err != nil {
		return nil, err
	}
	t, err := c.target(ctx, r, sc.Spec.ForProvider.SharedSecrets)
	if err != nil {
		return nil, err
	}
	if meta.WasDeleted(sc) && r.Association.Status.AtProvider.ID == "" {
		return nil, fault.Queuedf("waiting for %s to be made again, since it is being deleted", c.Title)
	}
	return t, nil
}

func (searchClusterResolver) Admin(ctx context.Context, r Request) (*Server, error) {
	var c *Cluster
	var err error
	if sc, exists := r.Config.Target.(*v1alpha1.SearchCluster); exists {
		c, err = r.clusterOf(ctx, sc)
	} else {
		c, err = r.orphanedCluster(ctx)
	}
	if err != nil {
		return nil, err
	}
	return c.admin(ctx, r.Clients)
}

// clusterOf returns the cluster that a SearchCluster manages.
func (r Request) clusterOf(ctx context.Context, sc *v1alpha1.SearchCluster) (*Cluster, error) {
	key := r.key()
	title := v1alpha1.SearchClusterKind + " " + key.String()
	kubernetes, err := r.Config.Cluster(ctx, r.Env.Clusters)
	if err != nil {
		return nil, err
	}
	if err := owner.CheckAccount(sc, kubernetes.Account); err != nil {
		return nil, fault.Queuedf("waiting for %s, whose config now leads to another Kubernetes cluster", title)
	}

	op := operator.For(sc.Spec.ForProvider.Operator)
	claim := r.Config.TargetClaim()
	found, err := locate.Find(ctx, locate.In(kubernetes, key.Namespace), op, locate.Name(op, sc), claim)
	if err != nil {
		return nil, err
	}
	if found.Object != nil {
		switch mark := operator.MarkOf(found.Object); {
		case operator.Admit(claim, found.Object) != nil:
			found.Object = nil
		case claim.Foreign(mark):
			return nil, fault.Invalidf("%s only observes a cluster that another resource owns; point to that resource instead", title)
		}
	}

	c, err := readCluster(ctx, found, "the cluster of "+v1alpha1.SearchClusterKind, key)
	if err != nil {
		return nil, err
	}
	c.Title = title
	c.ownersURL = sc.Spec.ForProvider.URL
	return c, nil
}

// orphanedCluster finds the cluster that a deleted SearchCluster has left behind. If the config
// is no longer usable, the cluster counts as gone, because nothing else says where it is.
func (r Request) orphanedCluster(ctx context.Context) (*Cluster, error) {
	key := r.key()
	kubernetes, err := r.Config.Cluster(ctx, r.Env.Clusters)
	if fault.Is(err, fault.Invalid) {
		return nil, notFound(v1alpha1.SearchClusterKind, key)
	}
	if err != nil {
		return nil, err
	}

	claim := owner.Claim{Mark: owner.NewMark(r.Config.OwnerID, key.Namespace, key.Name)}
	for _, name := range []v1alpha1.Operator{v1alpha1.OperatorECK, v1alpha1.OperatorOpenSearch, v1alpha1.OperatorOpenShift} {
		op := operator.For(name)
		switch found, err := locate.Find(ctx, locate.In(kubernetes, key.Namespace), op, op.Traits().ObjectName(key.Name), claim); {
		case fault.Is(err, fault.Invalid):
			// The config may not read this operator's objects, so try the next.
		case err != nil:
			return nil, err
		case found.Object != nil && claim.Owns(operator.MarkOf(found.Object)):
			c, err := readCluster(ctx, found, found.Object.GetKind(), key)
			if err != nil {
				return nil, err
			}
			c.ownersURL = operator.OwnersURL(found.Object)
			return c, nil
		}
	}
	return nil, notFound(v1alpha1.SearchClusterKind, key)
}

// sharedValues reads the keys that a SearchCluster shares, and no others.
func (r Request) sharedValues(ctx context.Context, title string, secrets []v1alpha1.SharedSecret) (map[string][]byte, error) {
	if err := operator.CheckSharedKeys(title, secrets); err != nil {
		return nil, err
	}
	ns := r.localNamespace()
	values := map[string][]byte{}
	for _, shared := range secrets {
		secret, err := ns.Secret(ctx, shared.Name)
		if secret == nil {
			return nil, cmp.Or(err, fault.Missing(fault.Queuedf("waiting for Secret %s/%s, which %s shares, to exist", ns.Name, shared.Name, title)))
		}
		for _, key := range shared.Keys {
			value, ok := secret.Data[key]
			if !ok {
				return nil, fault.Missing(fault.Queuedf("waiting for Secret %s/%s, which %s shares, to have the key %q", ns.Name, shared.Name, title, key))
			}
			values[key] = value
		}
	}
	return values, nil
}
