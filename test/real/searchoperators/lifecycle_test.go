//go:build real

package searchoperators_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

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
