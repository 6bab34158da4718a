package integration

import (
	"fmt"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// Each test is a public report against a similar tool.

// https://github.com/elastic/cloud-on-k8s/issues/7170
func TestDeletedSecretBringsANewCredential(t *testing.T) {
	each(t, credentialCases, func(e *search, tc credentialCase) {
		e.start()
		server, _ := e.externalCluster(tc.flavor)
		a := e.established("app", toExt+tc.credential)
		old := e.login(a)
		e.Delete(e.secretOf(a))
		e.awaitRead(e.awaitNew(a, old), tc.index, 200)
		// Running pods still hold the old one.
		e.awaitRead(old, tc.index, 200)
		e.patch(a, forProvider("rotation: {overlap: 1s}"))
		e.awaitRead(old, tc.index, 401)
		e.awaitLeft(server, tc.left)
	})
}

// https://github.com/elastic/cloud-on-k8s/issues/9684
func TestOnlyNamedKeysReachAConsumer(t *testing.T) {
	e := newSearch(t)
	e.start()
	server, ext := e.externalCluster(searchsim.Elasticsearch)
	e.Annotate(ext, corev1.LastAppliedConfigAnnotation, fmt.Sprint(harness.Strings(ext)))
	e.logs(openSearch)
	e.kibana(e.Namespace, "elasticsearchRef: {secretName: ext}")
	for name, target := range map[string]string{"described": toExt, "operated": "", "kibana": "targetRef: {kind: Kibana, name: kb}, "} {
		a := e.established(name, target+"credential: {type: None}")
		e.Check(harness.Diff("keys", []string{"ca.crt", "url", "version"}, e.login(a).keys()))
		if all := fmt.Sprint(e.login(a), e.secretOf(a).Annotations); strings.Contains(all, searchsim.SecretPrefix) || strings.Contains(all, "PRIVATE KEY") {
			t.Errorf("Secret %s holds too much: %s", name, all)
		}
	}
	e.Check(harness.Diff("issued", nil, server.Left()))
}

// https://github.com/elastic/cloud-on-k8s/issues/9681
func TestReplacingAnAssociationCleansUp(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.start(harness.Poll(fastPoll))
	old, next := e.elasticsearch(e.Namespace, "old"), e.elasticsearch(e.Namespace, "next")
	e.grant(e.Namespace, "use", "elasticsearches")
	consumer := e.consumer()
	a := e.established("app", "targetRef: {kind: Elasticsearch, name: old}", consumer)
	e.Check(harness.Diff("the Secret is owned", true, metav1.IsControlledBy(e.secretOf(a), a)))
	e.Check(lacks("the refusal", fmt.Sprint(e.TryEdit(a, func() { a.Spec.ForProvider.TargetRef.Name = "next" })), "is immutable"))

	e.Delete(a)
	e.AwaitGone(a)
	secrets := &corev1.SecretList{}
	e.Must(e.Client.List(t.Context(), secrets, client.InNamespace(a.Namespace)))
	e.Check(harness.Diff("Secrets left", nil, secrets.Items))
	e.established("app", "targetRef: {kind: Elasticsearch, name: next}", consumer)
	e.Check(harness.Diff("left on the old cluster", nil, old.Left()))
	e.awaitLeft(next, 2)
}

// https://github.com/elastic/cloud-on-k8s/issues/3082
func TestPubliclySignedClusterHasNoCA(t *testing.T) {
	e := newSearch(t)
	e.start()
	c, _ := e.logs(eck, connected)
	a := e.established("app", "credential: {type: None}")
	certificate, key := searchsim.NewAuthority().Issue("public", "logs.example.com")
	e.Secret("public", map[string]string{"tls.crt": certificate, "tls.key": key})
	e.patch(c, forProvider("overrides: {http: {tls: {certificate: {secretName: public}}}}"))
	want := map[string]string{"url": e.login(a)["url"], "version": "9.1.0"}
	e.AwaitSecret("app", want)
	connection := e.AwaitSecret("connection", want)
	e.Delete(connection)
	e.AwaitSecret("connection", want)
	// The system's authorities decide, and they do not know this one.
	e.Await(e.associate("user", ""), pending("certificate is not trusted"))
}

// https://github.com/elastic/cloud-on-k8s/issues/3013
func TestShrinkIsRefusedWithTheRestOfItsEdit(t *testing.T) {
	each(t, operatorCases, func(e *search, d operatorCase) {
		e.start()
		d.spec = strings.Replace(d.spec, "10Gi", "250Gi", 1)
		c, _ := e.logs(d)
		generation := e.object(d, "logs").GetGeneration()
		e.patch(c, forProvider("nodePools: [{name: hot, count: 2, storage: {size: 100Gi}}]"))
		e.Await(c, harness.Invalid(`pool "hot"`, "from 250Gi to 100Gi", "add a pool under a new name"), harness.Ready(), harness.Not(upToDate, "", "want 2, have 3"))
		e.Check(harness.Diff("the object's generation", generation, e.object(d, "logs").GetGeneration()))
	})
}

// https://github.com/jaegertracing/jaeger-operator/issues/497
func TestRedundancyFitsTheNodes(t *testing.T) {
	e := newSearch(t)
	e.start()
	c := e.cluster("logs", "{operator: OpenShift, nodePools: [{name: all, count: 1}]}")
	e.AwaitSettled(c)
	e.awaitFields(openShift, map[string]string{"spec.redundancyPolicy": "ZeroRedundancy"})
	e.Await(e.cluster("pair", "{operator: OpenShift, redundancy: Single, nodePools: [{name: all, count: 1}]}"), harness.Invalid("at least two data nodes"))

	e.patch(e.object(openShift, "logs"), "{spec: {nodes: [{genUUID: "+e.poolID(0)+", nodeCount: 1, roles: [master, client, data]}, {genUUID: theirs, nodeCount: 3, roles: [master]}]}}")
	e.Await(c, harness.Not(ready, "", "InvalidMasters"))
}

func (e *search) poolID(n int) string {
	e.Helper()
	pools, _, _ := unstructured.NestedSlice(e.object(openShift, "logs").Object, "spec", "nodes")
	if n >= len(pools) {
		e.Fatalf("the object has the pools %v", pools)
	}
	pool, _ := pools[n].(map[string]any)
	return fmt.Sprintf("%q", pool["genUUID"])
}

// https://github.com/jaegertracing/jaeger-operator/issues/343
func TestMasterOnlyNodesAreCounted(t *testing.T) {
	e := newSearch(t)
	e.start()
	c := e.cluster("logs", "{operator: OpenShift, nodePools: [{name: masters, count: 3, roles: [master]}, {name: data, count: 2, roles: [client, data]}]}")
	e.AwaitSettled(c)
	e.Check(harness.Diff("available nodes", 5, c.Status.AtProvider.AvailableNodes))

	e.operators.Stop()
	sets := &appsv1.StatefulSetList{}
	e.Must(e.Client.List(t.Context(), sets, client.InNamespace(e.Namespace)))
	e.Must(e.Client.Status().Patch(t.Context(), &sets.Items[0], client.RawPatch(types.MergePatchType, []byte(`{"status":{"readyReplicas":2,"availableReplicas":2}}`))))
	e.Await(c, harness.Not(ready, "", "4 of 5 nodes"))
}

// https://github.com/openshift/elasticsearch-operator/pull/471
func TestRecreatedClusterReturnsToItsVolumes(t *testing.T) {
	e := newSearch(t)
	e.start()
	c, _ := e.logs(openShift)
	id, volumes := e.poolID(0), e.volumes()
	e.Delete(c)
	e.AwaitGone(c)
	c, _ = e.logs(openShift)
	e.Check(harness.Diff("the pool's ID", id, e.poolID(0)))
	e.Check(harness.Diff("volumes", volumes, e.volumes()))
	e.patch(c, forProvider("nodePools: [{name: hot, count: 3, storage: {size: 10Gi}, overrides: {genUUID: other}}]"))
	e.Await(c, harness.Invalid("cannot change from"))
}

// https://github.com/opensearch-project/opensearch-k8s-operator/issues/839
func TestVanishedUserIsMadeAgain(t *testing.T) {
	each(t, map[string]operatorCase{"ECK": eck, "OpenSearch": openSearch}, func(e *search, d operatorCase) {
		e.start(harness.Poll(fastPoll))
		_, server := e.logs(d)
		a := e.established("app", "credential: {"+ownIndices+"}")
		published := e.login(a)
		for _, forget := range [][]func(){{server.ForgetUsers}, {server.ForgetRoles}, {server.ForgetUsers, server.ForgetRoles}} {
			for _, f := range forget {
				f()
			}
			e.awaitRead(published, "$NS.x", 200)
		}
		e.AwaitSettled(a)
		e.Check(harness.Diff("the Secret", published, e.login(a)))
		e.awaitLeft(server, 2)
	})
}

// https://github.com/opensearch-project/opensearch-k8s-operator/issues/1017
func TestPublishedPasswordIsPutBack(t *testing.T) {
	e := newSearch(t)
	running := e.start(harness.Poll(fastPoll))
	_, server := e.logs(openSearch)
	a := e.established("app", "credential: {"+ownIndices+"}")
	published := e.login(a)
	e.Edit(a, func() { a.Spec.ManagementPolicies = policies("Observe") })
	e.AwaitSettled(a)
	server.SetPassword(published["username"], "Changed-by-hand-1")
	e.Await(a, pending("does not accept the published password"), harness.Not(upToDate, "", "want the published password"))
	e.Edit(a, func() { a.Spec.ManagementPolicies = policies("*") })
	e.awaitRead(published, "$NS.x", 200)

	// With no memory of what the Secret held, its edited password is replaced.
	running.Stop()
	secret := e.secretOf(a)
	e.Edit(secret, func() { secret.Data["password"] = []byte("weak") })
	edited := e.login(a)
	e.start()
	e.awaitRead(e.awaitNew(a, edited), "$NS.x", 200)
}

// https://github.com/opensearch-project/opensearch-k8s-operator/issues/885
func TestAssociationsOfAGoneClusterCanBeDeleted(t *testing.T) {
	e := newSearch(t)
	e.NeedGarbageCollection()
	e.start()
	_, server := e.logs(openSearch)
	first := e.established("first", "")
	e.established("second", "")
	server.SetDown(true)
	e.Delete(first)
	e.Await(first, harness.Not(synced, xpv2.ReasonReconcileError, "cannot read the role"))

	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}}
	e.Delete(namespace)
	e.AwaitGone(namespace)
}
