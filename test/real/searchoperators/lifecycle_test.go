//go:build real

package searchoperators_test

import (
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// reader is an Association that may read its namespace's indices.
const reader = `{targetRef: {name: logs}, credential: {type: User, indices: [{patterns: ["$NS.*"], privileges: [read]}]}}`

func TestLifecycle(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		operator     *operator
		older, newer string
		// leftovers are what the operator makes with no owner, and never deletes.
		leftovers []string
	}{
		"ECK":        {eck, "9.1.0", "9.2.0", nil},
		"OpenSearch": {openSearch, "3.1.0", "3.2.0", []string{"Secret logs-dashboards-password"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, tc.operator)
			c := f.newCluster(tc.older)
			c.Spec.ForProvider.NodePools[0].Storage = &v1alpha1.Storage{Size: "10Gi"}
			var a *v1alpha1.Association
			var secret map[string]string

			f.step("create", func() { f.runCluster(c) })
			f.step("associate", func() {
				a = f.associate("reader", reader)
				secret = f.awaitEstablished(a)
				f.checkReadsOnlyItsIndices(secret)
			})
			f.step("scale up", func() { f.scale(c, 4) })
			f.step("scale down", func() {
				f.scale(c, 3)
				f.Check(harness.Diff("the node was drained", true, f.server().wasDrained(f.nodeName(3))))
			})
			f.step("grow", func() { f.grow(c, "20Gi") })
			f.step("upgrade", func() {
				f.Edit(c, func() { c.Spec.ForProvider.Version = tc.newer })
				f.awaitRunning(c)
				// Only the version changes in the Secret.
				secret["version"] = tc.newer
				f.AwaitSecret(a.SecretName(), secret)
				f.checkReadsOnlyItsIndices(secret)
			})
			f.step("rest", func() { f.checkRest(c.Name, a.Name) })
			f.step("delete", func() {
				f.Delete(c)
				f.Delete(a)
				f.AwaitGone(a)
				f.Check(harness.Diff("what is left on the server", nil, f.server().Left()))
				f.AwaitGone(c)
				f.AwaitGone(f.object())
				f.Eventually(func() string {
					return harness.Diff("what is left in the namespace", tc.leftovers, slices.Sorted(maps.Keys(f.resourceVersions())))
				})
				f.awaitClaims(3, "20Gi")
			})
		})
	}
}

func TestECKPoolWithoutStorageCanGrow(t *testing.T) {
	f := newFixture(t, eck)
	c := f.runCluster(f.newCluster("9.1.0"))
	f.awaitClaims(3, "1Gi")
	f.grow(c, "5Gi")
}

func (f *fixture) step(name string, do func()) {
	f.Helper()
	started := time.Now()
	do()
	f.Logf("%s: %s", name, time.Since(started).Round(time.Second))
}

func (f *fixture) checkReadsOnlyItsIndices(secret map[string]string) {
	f.Helper()
	f.Check(harness.Diff("a search in its index", "200 OK", f.request(secret, http.MethodPost, "/"+f.Namespace+".logs/_search")))
	f.Check(harness.Diff("a search in another", "403 Forbidden", f.request(secret, http.MethodPost, "/other/_search")))
}

func (f *fixture) scale(c *v1alpha1.SearchCluster, count int32) {
	f.Helper()
	f.Edit(c, func() { c.Spec.ForProvider.NodePools[0].Count = count })
	f.awaitRunning(c)
}

// grow waits for the claims, and for the StatefulSet that the operator makes anew with the new size.
func (f *fixture) grow(c *v1alpha1.SearchCluster, size v1alpha1.Quantity) {
	f.Helper()
	f.Edit(c, func() { c.Spec.ForProvider.NodePools[0].Storage = &v1alpha1.Storage{Size: size} })
	f.awaitClaims(c.Spec.ForProvider.NodePools[0].Count, string(size))
	set := &appsv1.StatefulSet{ObjectMeta: f.Meta(clusterName + f.operator.poolInfix + poolName)}
	f.Eventually(func() string {
		if err := f.Reload(set); err != nil {
			return err.Error()
		}
		return harness.Diff("the size of new claims", string(size), set.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests.Storage().String())
	})
	f.awaitRunning(c)
}

// awaitClaims waits until each of the first nodes has a claim of a size, which is not being deleted.
func (f *fixture) awaitClaims(nodes int32, size string) {
	f.Helper()
	for i := range nodes {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: f.Meta(f.operator.claimPrefix + f.nodeName(i))}
		f.Eventually(func() string {
			if err := f.Reload(claim); err != nil {
				return err.Error()
			}
			return harness.Diff("the size of "+claim.Name, size, claim.Status.Capacity.Storage().String())
		})
		f.Check(harness.Diff("the deletion of "+claim.Name, nil, claim.DeletionTimestamp))
	}
}
