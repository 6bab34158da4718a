package integration

import (
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/needs"
)

func connected(c *searchCluster) {
	c.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: "connection"}
}

func (e *search) volumes() int {
	claims := &corev1.PersistentVolumeClaimList{}
	e.Must(e.Client.List(e.Context(), claims, client.InNamespace(e.Namespace)))
	n := 0
	for _, claim := range claims.Items {
		if claim.DeletionTimestamp == nil && len(claim.OwnerReferences) == 0 {
			n++
		}
	}
	return n
}

// The poll is an hour, so each change of Ready that the test sees came by watch.
func TestSearchClusterLifecycle(t *testing.T) {
	type want struct {
		operatorCase
		host, version, count string
	}
	each(t, map[string]want{
		"ECK":        {eck, "logs-es-http", "9.1.0", "spec.nodeSets[0].count"},
		"OpenSearch": {openSearch, "logs", "3.2.0", "spec.nodePools[0].replicas"},
		"OpenShift":  {openShift, "logs", "6.8.1", "spec.nodes[0].nodeCount"},
	}, func(e *search, tc want) {
		e.start()
		release := e.operators.Hold(e.Namespace, "logs")
		c := e.cluster("logs", tc.spec, connected)
		e.Await(c, harness.Not(ready, xpv2.ReasonCreating, "0 of 3 nodes"))
		release()
		e.AwaitSettled(c)
		url := "https://" + tc.host + "." + e.Namespace + ".svc:9200"
		e.Eventually(func() string {
			e.Must(e.Reload(c))
			return harness.Diff("status", searchv1alpha1.SearchClusterObservation{URL: url, Version: tc.version, Health: "green", AvailableNodes: 3, DesiredNodes: 3}, c.Status.AtProvider)
		})
		e.AwaitSecret("connection", map[string]string{"url": url, "version": tc.version, "ca.crt": e.operators.Server(e.Namespace, "logs").CA()})

		release = e.operators.Hold(e.Namespace, "logs")
		e.Await(c, harness.Not(ready, xpv2.ReasonUnavailable, "0 of 3 nodes"))
		release()
		e.AwaitSettled(c)

		e.Edit(c, func() { c.Spec.ForProvider.NodePools[0].Count = 2 })
		e.awaitFields(tc.operatorCase, map[string]string{tc.count: "2"})
		old := e.object(tc.operatorCase, "logs")
		e.Delete(old)
		e.Eventually(func() string {
			uid := e.object(tc.operatorCase, "logs").GetUID()
			return harness.Diff("made again", true, uid != "" && uid != old.GetUID())
		})
		e.AwaitSettled(c)

		e.Delete(c)
		e.AwaitGone(c)
		e.Check(harness.Diff("the operator's object", "", e.object(tc.operatorCase, "logs").GetUID()))
		e.Check(harness.Diff("volumes kept", true, e.volumes() > 0))
	})
}

