package integration

import (
	"fmt"
	"testing"

	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestPlanOfASearchCluster(t *testing.T) {
	e := newSearch(t)
	e.start()
	e.Plant("planted-setting")
	e.Tenant(e.Namespace)
	asTenant := "--as=tenant-of-" + e.Namespace
	manifest := func(version, pools string) string {
		return fmt.Sprintf(`
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: SearchCluster
metadata: {namespace: $NS, name: logs, labels: {%s: $NS}}
spec:
  providerConfigRef: {kind: ClusterProviderConfig, name: $NS}
  forProvider: {operator: ECK, version: %s, nodePools: [%s]}`, harness.Label, version, pools)
	}
	c := &searchCluster{ObjectMeta: e.Meta("logs")}

	first := manifest("9.1.0", `{name: hot, count: 3, storage: {size: 10Gi}}, {name: cold, count: 2, roles: [data]}`)
	e.CheckPlan(e.PlanOf("logs", first), "Create", "3 nodes in pool hot, 2 nodes in pool cold")
	e.Must(e.Apply(first))
	e.AwaitSettled(c)

	const pools = `{name: hot, count: 4, storage: {size: 20Gi}, config: {ldap.bind_password: planted-setting}}`
	second := manifest("9.2.0", pools)
	effects := []string{"Pool cold is removed, with its 2 nodes", "from 9.1.0 to 9.2.0", "Pool hot gains 1 node", "grow from 10Gi to 20Gi", "a change of config"}
	generation := e.object(eck, "logs").GetGeneration()
	read := e.PlanOf("logs", second)
	e.CheckPlan(read, "Update", effects...)
	e.Check(harness.Diff("what an administrator cannot know", 0, len(read.Unknown)))
	e.CheckPlan(e.PlanOf("logs", second, asTenant), "Update", append(effects, "you may not read elasticsearches")...)
	e.Check(harness.Diff("the object's generation after the plans", generation, e.object(eck, "logs").GetGeneration()))
	e.Must(e.Apply(second))
	e.awaitFields(eck, map[string]string{
		"spec.version": "9.2.0", "spec.nodeSets[0].count": "4", "spec.nodeSets[1]": "",
		"spec.nodeSets[0].volumeClaimTemplates[0].spec.resources.requests.storage": "20Gi",
	})
	e.AwaitSettled(c)

	downgrade := manifest("9.1.0", pools)
	e.CheckPlan(e.PlanOf("logs", downgrade), "Refused", "cannot fall from 9.2.0")
	e.Must(e.Apply(downgrade))
	e.Await(c, harness.Invalid("cannot fall from 9.2.0"))
	e.CheckPlan(e.PlanOf("logs", second), "None")

	other := `{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}`
	e.CheckPlan(e.PlanOf("logs", other, "-n", e.Namespace, "--prune", "-l", harness.Label+"="+e.Namespace, asTenant), "Delete", "with its 4 nodes", "Its volumes stay")
}
