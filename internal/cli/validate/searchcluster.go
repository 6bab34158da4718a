package validate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/lib/quantity"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

const fieldPools = forProvider + ".nodePools"

func objectName(mg *searchv1alpha1.SearchCluster) string {
	return locate.Name(operator.For(mg.Spec.ForProvider.Operator), mg)
}

// planCreate plans the operator's object, for the newest version of its API.
func planCreate(mg *searchv1alpha1.SearchCluster, trusted bool) operator.Plan {
	request := operator.Request{Spec: mg.Spec.ForProvider, Mark: trustedClaim(mg).Mark, Trusted: trusted, Protected: policy.Protected(mg)}
	return request.Create(operator.For(mg.Spec.ForProvider.Operator).Traits().Resources[0], mg.Namespace, objectName(mg))
}

func (r *report) checkSearchCluster(mg *searchv1alpha1.SearchCluster) {
	p := mg.Spec.ForProvider
	r.check(forProvider+".sharedSecrets", operator.CheckSharedKeys("this cluster", p.SharedSecrets))
	if policy.ReadOnly(mg) {
		return
	}
	for i, pool := range p.NodePools {
		r.checkRequests(tree.Item(fieldPools, i)+".resources.requests", pool.Resources)
	}
	plan := planCreate(mg, true)
	if plan.Blocked != nil {
		r.checkNamed(clusterFieldIn(plan.Blocked.Error(), p.NodePools), plan.Blocked)
		return
	}
	view, err := operator.For(p.Operator).Read(plan.Object)
	if r.check(forProvider, err) {
		r.warnAll(forProvider, view.Warnings)
		r.warnAll(fieldPools, view.PoolWarnings())
	}
}

// clusterFieldIn returns the field that one of package operator's messages is about.
func clusterFieldIn(message string, pools []searchv1alpha1.NodePool) string {
	for i, pool := range pools {
		if strings.Contains(message, fmt.Sprintf("pool %q", pool.Name)) || strings.Contains(message, "["+pool.Name+"]") {
			return tree.Item(fieldPools, i)
		}
	}
	switch {
	case strings.Contains(message, "version"):
		return forProvider + ".version"
	case strings.Contains(message, "pool"), strings.Contains(message, "node"):
		return fieldPools
	default:
		return forProvider
	}
}

func (r *report) checkRequests(field string, resources *searchv1alpha1.Resources) {
	if resources == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(resources.Requests)) {
		request, limit := resources.Requests[name], resources.Limits[name]
		if order, valid := quantity.Compare(string(request), string(limit)); valid && order > 0 {
			r.warnf(tree.Field(field, name), "%s is above the limit of %s, so Kubernetes will refuse the pods; lower it, or raise the limit", request, limit)
		}
	}
}

func (c *comparison) compareSearchCluster(mg *searchv1alpha1.SearchCluster) {
	p := mg.Spec.ForProvider
	what := fmt.Sprintf("%s %s/%s", operator.For(p.Operator).Traits().Kind, mg.Namespace, objectName(mg))
	c.claimExternal(mg, annotationAt+meta.AnnotationKeyExternalName, c.clusterOf(mg)+" "+string(p.Operator), what)

	cfg := c.ownConfig(mg, config.Kubernetes)
	needsNoTrust := p.Overrides == nil || policy.ReadOnly(mg)
	if cfg == nil || cfg.Trusted || needsNoTrust {
		return
	}
	// Spec reports what is refused in any namespace.
	if planCreate(mg, true).Blocked == nil {
		c.checkNamed(forProvider, planCreate(mg, false).Blocked)
	}
}
