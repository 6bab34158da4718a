package integration

import (
	"fmt"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/test/harness"
)

const (
	httpRenewal      = "spec.security.tls.http.rotateDaysBeforeExpiry"
	transportRenewal = "spec.security.tls.transport.rotateDaysBeforeExpiry"
	hotReload        = "spec.security.tls.http.enableHotReload"
	oneYear          = 365 * 24 * time.Hour
)

// earlierObject creates the object logs as an earlier release would have left it.
func (e *search) earlierObject(d operatorCase, spec string) {
	e.Helper()
	e.Must(e.Apply(fmt.Sprintf(`
apiVersion: %s
kind: %s
metadata:
  name: logs
  namespace: $NS
  annotations: {appstack.crossplane.io/owner: test/$NS/logs, search.appstack.crossplane.io/created: "true"}
spec: %s`, d.apiVersion, d.kind, spec)))
}

func earlierOpenSearch(version string, nodes int) string {
	return fmt.Sprintf(`{general: {serviceName: logs, version: %s}, confMgmt: {smartScaler: true},
  security: {tls: {http: {generate: true}, transport: {generate: true, perNode: true}}},
  nodePools: [{component: hot, replicas: %d, diskSize: 10Gi, roles: [cluster_manager, data, ingest]}]}`, version, nodes)
}

// awaitWarnings waits for one warning for each part of a text.
func (e *search) awaitWarnings(c *searchCluster, want ...string) {
	e.Helper()
	e.Eventually(func() string {
		e.Must(e.Reload(c))
		got := c.Warnings()
		for i := range min(len(got), len(want)) {
			if strings.Contains(got[i], want[i]) {
				got[i] = want[i]
			}
		}
		return harness.Diff("warnings", want, got)
	})
}

// outlive lets a year pass for the cluster logs, and checks that it then still takes an edit.
func (e *search) outlive(c *searchCluster) {
	e.Helper()
	e.operators.Age(e.Namespace, "logs", oneYear)
	e.Edit(c, func() { c.Spec.ForProvider.NodePools[0].Count = 4 })
	e.awaitFields(openSearch, map[string]string{"status.availableNodes": "4", "status.health": "green"})
}

func statusWrites(running *harness.Provider, resource string) int {
	n := 0
	for _, write := range running.Writes() {
		if strings.HasSuffix(write, "/"+resource+"/status") {
			n++
		}
	}
	return n
}

func TestOpenSearchOutlivesItsFirstCertificates(t *testing.T) {
	e := newSearch(t)
	e.start()
	c, _ := e.logs(openSearch)
	e.awaitWarnings(c)
	e.outlive(c)

	e.patch(c, forProvider("overrides: {security: {tls: {transport: {rotateDaysBeforeExpiry: -1}}}}"))
	e.awaitFields(openSearch, map[string]string{transportRenewal: "-1"})
	e.awaitWarnings(c, "the transport certificates are not renewed")
	// The operator may still be at work on the earlier spec, and renew the certificates once more.
	e.Eventually(func() string {
		e.operators.Age(e.Namespace, "logs", oneYear)
		e.Must(e.Reload(c))
		return harness.Diff("available nodes", 0, c.Status.AtProvider.AvailableNodes)
	})
	e.Await(c, harness.Not(ready, xpv2.ReasonUnavailable, "0 of 4 nodes"))
}

func TestEarlierOpenSearchGetsRenewal(t *testing.T) {
	e := newSearch(t)
	e.earlierObject(openSearch, earlierOpenSearch("3.2.0", 3))
	e.start()
	c, _ := e.logs(openSearch)
	e.awaitFields(openSearch, map[string]string{httpRenewal: "30", transportRenewal: "30", hotReload: ""})
	e.awaitWarnings(c, "enableHotReload")

	e.Step(306*24*time.Hour, c)
	e.awaitFields(openSearch, map[string]string{hotReload: "true"})
	e.awaitWarnings(c)
	e.outlive(c)
}

