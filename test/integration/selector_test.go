package integration

import (
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestSelectorWithTwoMatches(t *testing.T) {
	t.Parallel()
	t.Run("Instances", func(t *testing.T) {
		e := newBTP(t)
		e.Start()
		labelled := func(i *instance) { i.Labels["role"] = "db" }
		selecting := func(b *binding) {
			b.Spec.ForProvider.ServiceInstanceRef = nil
			b.Spec.ForProvider.ServiceInstanceSelector = &xpv2.Selector{MatchLabels: map[string]string{"role": "db"}}
		}
		billing := e.instance("billing", labelled)
		orders := e.instance("orders", labelled)
		e.AwaitSettled(billing, orders)

		b := e.binding("app", selecting)
		e.Await(b, harness.Invalid(`"billing", "orders"`, "or set serviceInstanceRef"))
		e.Check(harness.Diff("the reference", nil, b.Spec.ForProvider.ServiceInstanceRef))
		e.checkCalls(0, createBinding)

		e.Edit(billing, func() { delete(billing.Labels, "role") })
		e.AwaitSettled(b)
		e.Check(harness.Diff("instance_name", "orders", string(e.secretOf(b).Data["instance_name"])))

		// A later second match stops only the bindings that have no instance yet.
		e.Edit(billing, func() { labelled(billing) })
		late := e.binding("late", selecting)
		e.Await(late, harness.Invalid(`"billing", "orders"`))
		e.Delete(late)
		e.AwaitGone(late)
		first := e.published(b)
		e.Annotate(b, v1alpha1.AnnotationRotate, "now")
		e.awaitRotation(b, first)
		e.Check(harness.Diff("instance_name", "orders", string(e.secretOf(b).Data["instance_name"])))
	})

	t.Run("SearchClusters", func(t *testing.T) {
		e := newSearch(t)
		e.start()
		audit := e.cluster("audit", eck.spec)
		e.logs(eck)

		a := e.associate("app", "targetSelector: {matchLabels: {test: $NS}}, credential: {"+ownIndices+"}")
		e.Await(a, harness.Invalid(`"audit", "logs"`, "or set targetRef"))

		e.Delete(audit)
		e.AwaitSettled(a)
		e.Check(harness.Diff("the target", "logs", a.Spec.ForProvider.TargetRef.Name))
	})

	t.Run("ClustersAndRoles", func(t *testing.T) {
		e := newEKS(t)
		otherRole := map[string]string{"arn": podRole + "-other"}
		wrongCluster := e.referent(upjet, "Cluster", "a", "wrong", active)
		wrongRole := e.referent(upjet, "Role", "a", "", otherRole)
		e.referent(upjet, "Cluster", "b", "demo", active)
		e.referent(upjet, "Role", "b", "", map[string]string{"arn": podRole})
		e.Start()

		always := e.selector()
		always.Policy = &xpv2.Policy{Resolve: new(xpv2.ResolvePolicyAlways)}
		p := e.profile("apps", clusterFrom(nil), roleFrom(nil), func(p *profile) {
			p.Spec.ForProvider.ClusterNameSelector = always
			p.Spec.ForProvider.PodExecutionRoleArnSelector = always
		})
		e.Await(p, harness.Invalid(wrongCluster.GetName(), "or set clusterName"))
		e.Delete(wrongCluster)
		e.Await(p, harness.Invalid(wrongRole.GetName(), "or set podExecutionRoleArn"))
		e.Delete(wrongRole)
		e.AwaitSettled(p)

		// The wrong ones return, and sort first.
		e.referent(upjet, "Cluster", "a", "wrong", active)
		e.referent(upjet, "Role", "a", "", otherRole)
		e.Annotate(p, meta.AnnotationKeyReconcileRequestedAt, "again")
		e.Eventually(func() string {
			e.Must(e.Reload(p))
			return harness.Diff("the handled request", "again", p.Status.LastHandledReconcileAt)
		})
		e.AwaitSettled(p)
		got := p.Spec.ForProvider
		e.Check(harness.Diff("the values", []string{"demo", podRole}, []string{got.ClusterName, string(got.PodExecutionRoleArn)}))
	})
}