// Each spec has every field, in spellings that the operator rewrites.
func TestOperatorsRewritesAreNotDrift(t *testing.T) {
	const pool = `name: hot, count: 3, storage: {size: 10240Mi, className: fast}, resources: {requests: {cpu: 1000m}, limits: {cpu: 2, memory: 2048Mi}}`
	const rest = `objectMetadata: {labels: {team: a}, annotations: {note: "é, \"x\""}}, sharedSecrets: [{name: extra, keys: [k]}], volumePolicy: Retain`
	each(t, map[string]string{
		"ECK": `{operator: ECK, version: 9.1.0, ` + rest + `, overrides: {auth: {disableElasticUser: false}, updateStrategy: {changeBudget: {maxSurge: 1}}}, nodePools: [
			{` + pool + `, roles: [cluster_manager, data], config: {node.attr.tier: hot, node.store.allow_mmap: false}, overrides: {podTemplate: {spec: {containers: [{name: elasticsearch, env: [{name: A, value: b}]}]}}}},
			{name: front, count: 0, roles: []}]}`,
		"OpenSearch": `{operator: OpenSearch, version: 3.2.0, ` + rest + `, overrides: {general: {drainDataNodes: false}, security: {tls: {http: {duration: 720h}}}}, nodePools: [
			{` + pool + `, roles: [master, data], config: {node: {attr.tier: hot}, http.compression: true}, overrides: {tolerations: [{key: search, operator: Exists}]}},
			{name: front, count: 1, roles: []}]}`,
		"OpenShift": `{operator: OpenShift, redundancy: Full, ` + rest + `, overrides: {nodeSpec: {nodeSelector: {disk: ssd}}}, nodePools: [
			{` + pool + `, roles: [master, data]}, {name: front, count: 1, roles: [client]}]}`,
	}, func(e *search, spec string) {
		needs.Data(e, "search/crds")
		running := e.start(harness.Poll(fastPoll))
		e.AwaitSettled(e.cluster("logs", strings.ReplaceAll(spec, "\t", " "), connected))
		e.checkNoWrites(running, "logs")
		for _, write := range running.Writes() {
			if strings.HasPrefix(write, "PUT") && strings.HasSuffix(write, "/logs") {
				e.Errorf("the operator's object was written again: %s", write)
			}
		}
	})
}

func TestOnlyOurFieldsAreKept(t *testing.T) {
	e := newSearch(t)
	e.start()
	c, _ := e.logs(eck, func(c *searchCluster) {
		decodeInto(e, `{overrides: {image: mirror/es}, objectMetadata: {labels: {team: a}}}`, &c.Spec.ForProvider)
	})
	e.patch(e.object(eck, "logs"), `{metadata: {labels: {theirs: x, team: b}}, spec: {revisionHistoryLimit: 5, nodeSets: [{name: theirs, count: 1}, {name: hot, count: 9, config: {a: b}}]}}`)
	e.awaitFields(eck, map[string]string{
		"metadata.labels.team": "a", "spec.nodeSets[1].count": "3", "spec.nodeSets[1].volumeClaimTemplates[0].spec.resources.requests.storage": "10Gi",
	})
	e.patch(c, forProvider("overrides: null, objectMetadata: null"))
	e.awaitFields(eck, map[string]string{
		"metadata.labels.team": "", "spec.image": "",
		"metadata.labels.theirs": "x", "spec.revisionHistoryLimit": "5", "spec.nodeSets[0].name": "theirs", "spec.nodeSets[1].config.a": "b",
	})
	e.AwaitSettled(c)
	e.Check(harness.Diff("desired nodes", 4, c.Status.AtProvider.DesiredNodes))
	e.Check(harness.Diff("ECK's annotation", true, e.object(eck, "logs").GetAnnotations()["elasticsearch.k8s.elastic.co/cluster-uuid"] != ""))
}

func TestRefusedEditsLeaveTheClusterAlone(t *testing.T) {
	e := newSearch(t)
	e.start()
	c, _ := e.logs(openSearch)
	generation := e.object(openSearch, "logs").GetGeneration()
	const hot = "{name: hot, count: 3, storage: {size: 10Gi}}"
	for _, tc := range [][2]string{
		{"version: 3.1.0", "cannot fall from 3.2.0 to 3.1.0"},
		{"version: 5.0.0", "go to the last 4.x first"},
		{"version: 3.2.0, nodePools: [" + hot + ", {name: more, count: 1, roles: [dta]}]", `the role "dta"`},
		{"nodePools: [{name: renamed, count: 3}]", "would go at once"},
		{"nodePools: [{name: more, count: 1, roles: [data]}]", "no node is a master"},
		{"nodePools: [" + hot + ", {name: " + strings.Repeat("x", 50) + ", count: 1}]", "room for 47 characters"},
	} {
		e.patch(c, forProvider(tc[0]))
		e.Await(c, harness.Invalid(tc[1]), harness.Ready(), harness.Not(upToDate, ""))
	}
	e.Check(harness.Diff("the object's generation", generation, e.object(openSearch, "logs").GetGeneration()))

	if _, found := needs.OptionalData(e, "search/crds"); found {
		e.patch(c, forProvider("nodePools: ["+hot+"], overrides: {general: {imag: x}}"))
		e.Await(c, harness.Invalid(`unknown field "spec.general.imag"`))
	}
}