func TestOpenSearchWithOneManager(t *testing.T) {
	e := newSearch(t)
	e.earlierObject(openSearch, earlierOpenSearch("3.2.0", 1))
	e.start()
	lone := strings.Replace(openSearch.spec, "count: 3", "count: 1", 1)
	e.Await(e.cluster("new", lone), harness.Invalid("one manager", "to three nodes"))
	e.Check(harness.Diff("the operator's object", "", e.object(openSearch, "new").GetUID()))

	c := e.cluster("logs", lone)
	e.awaitFields(openSearch, map[string]string{httpRenewal: "30"})
	e.awaitWarnings(c, "enableHotReload", "one manager")
	e.Await(c, harness.Not(ready, "", "0 of 1 nodes"))
}

func TestOpenSearchVersionThatNeverRan(t *testing.T) {
	e := newSearch(t)
	e.start()
	release := e.operators.Hold(e.Namespace, "logs")
	c := e.cluster("logs", strings.Replace(openSearch.spec, "3.2.0", "3.99.0", 1), connected)
	e.awaitFields(openSearch, map[string]string{"status.version": "3.99.0"})
	e.patch(c, forProvider("version: 3.2.0, allowDowngrade: true"))
	e.Await(c, harness.Invalid("even with allowDowngrade", `delete OpenSearchCluster "logs"`))

	e.Delete(e.object(openSearch, "logs"))
	e.awaitFields(openSearch, map[string]string{"status.version": "3.2.0"})
	release()
	e.AwaitSettled(c)
	e.Check(harness.Diff("version", "3.2.0", c.Status.AtProvider.Version))
}

func TestOpenSearchThatWasDowngradedEarlier(t *testing.T) {
	e := newSearch(t)
	release := e.operators.Hold(e.Namespace, "logs")
	e.earlierObject(openSearch, earlierOpenSearch("3.99.0", 3))
	e.awaitFields(openSearch, map[string]string{"status.version": "3.99.0"})
	e.patch(e.object(openSearch, "logs"), "{spec: {general: {version: 3.2.0}}}")
	release()
	e.awaitFields(openSearch, map[string]string{"status.initialized": "true"})
	e.start()
	c := e.cluster("logs", openSearch.spec)
	e.Await(c, harness.Not(ready, "", "has recorded version 3.99.0"), harness.Invalid("has recorded version 3.99.0"))
	e.Check(harness.Diff("version", "3.2.0", c.Status.AtProvider.Version))
}

func TestStuckUpgradeIsShown(t *testing.T) {
	type want struct {
		operatorCase
		edit, says string
	}
	each(t, map[string]want{
		"ECK":        {eck, "version: 9.2.0", "upgrading from 9.1.0 to 9.2.0; ECK's phase is ApplyingChanges; the operator reports: Nodes upgrade in progress"},
		"OpenSearch": {openSearch, "version: 3.3.0", `upgrading from 3.2.0 to 3.3.0; the operator reports: pool "hot": preparing for pod delete`},
		"OpenShift":  {openShift, "overrides: {nodeSpec: {nodeSelector: {disk: ssd}}}", "the nodes are being restarted"},
	}, func(e *search, tc want) {
		e.start()
		c, _ := e.logs(tc.operatorCase)
		before := c.Status.AtProvider.Version
		release := e.operators.Stall(e.Namespace, "logs")
		e.patch(c, forProvider(tc.edit))
		e.Await(c, harness.Not(ready, xpv2.ReasonUnavailable, tc.says))
		e.Check(harness.Diff("version", before, c.Status.AtProvider.Version))
		release()
		e.AwaitSettled(c)
	})
}

func TestECKPoolWithoutStorageGrows(t *testing.T) {
	const (
		plain = "{operator: ECK, version: 9.1.0, nodePools: [{name: hot, count: 3}]}"
		grown = "nodePools: [{name: hot, count: 3, storage: {size: 5Gi}}]"
	)
	e := newSearch(t)
	e.earlierObject(eck, "{version: 9.1.0, nodeSets: [{name: hot, count: 3}]}")
	e.start()
	earlier, fresh := e.cluster("logs", plain), e.cluster("fresh", plain)
	e.AwaitSettled(earlier, fresh)
	e.awaitWarnings(earlier, `pool "hot" cannot grow`)
	e.awaitWarnings(fresh)

	e.patch(earlier, forProvider(grown))
	e.patch(fresh, forProvider(grown))
	e.Await(earlier, harness.Invalid("began without storage", "add a pool under a new name"), harness.Ready())
	e.AwaitSettled(fresh)
}

func TestMilliBytesAreRefused(t *testing.T) {
	each(t, operatorCases, func(e *search, d operatorCase) {
		e.start()
		c := e.cluster("logs", strings.Replace(d.spec, "count: 3", "count: 3, resources: {limits: {memory: 2048m}}", 1))
		e.Await(c, harness.Invalid("write 2048Mi"))
		e.Check(harness.Diff("the operator's object", "", e.object(d, "logs").GetUID()))
	})
}

func TestOpenShiftPoolWithoutDataIsRemoved(t *testing.T) {
	e := newSearch(t)
	e.start()
	c := e.cluster("logs", "{operator: OpenShift, nodePools: [{name: all, count: 3}, {name: front, count: 2, roles: [client]}]}")
	e.AwaitSettled(c)
	e.Edit(c, func() { c.Spec.ForProvider.NodePools[1].Count = 1 })
	e.Await(c, harness.Invalid(`never scales pool "front"`), harness.Ready())

	e.Edit(c, func() { c.Spec.ForProvider.NodePools = c.Spec.ForProvider.NodePools[:1] })
	e.awaitFields(openShift, map[string]string{"spec.nodes[1]": ""})
	e.AwaitSettled(c)
	sets := &appsv1.StatefulSetList{}
	e.Must(e.Client.List(e.Context(), sets, client.InNamespace(e.Namespace)))
	e.Check(harness.Diff("StatefulSets", 0, len(sets.Items)))
}

func TestOpenShiftDataNodesGoOneAtATime(t *testing.T) {
	e := newSearch(t)
	running := e.start()
	c, _ := e.logs(openShift)
	before := statusWrites(running, "searchclusters/logs")
	release := e.operators.Stall(e.Namespace, "logs")
	e.Edit(c, func() { c.Spec.ForProvider.NodePools[0].Count = 1 })
	e.awaitFields(openShift, map[string]string{"status.cluster.status": "yellow", "spec.nodes[0].nodeCount": "2", "spec.redundancyPolicy": "SingleRedundancy"})
	e.Await(c, harness.Waiting("green health"), harness.Not(ready, "", "nodes are being removed"), harness.Not(upToDate, ""))

	release()
	e.awaitFields(openShift, map[string]string{"status.cluster.status": "green", "status.cluster.numDataNodes": "1", "spec.redundancyPolicy": "ZeroRedundancy"})
	e.AwaitSettled(c)
	if writes := statusWrites(running, "searchclusters/logs") - before; writes > 15 {
		e.Errorf("removing two nodes took %d writes of the status", writes)
	}
}

// An index has no replica, so the operator refuses the removal and its condition flaps.
func TestRefusedRemovalGivesASteadyStatus(t *testing.T) {
	e := newSearch(t)
	running := e.start()
	c, _ := e.logs(openShift, func(c *searchCluster) { c.Spec.ForProvider.Redundancy = "Zero" })
	e.Edit(c, func() { c.Spec.ForProvider.NodePools[0].Count = 2 })
	e.Await(c, harness.Invalid("no replicas", "set redundancy to Single"), harness.Ready())

	e.Edit(c, func() { c.Spec.ManagementPolicies = policies("Observe") })
	e.Await(c, harness.Invalid("no replicas"))
	e.patch(e.object(openShift, "logs"), "{spec: {nodes: [{genUUID: 7f5d1618, nodeCount: 2, roles: [master, client, data], storage: {size: 10Gi}}]}}")
	e.Await(c, harness.Not(ready, "", "every index has a replica"))
	e.checkNoWrites(running, "logs")
}