func TestVolumePolicy(t *testing.T) {
	each(t, operatorCases, func(e *search, d operatorCase) {
		running := e.start()
		deleting := func(c *searchCluster) { c.Spec.ForProvider.VolumePolicy = searchv1alpha1.VolumesDelete }
		c, _ := e.logs(d, deleting)

		// The edit and the deletion arrive together.
		running.Stop()
		e.patch(c, forProvider("volumePolicy: Retain"))
		e.Delete(c)
		e.start()
		e.AwaitGone(c)
		kept := e.volumes()
		e.Check(harness.Diff("volumes kept", true, kept > 0))

		never := e.cluster("logs", strings.Replace(d.spec, "count: 3", "count: 0", 1), deleting)
		e.Await(never, harness.Invalid("no node is a master"))
		e.Delete(never)
		e.AwaitGone(never)
		e.Check(harness.Diff("volumes after a resource that never had them", kept, e.volumes()))

		c, _ = e.logs(d, deleting)
		e.Delete(c)
		e.AwaitGone(c)
		claims := &corev1.PersistentVolumeClaimList{}
		e.Eventually(func() string {
			e.Must(e.Client.List(e.Context(), claims, client.InNamespace(e.Namespace)))
			return harness.Diff("volumes", 0, len(claims.Items))
		})
	})
}

func TestVolumesGoByTheObjectsName(t *testing.T) {
	e := newSearch(t)
	e.start()
	old := e.cluster("old", openSearch.spec)
	c, _ := e.logs(openSearch, func(c *searchCluster) { c.Spec.ForProvider.VolumePolicy = searchv1alpha1.VolumesDelete })
	e.AwaitSettled(old)
	e.Delete(old)
	e.AwaitGone(old)
	e.Annotate(c, meta.AnnotationKeyExternalName, "old")
	e.Await(c, harness.Invalid("cannot be renamed"))
	e.Delete(c)
	e.AwaitGone(c)
	e.Must(e.Reload(&corev1.PersistentVolumeClaim{ObjectMeta: e.Meta("data-old-hot-0")}))
	e.AwaitGone(&corev1.PersistentVolumeClaim{ObjectMeta: e.Meta("data-logs-hot-0")})
}

func TestRepeatedlyUndoneChangeIsReported(t *testing.T) {
	e := newSearch(t)
	e.start()
	c, _ := e.logs(eck)
	for range 3 {
		e.patch(e.object(eck, "logs"), "{spec: {version: 9.0.0}}")
		e.awaitFields(eck, map[string]string{"spec.version": "9.1.0"})
		e.AwaitSettled(c)
	}
	e.patch(e.object(eck, "logs"), "{spec: {version: 9.0.0}}")
	e.Await(c, harness.Invalid("keeps undoing this change"))
	e.awaitFields(eck, map[string]string{"spec.version": "9.1.0"})
}

func TestAdoptingASearchCluster(t *testing.T) {
	e := newSearch(t)
	e.start()
	e.Must(e.Apply(`
apiVersion: logging.openshift.io/v1
kind: Elasticsearch
metadata: {name: logs, namespace: $NS, annotations: {logging.openshift.io/elasticsearch-cert-management: "true"}}
spec: {managementState: Managed, redundancyPolicy: SingleRedundancy, nodes: [{roles: [client, data, master], nodeCount: 2, genUUID: theirs01, storage: {size: 10Gi}}]}`))
	c := e.cluster("logs", openShift.spec)
	e.Await(c, harness.Invalid("has no owner mark", "crossplane.io/external-name: logs"))
	e.Delete(c)
	e.AwaitGone(c)

	c = e.cluster("renamed", openShift.spec, withAnnotation[*searchCluster](meta.AnnotationKeyExternalName, "logs"), func(c *searchCluster) { c.Spec.ManagementPolicies = policies("Observe") })
	e.Await(c, harness.Ready(), harness.Not(upToDate, "", "spec.nodes[theirs01].nodeCount: want 3, have 2"))
	e.awaitFields(openShift, map[string]string{"metadata.annotations[appstack.crossplane.io/owner]": "", "spec.nodes[0].nodeCount": "2"})

	e.Edit(c, func() { c.Spec.ManagementPolicies = policies("*") })
	e.awaitFields(openShift, map[string]string{
		"metadata.annotations[appstack.crossplane.io/owner]": "test/" + e.Namespace + "/renamed", "spec.nodes[0].nodeCount": "3", "spec.nodes[0].genUUID": "theirs01", "spec.nodes[1]": "",
	})
	e.Annotate(c, meta.AnnotationKeyExternalName, "")
	e.Eventually(func() string {
		e.Must(e.Reload(c))
		return harness.Diff("the external name, found by the mark", "logs", meta.GetExternalName(c))
	})

	rival := e.cluster("logs", openShift.spec)
	e.Await(rival, harness.Invalid("belongs to test/"+e.Namespace+"/renamed"))
	e.Annotate(c, meta.AnnotationKeyReconciliationPaused, "true")
	e.Annotate(rival, v1alpha1.AnnotationTakeOverFrom, "test/"+e.Namespace+"/renamed")
	e.AwaitSettled(rival)
}

func TestLongNameIsShortened(t *testing.T) {
	e := newSearch(t)
	e.start()
	c := e.cluster("7."+strings.Repeat("long-", 20)+"x", eck.spec)
	e.AwaitSettled(c)
	e.Check(harness.Diff("the object exists", true, e.object(eck, meta.GetExternalName(c)).GetUID() != ""))
	e.Await(e.cluster("named", eck.spec, withAnnotation[*searchCluster](meta.AnnotationKeyExternalName, strings.Repeat("x", 37))), harness.Invalid("at most 36"))
}

func TestOpenShiftPoolIsDrainedBeforeItGoes(t *testing.T) {
	e := newSearch(t)
	running := e.start()
	c := e.cluster("logs", "{operator: OpenShift, nodePools: [{name: all, count: 3}, {name: extra, count: 2, roles: [data]}]}")
	e.AwaitSettled(c)
	e.Edit(c, func() { c.Spec.ForProvider.NodePools = c.Spec.ForProvider.NodePools[:1] })
	e.awaitFields(openShift, map[string]string{"spec.nodes[0].nodeCount": "3", "spec.nodes[1]": ""})
	e.AwaitSettled(c)
	updates := 0
	for _, write := range running.Writes() {
		if strings.HasPrefix(write, "PUT /apis/logging.openshift.io") {
			updates++
		}
	}
	e.Check(harness.Diff("it went in at least three steps", true, updates >= 3))
	e.Check(harness.Diff("data was lost", false, c.Status.AtProvider.Health == "red"))
}

func TestSearchClusterWaitsForItsAssociations(t *testing.T) {
	e := newSearch(t)
	e.start()
	c, server := e.logs(eck)
	a := e.established("app", "credential: {"+ownIndices+"}")
	e.Delete(c)
	e.Await(c, harness.Waiting("Associations", e.Namespace+"/app"))
	e.awaitRead(e.login(a), "$NS.x", 200)
	e.Await(e.associate("late", ""), pending("is being deleted"))

	e.Delete(a)
	e.AwaitGone(c)
	e.Check(harness.Diff("left in the retained volumes", nil, server.Left()))
}
